package web

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"time"

	"skillmcp/internal/engine"
	"skillmcp/internal/text"
)

const (
	// maxTextBytes limits the displayed text of a file or a rendered skill, which bounds the rendering time of the page.
	maxTextBytes = 512 << 10
	// maxLinkValueSize limits the bytes of a parameter that a link repeats. The script retains a longer value by itself.
	maxLinkValueSize = 500
	// These timeouts limit the wait for lint in a page load and in an update. Later findings arrive with another update.
	loadLintTimeout, updateLintTimeout = 5 * time.Second, 40 * time.Millisecond
)

// page is the data for the templates in assets, which refer to its fields and methods by name.
type page struct {
	// query contains the complete state of the page. The keys are q and from for the list, view for the tab, skill and path for the
	// selection, and args, file, line, page, try, draft and reason for the content of a tab.
	query       url.Values
	view        *engine.View
	lintTimeout time.Duration

	View      string
	ConfigErr error
	List      skillList
	Problems  problemList
	// At most one of these is set.
	Context  *startupContext
	Skill    *skillDetails
	Unserved *unservedSkill
}

// loadPage sets the exported fields of p from the others.
func (h *Handler) loadPage(ctx context.Context, p *page) {
	p.View = p.GetParam("view")
	p.ConfigErr = errors.Unwrap(p.view.Err) // The outer message is for a model.
	p.loadSkillList(ctx)
	p.loadProblems()
	switch {
	case p.GetParam("skill") != "" || p.GetParam("path") != "":
		h.loadSelection(ctx, p)
	case p.View != "problems":
		p.View = "index"
		p.loadStartupContext(h.service)
	}
}

// GetParam returns the value of the parameter key, or "".
func (p *page) GetParam(key string) string { return p.query.Get(key) }

// getNumberParam returns the value of the parameter key, or minValue if that is larger or the value is not a number.
func (p *page) getNumberParam(key string, minValue int) int {
	number, _ := strconv.ParseInt(p.query.Get(key), 10, 32)
	return max(minValue, int(number))
}

// BuildURL returns the URL of a page that has the same list as p, and the parameters in pairs, which contains alternating keys and
// values. An empty value omits its key.
func (p *page) BuildURL(pairs ...string) string { return p.buildURL([]string{"q", "from"}, pairs) }

// BuildTabURL is like [page.BuildURL], but also retains the selected skill and the inputs of its tabs.
func (p *page) BuildTabURL(pairs ...string) string {
	return p.buildURL([]string{"q", "from", "skill", "args", "try", "draft"}, pairs)
}

// buildURL returns a URL with the current values of retainedKeys, overridden by pairs.
func (p *page) buildURL(retainedKeys, pairs []string) string {
	query := url.Values{}
	for _, key := range retainedKeys {
		if value := p.query.Get(key); value != "" && len(value) <= maxLinkValueSize {
			query.Set(key, value)
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
		if pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return "?" + query.Encode()
}

// truncateText returns at most maxTextBytes of content, and whether it omitted any.
func truncateText(content string) (prefix string, isTruncated bool) {
	_, end := text.FindPageBounds(content, 0, maxTextBytes)
	return content[:end], end < len(content)
}
