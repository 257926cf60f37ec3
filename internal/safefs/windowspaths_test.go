package safefs

import (
	"fmt"
	"strings"
	"testing"
)

func TestNetworkPrefixMatchesEverySpelling(t *testing.T) {
	for expected, paths := range map[bool][]string{
		true:  {`\\a\b`, `//a/b`, `/\a\b`, `\/a`, `\\?\UNC\a\b`, `\\.\pipe\a`, `\??\UNC\a\b`, `/??/C:/a`, `\\?\C:\a`, `\\`},
		false: {"", `\`, `\a\\b`, `C:\\a`, `a//b`, `\??a`, `Z:\a`},
	} {
		for _, path := range paths {
			if hasNetworkPrefix(path) != expected {
				t.Errorf("hasNetworkPrefix(%q) is not %t", path, expected)
			}
		}
	}
}

func TestCheckWindowsNameReportsCause(t *testing.T) {
	for name, expected := range map[string]string{
		"report 10:30.md": `contain ":"`, "why?.md": `contain "?"`, "a.": "end with a dot", "a ": "end with a dot or a space",
		"aux.md": "AUX is the name of a device", "Com1 .tar.gz": "COM1 is", "lpt²": "LPT² is",
		"auxiliary.md": "<nil>", "com10": "<nil>", "com": "<nil>", ".env": "<nil>", "報告 10：30.md": "<nil>",
	} {
		if actual := fmt.Sprint(CheckWindowsName(name)); !strings.Contains(actual, expected) {
			t.Errorf("%q: got %s, expected %s", name, actual, expected)
		}
	}
}
