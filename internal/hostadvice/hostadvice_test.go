package hostadvice

import (
	"os"
	"strings"
	"testing"

	"skillmcp/internal/environ"
)

func TestAdviceDependsOnSystemAndBundle(t *testing.T) {
	for _, test := range []struct {
		message, goos string
		isFromBundle  bool
		expected      string
	}{
		{"cannot read a.pdf: operation not permitted", "darwin", false, "Privacy & Security"},
		{"cannot read a.pdf: operation not permitted", "linux", true, ""},
		{"cat: .env: Operation not permitted", "darwin", false, ""},
		{"start the server with --allow-read /a", "windows", true, `"Readable directories"`},
		{"start the server with --allow-read /a", "windows", false, ""},
	} {
		actual := strings.Join(listAdvice(test.message, &environ.Env{IsFromBundle: test.isFromBundle}, test.goos), " ")
		if !strings.Contains(actual, test.expected) || (actual == "") != (test.expected == "") {
			t.Errorf("%+v: advice = %q", test, actual)
		}
	}
}

func TestManifestContainsEveryNamedSetting(t *testing.T) {
	manifest, err := os.ReadFile("../../packaging/manifest.json")
	if err != nil {
		t.Fatal(err)
	}
	titles := []string{ScriptsSetting, CommandsSetting}
	for _, setting := range flagSettings {
		titles = append(titles, setting[1])
	}
	for _, title := range titles {
		if !strings.Contains(string(manifest), `"title": "`+title+`"`) {
			t.Errorf("the manifest has no setting with the title %q", title)
		}
	}
}
