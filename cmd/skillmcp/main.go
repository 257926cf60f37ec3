// Command skillmcp serves Agent Skills to any MCP client.
package main

import (
	"os"

	"skillmcp/internal/cli"
	"skillmcp/internal/environ"
)

func main() {
	os.Exit(cli.Run(os.Args[1:], environ.Capture(), os.Stdin, os.Stdout, os.Stderr))
}
