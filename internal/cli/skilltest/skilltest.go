// Package skilltest implements skillmcp test: it selects the skills, runs their trigger queries and test files, and formats the
// report. Start at [RunTests].
package skilltest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/ops/scripttest"
	"skillmcp/internal/ops/triggertest"
	"skillmcp/internal/safefs"
	"skillmcp/internal/text"
	"skillmcp/internal/tools"
)

// The values of [Options.Only].
const (
	OnlyTriggers = "triggers"
	OnlyScripts  = "scripts"
)

// Options contains the arguments of [RunTests].
type Options struct {
	// Arguments contains names and paths of skills. The default is the working directory.
	Arguments []string
	// Only, if set, selects one kind of test.
	Only string
	// Top is passed to [triggertest.EvaluateCases].
	Top int
	// OnSkill is called with each report that has content, as soon as it is complete.
	OnSkill func(SkillReport)
}

// Report is the result of the command.
type Report struct {
	Passed     bool   `json:"passed"`
	Disclaimer string `json:"disclaimer"`
	// CatalogSize is the number of skills that search ranks.
	CatalogSize int           `json:"catalog_size"`
	Skills      []SkillReport `json:"skills"`
	// Untested contains the names of the selected skills that have no query that should trigger and no test file.
	Untested []string `json:"untested"`
	// Errors describes the arguments and skills that could not be tested.
	Errors []string `json:"errors"`
}

// GetError returns nil if r.Passed is true, and otherwise an error that has r.Errors and names the skills that failed.
func (r *Report) GetError() error {
	var failedNames []string
	for _, skill := range r.Skills {
		if !skill.Passed {
			failedNames = append(failedNames, skill.Name)
		}
	}
	messages := slices.Clone(r.Errors)
	if failedNames != nil {
		messages = append(messages, text.FormatCount(len(failedNames), "skill")+" failed: "+joinItems(failedNames, maxShownWords))
	}
	if len(messages) == 0 {
		return nil
	}
	return errors.New(strings.Join(messages, "\n"))
}

// SkillReport contains the results of one skill.
type SkillReport struct {
	Name         string                `json:"name"`
	Path         string                `json:"path"`
	Passed       bool                  `json:"passed"`
	TriggerFiles []string              `json:"trigger_files"`
	Triggers     []triggertest.Result  `json:"triggers"`
	Tests        []scripttest.Result   `json:"tests"`
	Problems     []triggertest.Problem `json:"problems"`
	Notes        []string              `json:"notes"`
	// Errors describes the tests that could not be run.
	Errors []string `json:"errors"`
	// hasDecisiveTriggers is [triggertest.Set.IsDecisive].
	hasDecisiveTriggers bool
}

// tester contains the state of one command.
type tester struct {
	Options
	runner *run.Runner
	view   *engine.View
	// addedSources contains the paths that were added to the catalog because they are arguments.
	addedSources []string
}

// RunTests tests the skills that options selects among the skills of service. A path that service does not serve is added to them.
// It returns an error only if no test can start or ctx is done.
func RunTests(ctx context.Context, service *tools.Service, options Options) (*Report, error) {
	t := &tester{Options: options, view: service.GetView(nil)}
	if t.view.Err != nil {
		return nil, t.view.Err
	}
	var targets []target
	if len(options.Arguments) == 0 {
		options.Arguments = []string{"."}
	}
	for _, argument := range options.Arguments {
		selected, err := resolveTarget(t.view, argument)
		if err != nil {
			return nil, err
		}
		targets = append(targets, selected)
		t.addedSources = append(t.addedSources, selected.listMissingSources(t.view)...)
	}
	if t.addedSources != nil {
		var err error
		service, err = startExtendedService(ctx, t.view, t.addedSources)
		if err != nil {
			return nil, err
		}
		defer service.Close()
		t.view = service.GetView(nil)
	}
	t.runner = service.Runner
	report := t.testTargets(ctx, targets)
	return report, context.Cause(ctx)
}

// testTargets tests each skill in targets once. A target in which nothing is tested is an error.
func (t *tester) testTargets(ctx context.Context, targets []target) *Report {
	report := &Report{Disclaimer: triggertest.Disclaimer, CatalogSize: len(t.view.ModelSkills),
		Skills: []SkillReport{}, Untested: []string{}, Errors: []string{}}
	for _, unreachable := range t.view.ListUnreachableSources() { // The ranks would be those of another catalog.
		report.Errors = append(report.Errors, unreachable.String())
	}
	hasOutcomeByPath := map[string]bool{}
	for _, selected := range targets {
		entries, errs := selected.findEntries(t.view)
		for _, entry := range entries {
			if _, isTested := hasOutcomeByPath[entry.Path]; isTested || ctx.Err() != nil {
				continue
			}
			skill := t.testSkill(ctx, entry)
			hasOutcomeByPath[entry.Path] = skill.hasOutcome()
			if !skill.hasOutcome() {
				report.Untested = append(report.Untested, skill.Name)
			}
			if skill.hasOutcome() || len(skill.Problems)+len(skill.Notes) > 0 {
				report.Skills = append(report.Skills, skill)
				t.OnSkill(skill)
			}
		}
		if errs == nil && !slices.ContainsFunc(entries, func(e *catalog.Entry) bool { return hasOutcomeByPath[e.Path] }) {
			errs = append(errs, t.newNothingToTestError(selected, entries))
		}
		for _, err := range errs {
			report.Errors = append(report.Errors, err.Error())
		}
	}
	report.Passed = report.GetError() == nil
	return report
}

