// Package web serves the read-only page of "skillmcp ui". Start at [New].
//
// The server renders the whole page from its parameters. The script assets/page.js requests the page again when a parameter changes
// or the event stream reports a change, and applies the differences to the document.
package web

import (
	"bytes"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"path"
	"strings"
	"sync/atomic"

	"skillmcp/internal/cache"
	"skillmcp/internal/ops/preview"
	"skillmcp/internal/ops/triggertest"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
	"skillmcp/internal/watch"
)

//go:embed assets
var assets embed.FS

// contentSecurityPolicy blocks inline scripts and requests to other origins, because the page shows untrusted skill content.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxFormSize limits the URL-encoded parameters of a page. It exceeds three times the size limit of a skill's arguments.
const maxFormSize = 4 << 20

// Handler serves the page under a secret path. It does not use a cookie, because browsers send a cookie to every port of a host.
type Handler struct {
	service              *tools.Service
	changes              *changeFeed
	files                *preview.FileRenderer
	linter               *preview.BackgroundLinter
	triggerResults       cache.LRU[resultKey, []triggertest.Result]
	pageTemplate         *template.Template
	secret, oneTimeToken string
	isTokenUsed          atomic.Bool
}

// New returns a handler with a new random secret. watcher must be the watcher of service.
func New(service *tools.Service, watcher *watch.Watcher) *Handler {
	functions := template.FuncMap{
		"formatSize":     text.FormatSize,
		"formatCount":    text.FormatCount,
		"formatImageURL": formatImageURL,
		"formatJSON":     formatJSON,
		"add":            func(a, b int) int { return a + b },
	}
	changes := newChangeFeed(service.Engine, watcher)
	return &Handler{
		service:        service,
		changes:        changes,
		files:          preview.NewFileRenderer(service.Lifetime, service.Reader, service.Runner, changes.notifyPages),
		linter:         preview.NewBackgroundLinter(service.Lifetime, changes.notifyPages),
		triggerResults: cache.NewLRU[resultKey, []triggertest.Result](maxCachedResults),
		pageTemplate:   template.Must(template.New("page.html").Funcs(functions).ParseFS(assets, "assets/*.html")),
		secret:         rand.Text(),
		oneTimeToken:   rand.Text(),
	}
}

// GetHomePath returns the secret URL path of the page.
func (h *Handler) GetHomePath() string { return "/" + h.secret + "/" }

// GetOneTimePath returns a URL path that redirects to [Handler.GetHomePath] once. Pass it as the browser's command-line argument,
// because other users can read the arguments of a process.
func (h *Handler) GetOneTimePath() string { return "/" + h.oneTimeToken }

// AuthorizeRequest reports whether the path of r starts with the secret or with the unused one-time token. It marks the
// token as used.
func (h *Handler) AuthorizeRequest(r *http.Request) bool {
	firstSegment, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	matchesSecret := func(secret string) bool { return subtle.ConstantTimeCompare([]byte(firstSegment), []byte(secret)) == 1 }
	return matchesSecret(h.secret) || matchesSecret(h.oneTimeToken) && !h.isTokenUsed.Swap(true)
}

// ServeHTTP serves the page, its assets and its event stream. The caller must authorize r first.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	switch name, hasSecret := strings.CutPrefix(r.URL.Path, h.GetHomePath()); {
	case r.Method == http.MethodPost && hasSecret && name == "render":
		h.serveUpdate(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "the page is read-only", http.StatusMethodNotAllowed)
	case !hasSecret:
		http.Redirect(w, r, h.GetHomePath()+strings.TrimSuffix("?"+r.URL.Query().Encode(), "?"), http.StatusSeeOther)
	case name == "":
		h.changes.filesVersion.Add(1) // A reload also shows the changes that no watch reports.
		h.servePage(w, r, &page{view: h.service.GetView(nil).DiscoverNestedSkills(), query: r.URL.Query(), lintTimeout: loadLintTimeout})
	case name == "events":
		h.changes.ServeHTTP(w, r)
	case name == "style.css", path.Ext(name) == ".js":
		http.ServeFileFS(w, r, assets, "assets/"+name)
	default:
		http.NotFound(w, r)
	}
}

// serveUpdate serves the page whose parameters are in the body of r, where they can be longer than a URL. It modifies nothing.
func (h *Handler) serveUpdate(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormSize)
	if err := r.ParseForm(); err != nil {
		message := fmt.Sprintf("The input is invalid, or is over the limit of %s when it is URL-encoded. Shorten it.", text.FormatSize(maxFormSize))
		http.Error(w, message, http.StatusBadRequest)
		return
	}
	view := h.service.GetView(nil)
	go view.DiscoverNestedSkills() // The search can be slow. If it finds a skill, the change feed reports the new view.
	h.servePage(w, r, &page{view: view, query: r.PostForm, lintTimeout: updateLintTimeout})
}

func (h *Handler) servePage(w http.ResponseWriter, r *http.Request, p *page) {
	h.loadPage(r.Context(), p)
	var html bytes.Buffer
	if err := h.pageTemplate.Execute(&html, p); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = html.WriteTo(w) // The write fails only if the browser has disconnected.
}
