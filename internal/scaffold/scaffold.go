// Package scaffold creates the files of a new skill from templates. Start at [Skeleton.Write].
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"text/template"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/lint"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/toolfile"
	"skillmcp/internal/text"
)

//go:embed templates
var templates embed.FS

const (
	// TriggerFile is the path of a new skill's trigger set, relative to the skill.
	TriggerFile = "evals/trigger-evals.json"
	// PlaceholderQueryPrefix starts each query in that set. A query that is derived from the description could never fail,
	// so the set has only placeholders, which skillmcp test reports as errors.
	PlaceholderQueryPrefix = "Replace this with "

	// maxToolSuffixLength limits the length of the tool name suffix that is derived from the skill's name.
	maxToolSuffixLength = 36
	defaultDescription  = lint.PlaceholderDescription + " Then say when to use it, with the words that a user would type."
)

// Skeleton describes the skill to create.
type Skeleton struct {
	Name, Description string
	// If Script is true, a Python script is created. If Tool is true, that script and a tools.yaml that declares it are created.
	Script, Tool bool
}

// Result describes a created skill. The templates refer to its fields by name.
type Result struct {
	Name   string   `json:"name"`
	Files  []string `json:"files"`
	Script string   `json:"script,omitempty"` // Script is the base name of the script file.
	Tool   string   `json:"tool,omitempty"`
}

// templateData contains the values that the templates refer to. QuotedName and Description are YAML scalars.
type templateData struct {
	Result
	Title, QuotedName, Description, Placeholder string
}

// templateFile contains the name of a template and its output path, relative to the skill.
type templateFile struct{ templateName, outputPath string }

// Validate returns an error if s.Name or s.Description violates the Agent Skills specification.
func (s Skeleton) Validate() error {
	if !skill.IsPortableName(s.Name) {
		return fmt.Errorf("invalid name %s: use 1 to 64 characters of a-z and 0-9 with single hyphens between them, as in %s; "+
			"the description and the body can be in any language",
			text.Quote(s.Name), cmp.Or(lint.SuggestPortableName(s.Name), "meeting-minutes"))
	}
	if length := utf8.RuneCountInString(s.Description); length > skill.MaxDescriptionLength {
		return fmt.Errorf("the description has %d characters, and the limit is %d", length, skill.MaxDescriptionLength)
	}
	return nil
}

// Write creates the skill's directory in parentDir, with one atomic rename. It never replaces an existing file or skill.
// s must have passed [Skeleton.Validate].
func (s Skeleton) Write(parentDir string) (Result, error) {
	dir := filepath.Join(parentDir, s.Name)
	for _, path := range []string{dir, dir + ".md"} {
		if _, err := os.Lstat(path); err == nil {
			return Result{}, fmt.Errorf("%s already exists; choose another name", text.FormatPath(path))
		}
	}
	data := templateData{
		Name:        s.Name,
		Title:       strings.ToUpper(s.Name[:1]) + strings.ReplaceAll(s.Name[1:], "-", " "),
		Placeholder: PlaceholderQueryPrefix,
		QuotedName:  quoteYAMLScalar(s.Name),
		Description: quoteYAMLScalar(cmp.Or(text.CollapseWhitespace(s.Description), defaultDescription)),
	}
	files := []templateFile{{skill.MainFile, skill.MainFile}}
	if s.Script || s.Tool {
		data.Script = "main.py"
		files = append(files, templateFile{"script.py", filepath.Join("scripts", data.Script)})
	}
	if s.Tool {
		data.Tool = "run_" + strings.ReplaceAll(s.Name[:min(len(s.Name), maxToolSuffixLength)], "-", "_")
		files = append(files, templateFile{toolfile.FileName, toolfile.FileName})
	}
	files = append(files, templateFile{"trigger-evals.json", filepath.FromSlash(TriggerFile)})

	if err := os.MkdirAll(parentDir, 0o755); err != nil {
		return Result{}, err
	}
	tempDir, err := os.MkdirTemp(parentDir, "._new-") // Catalog scans ignore names that start with "._".
	if err != nil {
		return Result{}, err
	}
	defer func() {
		if err := os.RemoveAll(tempDir); err != nil {
			slog.Debug("temporary directory removal failed", "path", tempDir, "error", err)
		}
	}()
	for _, file := range files {
		if err := writeTemplate(file.templateName, filepath.Join(tempDir, s.Name, file.outputPath), data); err != nil {
			return Result{}, err
		}
		data.Files = append(data.Files, filepath.Join(dir, file.outputPath))
	}
	return data.Result, safefs.RenamePath(filepath.Join(tempDir, s.Name), dir)
}

// writeTemplate executes the template templateName with data and writes the output to path.
// If path ends in ".py", the file is made executable.
func writeTemplate(templateName, path string, data templateData) error {
	mode := fs.FileMode(0o644)
	if filepath.Ext(path) == ".py" {
		mode = 0o755
	}
	var content bytes.Buffer
	err := template.Must(template.ParseFS(templates, "templates/"+templateName)).Execute(&content, data)
	return errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content.Bytes(), mode))
}

// quoteYAMLScalar returns line as a YAML scalar, with quotes only if YAML requires them.
func quoteYAMLScalar(line string) string {
	data, _ := yaml.Marshal(line) // Marshaling a string cannot fail.
	return strings.TrimSpace(string(data))
}
