package files

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/pathmatch"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
)

// WriteRequest contains the arguments of write_file.
type WriteRequest struct {
	Path      string `json:"path" description:"Absolute, or relative to the workspace. Missing directories are created."`
	Content   string `json:"content" description:"The content to write."`
	Base64    bool   `json:"base64,omitempty" description:"Set if content is base64, for a binary file."`
	Overwrite bool   `json:"overwrite,omitempty" description:"Set to replace a file that exists."`
	Append    bool   `json:"append,omitempty" description:"Set to add content to the end of the file."`
	Encoding  string `json:"encoding,omitempty" description:"If not Unicode, such as shift_jis."`
	Remove    bool   `json:"remove,omitempty" remote:"only" description:"Set, with an empty content, to delete the file or directory."`
}

// WriteFile writes or appends to the file at request.Path, or deletes that path if request.Remove is true.
func WriteFile(ctx context.Context, view *engine.View, request WriteRequest, _ ops.Call) (ops.Result, error) {
	if ctx.Err() != nil {
		return ops.Result{}, context.Cause(ctx)
	}
	if request.Remove {
		return removePath(view, request)
	}
	unwrapped := pathmatch.UnwrapPath(request.Path)
	if unwrapped == "" || os.IsPathSeparator(unwrapped[len(unwrapped)-1]) {
		return ops.Result{}, errors.New("path must end with the name of a file")
	}
	if request.Append && request.Overwrite {
		return ops.Result{}, errors.New("append and overwrite are both set; set append to keep the existing content, or overwrite to replace it")
	}
	path, summary, err := writeContent(view, request)
	if errors.Is(err, fs.ErrExist) {
		return ops.Result{}, fmt.Errorf("%s exists; choose another name, or set overwrite to replace it", text.FormatPath(path))
	}
	if err != nil {
		return ops.Result{}, fmt.Errorf("cannot write %s: %w", text.Quote(request.Path), err)
	}
	return ops.Result{Text: summary + " to " + text.FormatPath(path), Files: []string{path}, Note: DescribeMatchingSkills(view, path)}, nil
}

// writeContent writes or appends request.Content, and returns the absolute path and a summary such as "Wrote 5 B".
func writeContent(view *engine.View, request WriteRequest) (path, summary string, err error) {
	path, err = findTargetPath(view, request)
	if err != nil {
		return "", "", err
	}
	var data []byte
	if request.Append {
		path, err = view.Files.AppendFile(path, func(existing io.Reader) (_ []byte, err error) {
			data, err = encodeContent(request, existing)
			return data, err
		})
		return path, "Appended " + text.FormatSize(int64(len(data))), err
	}
	data, err = encodeContent(request, strings.NewReader(""))
	if err == nil {
		path, err = view.Files.WriteFile(path, data, safefs.WriteOptions{Overwrite: request.Overwrite})
	}
	return path, "Wrote " + text.FormatSize(int64(len(data))), err
}

// findTargetPath resolves request.Path. A request to change an existing file may name a project file by a relative path.
func findTargetPath(view *engine.View, request WriteRequest) (string, error) {
	if projectFile := view.Files.FindProjectFile(request.Path); projectFile != "" && (request.Append || request.Overwrite) {
		// If the project file is not writable, overwrite writes the workspace, where the new file is complete. An appended part is not.
		if target, err := view.Files.ResolveWritePath(projectFile); err == nil || request.Append {
			return target, err
		}
	}
	return view.Files.FindWritePath(request.Path)
}

// encodeContent returns the bytes of request.Content that follow existing.
func encodeContent(request WriteRequest, existing io.Reader) ([]byte, error) {
	switch {
	case request.Base64:
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(request.Content, "=\r\n"))
		if err != nil {
			return nil, fmt.Errorf("content is not base64 (%w); omit base64 to write it as text", err)
		}
		return data, nil
	case strings.EqualFold(request.Encoding, "base64"):
		return nil, errors.New("encoding names a character set; for binary content, set base64 to true instead")
	case request.Append || request.Encoding != "":
		return text.EncodeSuffix(existing, request.Content, request.Encoding)
	}
	return []byte(request.Content), nil
}

// removePath deletes request.Path, and retries without enclosing quotes if it does not exist. It does not use fuzzy matching.
func removePath(view *engine.View, request WriteRequest) (ops.Result, error) {
	if request.Path == "" || request.Content != "" {
		return ops.Result{}, errors.New("remove needs a path and an empty content")
	}
	path, err := view.Files.RemovePath(request.Path)
	if unwrapped := pathmatch.UnwrapPath(request.Path); unwrapped != request.Path && (path == "" || safefs.IsNotExist(err)) {
		path, err = view.Files.RemovePath(unwrapped)
	}
	if err != nil {
		return ops.Result{}, fmt.Errorf("cannot remove %s: %w", text.Quote(request.Path), err)
	}
	return ops.Result{Text: "Removed " + text.FormatPath(path)}, nil
}