func (t *tester) newNothingToTestError(selected target, entries []*catalog.Entry) error {
	fix := `add queries such as [{"query": "...", "should_trigger": true}] to ` + triggertest.DefaultFile + ", or test files to tests/"
	switch {
	case entries[0].IsBundled():
		fix = "the binary contains no tests, so pass the path of the skill in a clone of skillmcp"
	case t.Only != "":
		fix = "omit --only, or " + fix
	}
	subject := text.Quote(selected.argument)
	if len(entries) == 1 && !entries[0].IsBundled() { // A name can resolve to another skill than the author expects.
		subject = text.FormatPath(entries[0].Path)
	}
	return fmt.Errorf("nothing to test for %s; %s", subject, fix)
}

// hasOutcome reports whether s contains a failure, or a result that shows that the skill works.
func (s SkillReport) hasOutcome() bool { return s.hasDecisiveTriggers || len(s.Tests) > 0 || !s.Passed }

func (t *tester) testSkill(ctx context.Context, entry *catalog.Entry) SkillReport {
	s := SkillReport{Name: entry.Name, Path: entry.Path, TriggerFiles: []string{}, Triggers: []triggertest.Result{},
		Tests: []scripttest.Result{}, Problems: []triggertest.Problem{}, Notes: []string{}, Errors: []string{}}
	if t.Only != OnlyScripts {
		if err := t.evaluateTriggers(ctx, entry, &s); err != nil {
			s.Errors = append(s.Errors, "the trigger queries were not run: "+err.Error())
		}
	}
	if t.Only != OnlyTriggers {
		if err := t.runTestFiles(ctx, entry, &s); err != nil {
			s.Errors = append(s.Errors, err.Error())
		}
	}
	s.Passed = len(s.Errors) == 0 &&
		!slices.ContainsFunc(s.Problems, func(p triggertest.Problem) bool { return p.IsError }) &&
		!slices.ContainsFunc(s.Triggers, func(r triggertest.Result) bool { return !r.Passed }) &&
		!slices.ContainsFunc(s.Tests, func(r scripttest.Result) bool { return r.Status == scripttest.Failed })
	return s
}

// evaluateTriggers adds the results of the trigger queries of entry to s.
func (t *tester) evaluateTriggers(ctx context.Context, entry *catalog.Entry, s *SkillReport) error {
	set := triggertest.ReadSet(t.view, entry)
	s.TriggerFiles = set.Files
	s.Problems = set.Problems
	if len(set.Cases) == 0 {
		return nil
	}
	s.hasDecisiveTriggers = set.IsDecisive
	if entry.Outcome != nil && entry.Outcome.Kind == catalog.Shadowed {
		s.Notes = append(s.Notes, entry.Outcome.Cause)
	}
	results, err := triggertest.EvaluateCases(ctx, t.view, entry, set.Cases, triggertest.Options{Top: t.Top, PreloadsIndex: true})
	s.Triggers = append(s.Triggers, results...)
	return err
}

// runTestFiles adds the results of the test files of entry to s. The files run in sequence, because they share directories.
func (t *tester) runTestFiles(ctx context.Context, entry *catalog.Entry, s *SkillReport) error {
	files, notes, err := scripttest.ListFiles(t.view, entry)
	s.Notes = append(s.Notes, notes...)
	if len(files) == 0 {
		return err
	}
	if err := t.checkRunPermission(entry); err != nil {
		return fmt.Errorf("the test files were not run: %w; --only %s omits them", err, OnlyTriggers)
	}
	for _, file := range files {
		if ctx.Err() == nil {
			s.Tests = append(s.Tests, scripttest.RunFile(ctx, t.runner, t.view, entry, file))
		}
	}
	if !slices.ContainsFunc(s.Tests, func(r scripttest.Result) bool { return r.Status != scripttest.Skipped }) {
		return errors.New("no test ran, because all were skipped")
	}
	return nil
}

// checkRunPermission returns an error if entry may not run scripts. Unlike --skills, an argument does not make a path trusted.
func (t *tester) checkRunPermission(entry *catalog.Entry) error {
	settings := t.view.Settings
	isAdded := safefs.IsWithinAnyDir(t.addedSources, entry.Path)
	if root := settings.GetProjectRoot(); isAdded && !settings.Trusted && root != "" && safefs.IsWithinDir(root, entry.Path) {
		untrusted := *entry
		untrusted.Source = &catalog.Source{Origin: catalog.OriginProject, IsUntrusted: true}
		entry = &untrusted
	}
	return t.view.CheckRunPermission(entry)
}
