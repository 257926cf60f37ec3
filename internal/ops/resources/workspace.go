package resources

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"skillmcp/internal/audit"
	"skillmcp/internal/engine"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

const (
	// FilesPathPrefix precedes the percent-encoded name of a workspace file in its HTTP path, as workspaceURIPrefix does in its URI.
	FilesPathPrefix    = "/files/"
	workspaceURIPrefix = "workspace:///"
	// maxFileNameSize is the size limit in bytes of a path element on most file systems.
	maxFileNameSize = 255
)

// ErrInvalidName is the error of [ResolveWorkspaceName] for a malformed name.
var ErrInvalidName = errors.New(`the path must be relative to the workspace, and each element must have 1 to 255 bytes and not be "." or ".."`)

// ResolveWorkspaceName returns the absolute path of name, a slash-separated path in the workspace of view. It matches name exactly.
func ResolveWorkspaceName(view *engine.View, name string) (string, error) {
	switch {
	case view.Err != nil:
		return "", view.Err
	case !view.Settings.AllowsFileTools():
		return "", errors.New("the server's operator has not enabled files")
	case view.Settings.Workspace == "":
		return "", errors.New("no workspace is configured; the user can start the server with --workspace DIR")
	}
	for element := range strings.SplitSeq(name, "/") {
		if element == "" || element == "." || element == ".." || len(element) > maxFileNameSize || strings.ContainsRune(element, 0) {
			return "", ErrInvalidName
		}
	}
	if err := safefs.CheckWritableNames(name); err != nil {
		return "", fmt.Errorf("%w: %w", ErrInvalidName, err)
	}
	path := filepath.Join(view.Settings.Workspace, name)
	// On Windows, name could also contain a backslash, a drive or a device name.
	if !filepath.IsLocal(name) || GetWorkspaceName(view, path) != name || len(path) >= safefs.MaxPathLength {
		return "", ErrInvalidName
	}
	return path, nil
}

// GetWorkspaceName returns the slash-separated name of the absolute path in the workspace of view, or "" if path is outside it.
func GetWorkspaceName(view *engine.View, path string) string {
	if !safefs.IsWithinDir(view.Settings.Workspace, path) {
		return ""
	}
	return filepath.ToSlash(safefs.TrimDirPrefix(view.Settings.Workspace, path))
}

// OpenWorkspaceFile opens the file called name in the workspace of view, and describes it. The caller must close the file.
func OpenWorkspaceFile(view *engine.View, name string) (*safefs.File, Resource, error) {
	path, err := ResolveWorkspaceName(view, name)
	if err != nil {
		return nil, Resource{}, err
	}
	file, err := view.Files.OpenInWorkspace(path)
	if err != nil {
		return nil, Resource{}, err
	}
	if entry := view.FindByFile(file.Path); entry != nil && entry.UserOnly { // The workspace may contain a skill source.
		_ = file.Close()
		return nil, Resource{}, engine.NewUserOnlyError(entry.Name, entry.Decision)
	}
	mimeType := detectMIMEType(name, file.File.(io.ReaderAt))
	return file, Resource{URI: workspaceURIPrefix + escapeName(name), Name: name, MIMEType: mimeType, Size: file.Info.Size()}, nil
}

func escapeName(name string) string { return (&url.URL{Path: name}).EscapedPath() }

// ListFileLinks returns the resources of the first maxCount elements of paths that [ReadFile] serves from the workspace.
// omittedCount is the number of further paths in the workspace.
func ListFileLinks(view *engine.View, paths []string, maxCount int) (links []Resource, omittedCount int) {
	for _, path := range paths {
		name := GetWorkspaceName(view, path)
		if name != "" && len(links) == maxCount {
			omittedCount++
		} else if file, link, err := OpenWorkspaceFile(view, name); err == nil {
			_ = file.Close()
			links = append(links, link)
		}
	}
	return links, omittedCount
}

// readWorkspaceFile returns the content of the file at uri, which starts with workspaceURIPrefix.
func readWorkspaceFile(view *engine.View, uri string) (_ Content, err error) {
	defer func() { view.RecordEvent(audit.Event{Action: "download"}, err) }()
	name, err := url.PathUnescape(strings.TrimPrefix(uri, workspaceURIPrefix))
	if err != nil {
		return Content{}, fmt.Errorf("%w; write a percent sign as %%25", err)
	}
	file, resource, err := OpenWorkspaceFile(view, name)
	if err != nil {
		return Content{}, fmt.Errorf("cannot read %s in the workspace: %w", text.Quote(name), err)
	}
	if resource.Size > MaxPortableSize {
		_ = file.Close()
		return Content{}, fmt.Errorf("%s has %s, and the limit of a resource is %s; download it from an HTTP server with GET %s, or open it at %s",
			text.Quote(name), text.FormatSize(resource.Size), text.FormatSize(MaxPortableSize),
			FilesPathPrefix+escapeName(name), text.FormatPath(file.Path))
	}
	data, err := file.ReadAll(nil, MaxPortableSize)
	if err != nil {
		return Content{}, err
	}
	return newContent(name, data), nil
}
