package resources

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
)

func startFixture(t *testing.T) *enginetest.Fixture {
	return enginetest.Start(t, enginetest.Files{
		"skills/pdf/SKILL.md":       enginetest.FormatSkill("pdf", "Body"),
		"skills/pdf/data/a b.PY":    "print()",
		"skills/pdf/data/binary":    "\x00\x01",
		"skills/pdf/data/latin.txt": "\xe9",
		"skills/plain/SKILL.md":     "---\ndescription: Has no name.\n---\nBody",
		"skills/manual/SKILL.md":    enginetest.FormatSkill("manual", "Body", "disable-model-invocation: true"),
		"skills/asked/SKILL.md":     enginetest.FormatSkill("asked", "Body"),
		enginetest.ConfigFile:       "ask: [asked]",
	})
}

func collectItems[Item any](list ops.List[Item]) (items []Item) {
	for i := range list.Len {
		items = append(items, list.GetItem(i))
	}
	return items
}

func TestListSkillsOmitsUserOnlySkill(t *testing.T) {
	expected := []Resource{
		{URI: "skill://asked/SKILL.md", Name: "asked", Description: "About asked.", MIMEType: markdownType},
		{URI: "skill://pdf/SKILL.md", Name: "pdf", Description: "About pdf.", MIMEType: markdownType},
		{URI: "skill://plain/SKILL.md", Name: "plain", Description: "Has no name.", MIMEType: markdownType},
	}
	if actual := collectItems(ListSkills(startFixture(t).GetView())); !slices.Equal(actual, expected) {
		t.Errorf("the resources are %v, expected %v", actual, expected)
	}
}

func TestReadFileReturnsExactBytesAndType(t *testing.T) {
	f := startFixture(t)
	for uri, expected := range map[string]string{
		"skill://pdf/data/a%20b.PY":  `text/x-python true "print()"`,
		"skill://pdf/data/binary":    `application/octet-stream false "\x00\x01"`,
		"skill://pdf/data/latin.txt": `text/plain false "\xe9"`,
		"skill://pdf/missing.md":     "error: cannot read missing.md",
		"skill://pdf/../plain":       "error: invalid URI",
		"skill://unknown/SKILL.md":   `error: skill "unknown" not found`,
		"skill://asked/SKILL.md":     "error: cannot read SKILL.md",
	} {
		content, err := ReadFile(t.Context(), f.GetView(), uri, 1<<20)
		f.CheckOutput(fmt.Sprintf("%s %t %q", content.MIMEType, content.IsText, content.Data), err, expected)
	}
}

func TestReadDirListsDirectChildren(t *testing.T) {
	list, err := ReadDir(startFixture(t).GetView(), "skill://pdf/")
	catalogtest.RequireNoError(t, err)
	expected := []Resource{
		{URI: "skill://pdf/SKILL.md", Name: "SKILL.md", MIMEType: markdownType, Size: int64(len(enginetest.FormatSkill("pdf", "Body")))},
		{URI: "skill://pdf/data", Name: "data", MIMEType: "inode/directory"},
	}
	if actual := collectItems(list); !slices.Equal(actual, expected) {
		t.Errorf("the children are %v, expected %v", actual, expected)
	}
}

func TestManifestDescribesOnlyConformingSkill(t *testing.T) {
	f := startFixture(t)
	for uri, expected := range map[string]string{
		"skill://pdf/SKILL.md":    fmt.Sprintf("{skill://pdf/data/a%%20b.PY sha256:%x 7}", sha256.Sum256([]byte("print()"))),
		"skill://pdf/data/binary": `error: "skill://pdf/data/binary" is not a skill's SKILL.md`,
		"skill://plain/SKILL.md":  "error: the skill plain is omitted from the Skills extension",
	} {
		manifest, err := GetManifest(f.GetView(), uri)
		f.CheckOutput(fmt.Sprint(manifest), err, expected)
	}
	var uris []string
	for _, item := range collectItems(ListManifests(f.GetView())) {
		catalogtest.RequireNoError(t, item.Err)
		if item.Manifest != nil {
			uris = append(uris, item.URI)
		}
	}
	if expected := []string{"skill://manual/SKILL.md", "skill://pdf/SKILL.md"}; !slices.Equal(uris, expected) {
		t.Errorf("the listed manifests are %v, expected %v", uris, expected)
	}
}

func TestCompleteURIReturnsNamesOrFiles(t *testing.T) {
	view := startFixture(t).GetView()
	for input, expected := range map[string]string{
		"p":             "pdf/SKILL.md plain/SKILL.md",
		"plian":         "plain/SKILL.md",
		"man":           "",
		"pdf/":          "pdf/SKILL.md pdf/data/",
		"pdf/data/a%20": "pdf/data/a%20b.PY",
		"pdf/../":       "",
	} {
		if actual := strings.Join(CompleteURI(view, input), " "); actual != expected {
			t.Errorf("CompleteURI(%q) = %q, expected %q", input, actual, expected)
		}
	}
}
