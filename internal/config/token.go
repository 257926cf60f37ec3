package config

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// TokenVariable is the environment variable that sets the bearer token.
const TokenVariable = "SKILLMCP_TOKEN"

// Token is the bearer token of the HTTP server.
type Token struct {
	Value string
	File  string // the file that stores Value, or "" if Value is read from TokenVariable
}

// FindToken returns the token from [TokenVariable] or from the token file. If neither exists, the error is [fs.ErrNotExist].
func (c *StartupConfig) FindToken() (Token, error) {
	if value := strings.TrimSpace(c.Env.Get(TokenVariable)); value != "" {
		return Token{Value: value}, nil
	}
	dir, err := c.GetConfigDir()
	if err != nil {
		return Token{}, fmt.Errorf("no directory is available for the token file (%w); set %s", err, TokenVariable)
	}
	token := Token{File: filepath.Join(dir, "token")}
	info, err := os.Stat(token.File)
	if err != nil {
		return token, err
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return token, fmt.Errorf("other users can read the token in %s; delete the file to get a new token", token.File)
	}
	data, err := safefs.ReadSharedFile(token.File)
	if err == nil {
		data, err = text.Decode(data)
	}
	if err != nil {
		return token, fmt.Errorf("cannot read the token in %s: %w", token.File, err)
	}
	token.Value = strings.TrimSpace(string(data))
	if token.Value == "" {
		return token, fmt.Errorf("%s is empty; delete the file to get a new token", token.File)
	}
	return token, nil
}

// EnsureToken returns the result of [StartupConfig.FindToken]. If no token exists, it first generates and stores one.
func (c *StartupConfig) EnsureToken() (Token, error) {
	token, err := c.FindToken()
	if !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	// If another server stores a token first, the write fails with fs.ErrExist and both servers use that token.
	err = writePrivateFile(token.File, []byte(rand.Text()+"\n"), safefs.WriteOptions{})
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return token, fmt.Errorf("cannot store a token (%w); set %s", err, TokenVariable)
	}
	return c.FindToken()
}

// IsLoopback reports whether host is "localhost" or a loopback IP address.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
