package files

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"skillmcp/internal/catalog/catalogtest"
	"skillmcp/internal/engine/enginetest"
	"skillmcp/internal/ops"
)

func startFixture(t *testing.T) *enginetest.Fixture {
	return enginetest.Start(t, enginetest.Files{
		"skills/pdf/SKILL.md":          enginetest.FormatSkill("pdf", "Body"),
		"skills/pdf/references/api.md": "API text",
		"skills/manual/SKILL.md":       enginetest.FormatSkill("manual", "Body", "disable-model-invocation: true"),
		"skills/manual/notes.md":       "Manual notes",
		"skills/denied/SKILL.md":       enginetest.FormatSkill("denied", "Body"),
		"skills/denied/notes.md":       "Denied notes",
		"skills/golang/SKILL.md":       enginetest.FormatSkill("golang", "Body", `paths: ["*.go"]`),
		"project/main.go":              "package main",
		"project/long.txt":             strings.Repeat("a", ops.PageSize) + "end",
		"project/empty.txt":            "",
		"project/binary.dat":           "a\x00b",
		"outside.txt":                  "Outside text",
		enginetest.ConfigFile:          "deny: [denied]",
	})
}

func TestReadSkillFileResolvesPathInsideSkill(t *testing.T) {
	f := startFixture(t)
	for _, c := range []struct {
		skill, path string
		expected    []string
	}{
		{"pdf", "references/api.md", []string{"API text"}},
		{"pdf", `References\API.md`, []string{"API text"}},
		{"pdf", ".", []string{"$ROOT/skills/pdf contains 2 items", "- references/", "- SKILL.md ("}},
		{"golang", "skill://pdf/references/api.md", []string{"API text"}},
		{"pdf", "references/apy.md", []string{"error: cannot read", "did you mean references/api.md?"}},
		{"pdf", "zzz", []string{"error: cannot read", `the path "." lists`}},
		{"pdf", "../../outside.txt", []string{"error: cannot read"}},
		{"pdf", "../denied/notes.md", []string{"error: cannot read"}},
		{"manual", "notes.md", []string{"Manual notes"}},
		{"manual", "SKILL.md", []string{"error: ", "only the user can start the skill manual"}},
	} {
		result, err := NewReader(nil).ReadSkillFile(t.Context(), f.GetView(), SkillFileRequest{Skill: c.skill, Path: c.path}, ops.Call{})
		f.CheckOutput(result.Text, err, c.expected...)
	}
}

func TestReadFileReturnsPageOrError(t *testing.T) {
	f := startFixture(t)
	for request, expected := range map[ReadRequest][]string{
		{Path: "main.go"}:                           {"package main", "- golang: About golang. (for *.go)"},
		{Path: "main.go", Offset: 8}:                {"main", "!package", "!golang"},
		{Path: "long.txt"}:                          {"call read_file with the same path and offset 30000.]", "!end"},
		{Path: "long.txt", Offset: ops.PageSize}:    {"end", "!a"},
		{Path: "empty.txt"}:                         {"no content"},
		{Path: "binary.dat"}:                        {"error: cannot read", "NUL"},
		{Path: f.GetPath("project/missing.txt")}:    {"error: cannot read", "list_files shows"},
		{Path: `"skill://pdf/references/api.md"`}:   {"API text"},
		{Path: f.GetPath("outside.txt")}:            {"error: "},
		{Path: f.GetPath("skills/denied/notes.md")}: {"error: "},
		{Path: f.GetPath("skills/manual/SKILL.md")}: {"error: ", "only the user"},
	} {
		result, err := NewReader(nil).ReadFile(t.Context(), f.GetView(), request, ops.Call{})
		f.CheckOutput(result.Text+"\n"+result.Note, err, expected...)
	}
}

func TestReadFileRejectsSkillThatBecameUserOnlyAfterScan(t *testing.T) {
	f := startFixture(t)
	f.WriteFiles(enginetest.Files{"skills/pdf/SKILL.md": enginetest.FormatSkill("pdf", "Body", "disable-model-invocation: true")})
	result, err := NewReader(nil).ReadFile(t.Context(), f.GetView(), ReadRequest{Path: "skill://pdf/SKILL.md"}, ops.Call{})
	f.CheckOutput(result.Text, err, "error: ", "only the user")
}

func TestReadFileReturnsImage(t *testing.T) {
	var encoded bytes.Buffer
	catalogtest.RequireNoError(t, png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 2, 2))))
	f := enginetest.Start(t, enginetest.Files{"project/a.png": encoded.String()})
	result, err := NewReader(nil).ReadFile(t.Context(), f.GetView(), ReadRequest{Path: "a.png"}, ops.Call{})
	if err != nil || len(result.Images) != 1 || result.Images[0].MIMEType != "image/png" {
		t.Errorf("ReadFile returned %+v, %v, expected one PNG image", result, err)
	}
}

