package yamlmap

import (
	"errors"
	"testing"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/text"
)

func TestWindowsPathIsDecodedOrRejectedWithFix(t *testing.T) {
	// An empty expected value denotes an error.
	for source, expected := range map[string]string{
		`C:\new\table`: `C:\new\table`, `'C:\Users\a'`: `C:\Users\a`, `"C:\\Users\\給与"`: `C:\Users\給与`, `"A=b\n"`: "A=b\n",
		`"C:\Users\a"`: "", `"D:\skills"`: "", `"D:\new\table"`: "", `"D:\\a\tools"`: "", `"~\tools"`: "", `"..\Projects"`: "",
	} {
		var actual string
		handlers := Handlers[*string]{"path": func(target *string, value *yaml.Node) error { return value.Decode(target) }}
		err := DecodeDocuments([]byte("path: "+source), &actual, handlers, map[string]int{})
		lineErr, isRejected := errors.AsType[*text.LineError](err)
		if actual != expected || isRejected != (expected == "") || isRejected && lineErr.Fix != backslashFix {
			t.Errorf("%s: got %q and the error %v, expected %q", source, actual, err, expected)
		}
	}
}
