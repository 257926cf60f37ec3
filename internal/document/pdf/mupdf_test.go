//go:build cgo

package pdf

import "testing"

// If this test fails, follow the upgrade procedure at the top of fitz.h.
func TestMuPDFVersionMatchesDeclarations(t *testing.T) {
	if _, err := newDocument(nil); err != nil {
		t.Fatal(err)
	}
}
