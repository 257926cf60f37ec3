package pdfimages

import (
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/document/pdf"
	"skillmcp/internal/engine/enginetest"
)

const currentID, earlierID = "1111111111111111", "2222222222222222"

// formatPageFile returns mock page content with the trailer that the renderer writes for renderID.
func formatPageFile(renderID string) string {
	return fmt.Sprintf("image\xFF\xFE\x00\x24skillmcp %s %08x\xFF\xD9", renderID, crc32.ChecksumIEEE([]byte("image")))
}

// stageFirstPage returns an outputDir with one staged page. name is a workspace-relative directory, or "" for the default.
func stageFirstPage(t *testing.T, f *enginetest.Fixture, name string) (*outputDir, error) {
	output := &outputDir{files: f.GetView().Files, renderID: currentID, defaultName: "doc"}
	t.Cleanup(output.discardStagedPages)
	if name != "" {
		output.path = f.GetPath("workspace/" + name)
	}
	_, err := output.stagePage(pdf.Page{Number: 1, TotalCount: 9, JPEG: []byte(formatPageFile(currentID))})
	return output, err
}

func TestOutputDirReplacesOnlyRenderedPages(t *testing.T) {
	current := formatPageFile(currentID)
	earlier := formatPageFile(earlierID)
	const firstPage, secondPage = "workspace/doc/page-001.jpg", "workspace/doc/page-002.jpg"
	for name, c := range map[string]struct {
		dir           string
		before, after enginetest.Files // in after, "" asserts that the file does not exist
		expected      string
	}{
		"default is created": {"", nil, enginetest.Files{firstPage: current}, "[]"},
		"default is reused for the same rendering": {
			"", enginetest.Files{secondPage: current}, enginetest.Files{firstPage: current, secondPage: current}, "1 page of this PDF",
		},
		"default is not reused for another rendering": {
			"", enginetest.Files{firstPage: earlier}, enginetest.Files{firstPage: earlier, "workspace/doc-2/page-001.jpg": current}, "[]",
		},
		"earlier rendering is removed": {
			"doc", enginetest.Files{firstPage: earlier, secondPage: earlier}, enginetest.Files{firstPage: current, secondPage: ""},
			"Removed from the directory: 1 page",
		},
		"edited page is kept": {
			"doc", enginetest.Files{secondPage: "x" + earlier}, enginetest.Files{secondPage: "x" + earlier}, "1 page that this tool did not write",
		},
		"foreign page is not replaced": {
			"doc", enginetest.Files{firstPage: "photo"}, enginetest.Files{firstPage: "photo"}, "error: $ROOT/" + firstPage + " exists",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := enginetest.Start(t, c.before)
			var notes []string
			output, err := stageFirstPage(t, f, c.dir)
			if err == nil {
				notes, err = output.commitPages()
			}
			f.CheckOutput(fmt.Sprint(notes), err, c.expected)
			for path, expected := range c.after {
				if content, _ := os.ReadFile(f.GetPath(path)); string(content) != expected {
					t.Errorf("%s contains %q, expected %q", path, content, expected)
				}
			}
		})
	}
}

func TestCommitRefusesFileWrittenDuringRendering(t *testing.T) {
	f := enginetest.Start(t, nil)
	output, err := stageFirstPage(t, f, "doc")
	catalogtest.RequireNoError(t, err)
	if _, err := os.Stat(output.path); err == nil {
		t.Error("the output directory exists before the commit")
	}
	f.WriteFiles(enginetest.Files{"workspace/doc/page-001.jpg": "photo"})
	_, err = output.commitPages()
	f.CheckOutput("", err, "error: $ROOT/workspace/doc/page-001.jpg exists")
}

func TestReportSummarizesManyPages(t *testing.T) {
	var pages []renderedPage
	for i := range 90 {
		number := i + 1 + i/80 // page 81 is not selected
		page := pdf.Page{Number: number, TotalCount: 200, Width: 10, Height: max(20, number-64)}
		pages = append(pages, renderedPage{page, fmt.Sprintf("page-%03d.jpg", number), 5})
	}
	pages[89].IsDamaged = true
	pages[89].Width = pdf.MaxEdge
	report := strings.Join(formatReport("a.pdf", "", 600, pages, nil), "\n")
	for _, fragment := range []string{
		"Rendered 90 of 200 pages of a.pdf:\npage-001.jpg to page-091.jpg, named by page number, 450 B in total:\n",
		"- pages 1-80,82-84 (10x20)\n- pages 85 (10x21)\n",
		"- pages 88-91 (other dimensions)",
		"less than 600 dpi",
		"may be missing: 91",
	} {
		if !strings.Contains(report, fragment) {
			t.Errorf("the report does not contain %q:\n%s", fragment, report)
		}
	}
}