func TestLargeFileReservesMemoryUntilReadEnds(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{"project/large.txt": strings.Repeat("a", maxSmallFileSize+1), "project/small.txt": "a"})
	reader := NewReader(nil)
	_, err := reader.ReadFile(t.Context(), f.GetView(), ReadRequest{Path: "large.txt"}, ops.Call{})
	catalogtest.RequireNoError(t, err)
	release, err := reader.fileMemory.Acquire(t.Context(), fileMemoryBudget) // blocks if ReadFile did not release its reservation
	catalogtest.RequireNoError(t, err)
	defer release()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, expected := range map[string]string{"small.txt": "opened", "large.txt": "error: context canceled"} {
		file, err := reader.newBudgetedFS(ctx, f.GetView().Files).Open(f.GetPath("project/" + name))
		f.CheckOutput("opened", err, expected)
		if err == nil {
			_ = file.Close()
		}
	}
}

func TestListFilesListsDirectoryOrReadableRoots(t *testing.T) {
	f := startFixture(t)
	for dir, expected := range map[string][]string{
		"":                       {"- $ROOT/project: ", "- $ROOT/workspace: ", "--allow-read"},
		f.GetPath("project"):     {"- main.go (12 B)"},
		f.GetPath("workspace"):   {"is created when the first file is written"},
		"skill://pdf/references": {"contains 1 item\n- api.md (8 B)"},
		f.Root:                   {"error: "},
	} {
		result, err := NewReader(nil).ListFiles(t.Context(), f.GetView(), ListRequest{Dir: dir}, ops.Call{})
		f.CheckOutput(result.Text, err, expected...)
	}
}

func TestWriteFileChangesOnlyWorkspace(t *testing.T) {
	f := startFixture(t)
	for _, step := range []struct {
		request           WriteRequest
		expected, content string // content is the expected content of dir/a.txt after the step
	}{
		{WriteRequest{Path: "dir/a.txt", Content: "one"}, "Wrote 3 B to $ROOT/workspace/dir/a.txt", "one"},
		{WriteRequest{Path: "dir/a.txt", Content: "two"}, "error: $ROOT/workspace/dir/a.txt exists", "one"},
		{WriteRequest{Path: "dir/a.txt", Content: "Zm91cg==\n", Base64: true, Overwrite: true}, "Wrote 4 B", "four"},
		{WriteRequest{Path: "dir/a.txt", Content: "%", Base64: true, Overwrite: true}, `error: cannot write "dir/a.txt": content is not base64`, "four"},
		{WriteRequest{Path: "dir/"}, "error: path must end with the name of a file", "four"},
		{WriteRequest{Path: f.GetPath("project/new.txt")}, "error: cannot write", "four"},
		{WriteRequest{Path: f.GetPath("project/main.go"), Remove: true}, "error: cannot remove", "four"},
		{WriteRequest{Path: "dir/a.txt", Content: "x", Remove: true}, "error: remove needs", "four"},
		{WriteRequest{Path: `"dir/a.txt"`, Remove: true}, "Removed $ROOT/workspace/dir/a.txt", ""},
	} {
		result, err := WriteFile(t.Context(), f.GetView(), step.request, ops.Call{})
		f.CheckOutput(result.Text, err, step.expected)
		if content, _ := os.ReadFile(f.GetPath("workspace/dir/a.txt")); string(content) != step.content {
			t.Errorf("after %+v the file contains %q, expected %q", step.request, content, step.content)
		}
	}
}

func TestBase64DownloadIsLimitedToCallersWorkspace(t *testing.T) {
	f := enginetest.Start(t, enginetest.Files{enginetest.ServerFile: "files: true"})
	owner, _ := enginetest.NewCaller("user:a")
	other, _ := enginetest.NewCaller("user:b")
	name := "workspace/" + owner.ID() + "/a.bin"
	f.WriteFiles(enginetest.Files{name: strings.Repeat("\x00", ops.PageSize/4*3) + "end"})
	for offset, expected := range map[int]string{0: "AAAA\n[Bytes 0 to 22500 of 22503.", 22500: "ZW5k", 22504: "error: offset must be"} {
		result, err := NewReader(nil).ReadFile(t.Context(), f.Engine.GetView(owner), ReadRequest{Path: "a.bin", Offset: offset, Base64: true}, ops.Call{})
		f.CheckOutput(result.Text, err, expected)
	}
	for _, isBase64 := range []bool{false, true} {
		request := ReadRequest{Path: f.GetPath(name), Offset: 22500, Base64: isBase64}
		result, err := NewReader(nil).ReadFile(t.Context(), f.Engine.GetView(other), request, ops.Call{})
		f.CheckOutput(result.Text, err, "error: ")
	}
}
