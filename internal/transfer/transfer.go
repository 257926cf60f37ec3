// Package transfer streams workspace files over HTTP, at /files/PATH for a caller with a token, and at the links of
// create_file_link. Start at [Handler.Route] and [Handler.ServeLink].
package transfer

import (
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"syscall"

	"skillmcp/internal/audit"
	"skillmcp/internal/engine"
	"skillmcp/internal/errclass"
	"skillmcp/internal/httpserver/multitenant"
	"skillmcp/internal/ops/filelink"
	"skillmcp/internal/ops/resources"
	"skillmcp/internal/safefs"
	"skillmcp/internal/workspace"
)

// Handler serves the files of the workspaces of one server.
type Handler struct {
	Engine *engine.Engine
	Signer *filelink.Signer
	// Tenants resolves the caller of a link. It is nil on a personal server.
	Tenants *multitenant.Handler

	// buffers contains unused values of type *[chunkSize]byte.
	buffers sync.Pool
}

// fileRequest is an authorized request for the file called name in the workspace of view.
type fileRequest struct {
	*http.Request
	w       http.ResponseWriter
	handler *Handler
	view    *engine.View
	name    string
	isLink  bool
}

// Route returns an endpoint that serves /files/PATH, and passes other requests to next.
func (h *Handler) Route(next multitenant.Endpoint) multitenant.Endpoint {
	return func(w http.ResponseWriter, r *http.Request, caller *engine.Caller) {
		name, isFile := strings.CutPrefix(r.URL.Path, resources.FilesPathPrefix)
		if !isFile {
			next(w, filelink.AttachOrigin(r), caller)
			return
		}
		prepareResponse(w)
		request := fileRequest{r, w, h, h.Engine.GetView(caller), name, false}
		switch r.Method {
		case http.MethodGet, http.MethodHead:
			request.serveDownload()
		case http.MethodPut:
			request.serveUpload()
		case http.MethodDelete:
			request.serveDelete()
		default:
			rejectMethod(w, "GET, HEAD, PUT, DELETE")
		}
	}
}

// prepareResponse sets the headers that prevent a browser from running, embedding or storing the response.
func prepareResponse(w http.ResponseWriter) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'; frame-ancestors 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Robots-Tag", "noindex")
}

func rejectMethod(w http.ResponseWriter, allowedMethods string) {
	w.Header().Set("Allow", allowedMethods)
	http.Error(w, "the method must be one of "+allowedMethods, http.StatusMethodNotAllowed)
}

// serveDelete deletes a file or an empty directory.
func (r fileRequest) serveDelete() {
	path, err := resources.ResolveWorkspaceName(r.view, r.name)
	if err == nil {
		err = r.view.Files.RemoveFromWorkspace(path, r.checkPreconditions)
	}
	if errors.Is(err, fs.ErrExist) { // This matches ENOTEMPTY and its equivalent on Windows.
		err = statusError{errors.New("the directory is not empty; delete its files first"), http.StatusConflict}
	}
	if r.recordOutcome("delete", err) {
		r.w.WriteHeader(http.StatusNoContent)
	}
}

// recordOutcome writes the audit line of action, and reports whether err is nil. If it is not, it also writes the response.
func (r fileRequest) recordOutcome(action string, err error) (isSuccess bool) {
	if r.Method != http.MethodHead {
		r.view.RecordEvent(audit.Event{Action: action}, err)
	}
	if err != nil {
		r.writeError(err)
	}
	return err == nil
}

// statusError is an error that has its own HTTP status.
type statusError struct {
	error
	status int
}

// writeError writes the status and the message of err. The message never contains the URL, which may be a link.
func (r fileRequest) writeError(err error) {
	status := http.StatusForbidden
	message := safefs.UnwrapPathError(err).Error()
	withStatus, hasStatus := errors.AsType[statusError](err)
	_, isTooLarge := errors.AsType[workspace.SizeLimitError](err)
	_, isSystemError := errors.AsType[syscall.Errno](err)
	switch {
	case hasStatus:
		status = withStatus.status
	case isTooLarge:
		status = http.StatusRequestEntityTooLarge
		if r.isLink { // The error names the server's directories and a tool, which are only for the caller.
			message = "the file is too large for the workspace; choose a smaller file, or delete other files"
		}
	case errors.Is(err, resources.ErrInvalidName):
		status = http.StatusBadRequest
	case errors.Is(err, syscall.ENOTDIR) && r.Method == http.MethodPut:
		status = http.StatusConflict
		message = "a parent of the path is a file; choose another path"
	case safefs.IsNotExist(err):
		status = http.StatusNotFound
		message = "the workspace has no file with exactly this path; list_files shows the names"
	case errors.Is(err, safefs.ErrIsDir), errors.Is(err, safefs.ErrSpecialFile), errors.Is(err, syscall.ELOOP),
		errors.Is(err, workspace.ErrNotRegularFile), errors.Is(err, workspace.ErrPathChanged):
		status = http.StatusConflict
	case errclass.IsDiskFull(err):
		status = http.StatusInsufficientStorage
		message = "the server's disk is full; delete files, or ask the server's operator for more space"
	case r.view.Err != nil, errclass.IsTransient(err):
		status = http.StatusServiceUnavailable
		r.w.Header().Set("Retry-After", "1")
	case isSystemError && !errors.Is(err, fs.ErrPermission):
		status = http.StatusInternalServerError
	}
	http.Error(r.w, message, status)
}
