package textpage

import (
	"encoding/base64"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestPageOmitsEachVariantOfBase64(t *testing.T) {
	data := make([]byte, 57*700)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	standard := base64.StdEncoding.EncodeToString(data)
	for name, run := range map[string]string{
		"URL-safe":        base64.URLEncoding.EncodeToString(data),
		"JSON":            strings.NewReplacer("/", `\/`, "+", `\u002B`).Replace(standard),
		"percent-encoded": strings.NewReplacer("/", "%2F", "+", "%2B").Replace(standard),
		"indented":        regexp.MustCompile(".{76}").ReplaceAllString(standard, "\n    $0"),
	} {
		page, err := NewStringSource("before "+run+" after").ReadPage(Selection{}, "")
		if err != nil || len(page) > 200 || !strings.HasSuffix(page, "shows it] after") {
			t.Errorf("%s: the page is %.300q, %v", name, page, err)
		}
	}

	names := strings.Repeat("  SERVICE_v2_Primary_DATABASE_CONNECTION_POOL_MAX_IDLE_TIMEOUT_SECONDS\n", 100)
	if actual := removeBase64(names); actual != names {
		t.Errorf("a list of names became %q", actual)
	}
}

func TestISO2022JPNeedsEncoding(t *testing.T) {
	const content = "a\n\x1B$BF|Ev\x1B(B"
	for label, expected := range map[string]string{"": `line 2: the text is ISO-2022-JP; retry with encoding "iso-2022-jp"`, "iso-2022-jp": "a\n日当"} {
		source, err := NewSource(io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), []byte(content), label)
		if err != nil {
			t.Fatal(err)
		}
		actual, err := source.ReadPage(Selection{}, "")
		if err != nil {
			actual = err.Error()
		}
		if !strings.HasPrefix(actual, expected) {
			t.Errorf("with encoding %q, the result is %q, expected %q", label, actual, expected)
		}
	}
}
