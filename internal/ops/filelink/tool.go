package filelink

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/config"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops"
	"skillmcp/internal/ops/resources"
	"skillmcp/internal/pathmatch"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/workspace"
)

// PathPrefix starts the URL path of every link, so that a proxy can exclude links from its log.
const PathPrefix = "/links/"

// Request contains the arguments of create_file_link.
type Request struct {
	Path   string `json:"path" description:"A file in the workspace."`
	Upload bool   `json:"upload,omitempty" description:"Set to receive a file from the user at path."`
}

type originKey struct{}

// AttachOrigin returns r with a context that contains the scheme and the host at which the client reached the server.
// A false X-Forwarded-Proto affects only the links of the client that sends it.
func AttachOrigin(r *http.Request) *http.Request {
	origin := "http://" + r.Host
	if r.TLS != nil || strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") {
		origin = "https://" + r.Host
	}
	return r.WithContext(context.WithValue(r.Context(), originKey{}, origin))
}

// getBaseURL returns the URL of the server's root: url from server.yaml without /mcp, or else the origin in ctx.
func getBaseURL(ctx context.Context, settings *config.Settings) string {
	if settings.Server != nil && settings.Server.URL != "" {
		url := strings.TrimRight(settings.Server.URL, "/")
		if strings.Count(url, "/") == 2 { // The URL has no path, and its host may be called mcp.
			return url
		}
		return strings.TrimSuffix(url, "/mcp")
	}
	origin, _ := ctx.Value(originKey{}).(string)
	return origin
}

// CheckSettings returns an error if a server with settings cannot serve links.
func CheckSettings(settings *config.Settings) error {
	if !settings.ServesHTTP {
		return errors.New(config.FileLinkToolName + " needs a server that was started with --http; give the user the file's path instead")
	}
	return settings.CheckToolExclusion(config.FileLinkToolName)
}

// CreateLink returns a signed URL at which a person downloads or uploads the workspace file at request.Path.
func (s *Signer) CreateLink(ctx context.Context, view *engine.View, request Request, _ ops.Call) (_ ops.Result, err error) {
	defer func() { view.RecordEvent(audit.Event{Action: "link"}, err) }()
	prepare := prepareDownload
	if request.Upload {
		prepare = prepareUpload
	}
	name, summary, err := prepare(view, request.Path)
	if err != nil {
		return ops.Result{}, fmt.Errorf("cannot create a link for %s: %w", text.Quote(request.Path), err)
	}
	key, err := s.ensureKey(view.Settings)
	if err != nil {
		return ops.Result{}, err
	}
	link := Link{Name: name, IsUpload: request.Upload, Expires: time.Now().Add(Lifetime)}
	var fingerprint []byte
	if view.Caller != nil {
		link.Reference, fingerprint = view.Caller.GetReference()
	}
	url := getBaseURL(ctx, view.Settings) + PathPrefix + link.encodeSigned(key, fingerprint)
	return ops.Result{Text: fmt.Sprintf("%s\n\nShow the user this exact URL. It is valid for %.0f minutes. %s", url, Lifetime.Minutes(), summary)}, nil
}

// prepareDownload returns the name in the workspace of the file at input, a path from a model, and a summary for the model.
// The name has its symlinks resolved, because a link follows none.
func prepareDownload(view *engine.View, input string) (name, summary string, err error) {
	path, err := resources.ResolveWorkspaceName(view, input) // This takes precedence over a project file with the same name.
	if err != nil || !safefs.Exists(path) {
		path, err = view.Files.FindPath(input)
	}
	if err != nil {
		return "", "", err
	}
	if !safefs.IsWithinDir(view.Settings.Workspace, path) {
		return "", "", workspace.ErrOutsideWorkspace
	}
	file, resource, err := resources.OpenWorkspaceFile(view, resources.GetWorkspaceName(view, path))
	if errors.Is(err, safefs.ErrIsDir) || path == view.Settings.Workspace {
		return "", "", fmt.Errorf("%w; pass one file, such as a zip archive of the directory", safefs.ErrIsDir)
	}
	if err != nil {
		return "", "", err
	}
	_ = file.Close()
	summary = fmt.Sprintf("It downloads %s (%s).", text.FormatPath(file.Path), text.FormatSize(resource.Size))
	return resources.GetWorkspaceName(view, file.Path), summary, nil
}

// prepareUpload is like prepareDownload, for a file that need not exist.
func prepareUpload(view *engine.View, input string) (name, summary string, err error) {
	if unwrapped := pathmatch.UnwrapPath(input); unwrapped == "" || os.IsPathSeparator(unwrapped[len(unwrapped)-1]) {
		return "", "", errors.New("path must end with the name of a file")
	}
	path, err := view.Files.FindWritePath(input)
	if err != nil {
		return "", "", err
	}
	upload, err := view.Files.PlanUpload(path)
	if err != nil {
		return "", "", err
	}
	name = resources.GetWorkspaceName(view, upload.Target)
	if _, err := resources.ResolveWorkspaceName(view, name); err != nil {
		return "", "", err
	}
	maxSize := upload.GetMaxSize()
	if maxSize < 0 {
		return "", "", view.Files.NewQuotaError()
	}
	effect := "is saved as"
	if upload.Original != nil {
		effect = "replaces"
	}
	return name, fmt.Sprintf("It opens a page to upload one file of up to %s, which %s %s. Wait until the user says that it is uploaded.",
		text.FormatSize(maxSize), effect, text.FormatPath(upload.Target)), nil
}
