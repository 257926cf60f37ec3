package web

import (
	"context"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/triggertest"
)

const (
	// maxTriggerCases limits the queries that the page evaluates for each edit.
	maxTriggerCases  = 500
	maxCachedResults = 8
)

// triggerReport is the data for the tab of the trigger tests.
type triggerReport struct {
	triggertest.Set
	Disclaimer, DefaultFile string
	Top                     int
	// Description is the text of the field: the draft if there is one, and otherwise the saved description.
	Description string
	HasDraft    bool
	Err         error
	// Trial is the result of the query that the author typed.
	Trial *triggerRow
	Rows  []triggerRow
	// PassedCount counts the Rows that pass with Description, and SavedPassedCount those that pass with the saved description.
	PassedCount, SavedPassedCount int
}

// triggerRow is the result of a query with the current description.
type triggerRow struct {
	triggertest.Result
	// Saved is the result with the saved description, if a draft changes the outcome.
	Saved *triggertest.Result
}

// resultKey identifies the results of one skill's trigger set with its saved description.
type resultKey struct {
	viewID uint64
	name   string
}

// loadTriggers evaluates the trigger set of entry and the parameter try, with the parameter draft as the description.
func (h *Handler) loadTriggers(ctx context.Context, p *page, entry *catalog.Entry) *triggerReport {
	r := &triggerReport{
		Set: triggertest.ReadSet(p.view, entry), Disclaimer: triggertest.Disclaimer, DefaultFile: triggertest.DefaultFile,
		Top: triggertest.DefaultTop, Description: entry.Description,
	}
	h.changes.watchTriggerSet(entry, r.Set)
	var draft string
	if p.query.Has("draft") {
		r.Description = p.GetParam("draft")
		r.HasDraft = r.Description != entry.Description
	}
	if r.HasDraft {
		draft = r.Description + " " // An empty draft is then an error, and does not select the saved description.
	}
	cases := r.Cases[:min(len(r.Cases), maxTriggerCases)]
	saved, err := h.evaluateSavedCases(ctx, p.view, entry, cases)
	if query := strings.TrimSpace(p.GetParam("try")); query != "" && err == nil {
		trial := []triggertest.Case{{Query: query, ShouldTrigger: true}}
		var results []triggertest.Result
		results, err = triggertest.EvaluateCases(ctx, p.view, entry, trial, triggertest.Options{})
		cases, saved = slices.Concat(cases, trial), slices.Concat(saved, results)
	}
	current := saved
	if r.HasDraft && err == nil {
		current, err = triggertest.EvaluateCases(ctx, p.view, entry, cases, triggertest.Options{DraftDescription: draft})
	}
	r.Err = err
	if err == nil {
		r.addRows(current, saved)
	}
	return r
}

// evaluateSavedCases returns the results of cases with the saved description. It caches them, because typing does not change them.
func (h *Handler) evaluateSavedCases(ctx context.Context, view *engine.View, entry *catalog.Entry, cases []triggertest.Case) ([]triggertest.Result, error) {
	key := resultKey{view.ID, entry.Name}
	results, _ := h.triggerResults.Get(key)
	if slices.EqualFunc(results, cases, func(result triggertest.Result, c triggertest.Case) bool { return result.Case == c }) {
		return results, nil
	}
	results, err := triggertest.EvaluateCases(ctx, view, entry, cases, triggertest.Options{PreloadsIndex: true})
	if err == nil {
		h.triggerResults.Add(key, results)
	}
	return results, err
}

// addRows adds a row for each of current. saved contains the results of the same cases with the saved description.
func (r *triggerReport) addRows(current, saved []triggertest.Result) {
	for i, result := range current {
		row := triggerRow{Result: result}
		if saved[i].Reason != result.Reason {
			row.Saved = &saved[i]
		}
		if result.Path == "" {
			r.Trial = &row
			continue
		}
		r.Rows = append(r.Rows, row)
		if result.Passed {
			r.PassedCount++
		}
		if saved[i].Passed {
			r.SavedPassedCount++
		}
	}
}
