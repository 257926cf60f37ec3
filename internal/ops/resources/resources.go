// Package resources serves the files of skills and of the workspace as MCP resources, and describes skills for the Skills extension.
// Start at [ReadFile].
package resources

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/skill"
	"skillmcp/internal/skillindex"
	"skillmcp/internal/skilluri"
	"skillmcp/internal/text"
)

// maxTextSize is the maximum size in bytes of a file that is sent as text. JSON escaping can expand one byte to six, and the
// message must be below the 16 MB at which Claude Code disconnects.
const maxTextSize = 2 << 20

// Resource describes a file or directory in a resource listing.
type Resource struct {
	URI, Name, Title, Description, MIMEType string
	Size                                    int64 // 0 if unknown
}

// ListSkills returns the SKILL.md resources of the model-invocable skills in view.
func ListSkills(view *engine.View) ops.List[Resource] {
	return ops.NewList(view.ApplyListLimit(view.ModelSkills), DescribeSkill)
}

// DescribeSkill returns the resource of entry's SKILL.md.
func DescribeSkill(entry *catalog.Entry) Resource {
	resource := Resource{
		URI:      skilluri.Format(entry, skill.MainFile),
		Name:     entry.Name,
		Title:    skillindex.FormatTitle(entry),
		MIMEType: markdownType,
	}
	if !entry.Decision.NameOnly {
		resource.Description = skillindex.FormatSummary(entry)
	}
	return resource
}

// resolveURI resolves uri to a guarded entry and a path in that skill. The returned view is as documented for
// [engine.View.FindSkill].
func resolveURI(view *engine.View, uri string) (*engine.View, *catalog.Entry, string, error) {
	name, pathInSkill, err := skilluri.Parse(uri)
	if err != nil {
		return view, nil, "", err
	}
	view, entry, err := view.FindSkill(name, engine.Model)
	if err != nil {
		return view, nil, "", err
	}
	return view, view.GuardEntry(entry), pathInSkill, nil
}

// Content contains the unmodified bytes of a file and its MIME type.
type Content struct {
	MIMEType string
	Data     []byte
	IsText   bool // true if Data can be sent losslessly as a JSON string
}

// MaxPortableSize is the maximum size of a workspace file that is served as a resource, and of any resource for Claude Code.
// Its base64 encoding is below the 16 MB message size at which Claude Code disconnects.
const MaxPortableSize = 10 << 20

// ReadFile returns the content of the file at uri. A skill's file may have up to maxSkillFileSize bytes. view may be partial.
func ReadFile(ctx context.Context, view *engine.View, uri string, maxSkillFileSize int64) (_ Content, err error) {
	if strings.HasPrefix(uri, workspaceURIPrefix) {
		return readWorkspaceFile(view.WaitForScan(), uri)
	}
	defer func() { view.RecordResourceRead(uri, err) }()
	view, entry, name, err := resolveURI(view, uri)
	if err != nil {
		return Content{}, err
	}
	if ctx.Err() != nil { // resolveURI may have waited for the initial scan
		return Content{}, context.Cause(ctx)
	}
	data, err := entry.ReadFile(name, maxSkillFileSize)
	if err == nil {
		err = text.CheckNotLFSPointer(data)
	}
	if err != nil {
		return Content{}, err
	}
	return newContent(name, data), nil
}

// newContent returns the [Content] of the file called name.
func newContent(name string, data []byte) Content {
	isText := len(data) <= maxTextSize && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 && getMIMEType(name) != "application/pdf"
	return Content{MIMEType: detectMIMEType(name, bytes.NewReader(data)), Data: data, IsText: isText}
}

// detectMIMEType returns the MIME type for the extension of name. If the extension is unknown, it examines the start of content.
func detectMIMEType(name string, content io.ReaderAt) string {
	mimeType := getMIMEType(name)
	if mimeType == "" {
		prefix := make([]byte, 512)
		count, _ := content.ReadAt(prefix, 0) // A later read reports the error.
		mimeType, _, _ = strings.Cut(http.DetectContentType(prefix[:count]), ";")
	}
	return mimeType
}

// ReadDir lists the direct children of the directory at uri. view may be partial.
func ReadDir(view *engine.View, uri string) (ops.List[Resource], error) {
	_, entry, dir, err := resolveURI(view, uri)
	if err != nil {
		return ops.List[Resource]{}, err
	}
	children, err := entry.ReadDir(dir)
	if err != nil {
		return ops.List[Resource]{}, fmt.Errorf("cannot list %s in the skill %s: %w", dir, entry.Name, err)
	}
	describeChild := func(index int) Resource {
		child := children[index]
		resource := Resource{URI: skilluri.Format(entry, path.Join(dir, child.Name)), Name: child.Name, MIMEType: "inode/directory"}
		if !child.IsDir {
			resource.MIMEType = getMIMEType(child.Name)
			resource.Size = child.Size
		}
		return resource
	}
	return ops.List[Resource]{Len: len(children), GetItem: describeChild, GetName: func(index int) string { return children[index].Name }}, nil
}

const markdownType = "text/markdown"

// mimeTypes maps file extensions to MIME types that are missing or incorrect in the operating systems' MIME tables.
var mimeTypes = map[string]string{
	".md": markdownType, ".txt": "text/plain", ".py": "text/x-python", ".sh": "text/x-shellscript",
	".ts": "text/typescript", ".yaml": "application/yaml", ".yml": "application/yaml",
}

// getMIMEType returns the MIME type for the extension of name, or "" if the extension is unknown.
func getMIMEType(name string) string {
	extension := strings.ToLower(path.Ext(name))
	if mimeType, ok := mimeTypes[extension]; ok {
		return mimeType
	}
	mimeType, _, _ := strings.Cut(mime.TypeByExtension(extension), ";")
	return mimeType
}
