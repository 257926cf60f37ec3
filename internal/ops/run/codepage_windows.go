package run

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/sys/windows"
)

// oemCodePage is CP_OEMCP, the code page of a new console. It is 932, Shift_JIS, on a Japanese system.
const oemCodePage = 1

// decodeConsoleOutput converts each line of output that is not UTF-8 from the console's code page, which PowerShell and the
// programs of Windows use. It does not change binary data.
func decodeConsoleOutput(output string) string {
	if utf8.ValidString(output) || strings.Contains(output, "\x00") {
		return output
	}
	var decoded strings.Builder
	for line := range strings.Lines(output) {
		if !utf8.ValidString(line) {
			const rejectInvalidBytes = 8 // MB_ERR_INVALID_CHARS
			units := make([]uint16, len(line))
			count, err := windows.MultiByteToWideChar(oemCodePage, rejectInvalidBytes, &[]byte(line)[0], int32(len(line)), &units[0], int32(len(units)))
			if err == nil {
				line = string(utf16.Decode(units[:count]))
			}
		}
		decoded.WriteString(line)
	}
	return decoded.String()
}
