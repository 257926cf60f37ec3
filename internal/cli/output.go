package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"skillmcp/internal/text"
)

func addJSONFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON(w io.Writer, value any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, text.EscapeJSONControls(encoded.String()))
	return err
}

// printLines writes each of items to w on its own line.
func printLines[T fmt.Stringer](w io.Writer, items []T) error {
	out := bufio.NewWriter(w)
	for _, item := range items {
		fmt.Fprintln(out, text.EscapeControls(item.String()))
	}
	return out.Flush()
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
