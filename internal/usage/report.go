package usage

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Report is the summary of the counted events. Its JSON form is the output of "skillmcp usage --json".
type Report struct {
	FirstTime time.Time `json:"from,omitzero"`
	LastTime  time.Time `json:"to,omitzero"`
	// Skills lists the skills that were requested, the most used first.
	Skills []Skill `json:"skills"`
	// NeverLoaded lists the served skills that were neither loaded nor run.
	NeverLoaded  []string `json:"never_loaded"`
	ServedCount  int      `json:"served"`
	MissingNames Misses   `json:"missing_names"`
	SearchCount  int      `json:"searches"`
	// EmptySearches contains the searches that no skill matched closely.
	EmptySearches    Misses `json:"empty_searches"`
	SkippedLineCount int    `json:"skipped_lines"`
}

// Skill contains the totals of one skill.
type Skill struct {
	Name     string `json:"name"`
	IsServed bool   `json:"served"`
	Counts
	// Commits lists the most recently used commits, the latest first.
	Commits []Commit `json:"commits"`
	// FailureSources lists the scripts that failed. "(load)", "(run)" and "(command)" stand for failures without a script.
	FailureSources []Frequency `json:"failed"`
}

// Commit contains the totals of one commit of a skill.
type Commit struct {
	Commit string `json:"commit"`
	Counts
}

// Misses describes the requests that found nothing.
type Misses struct {
	// Count also includes the requests whose text was not recorded.
	Count int         `json:"count"`
	Texts []Frequency `json:"texts"`
	// IsPartial is set if there were too many different texts to keep. The counts in Texts are then lower bounds.
	IsPartial bool `json:"partial"`
}

// BuildReport returns the summary of the counted events. servedNames contains the names of the skills that are served now.
func (c *Counter) BuildReport(servedNames []string) Report {
	report := Report{
		FirstTime: c.firstTime, LastTime: c.lastTime, Skills: []Skill{}, NeverLoaded: []string{}, ServedCount: len(servedNames),
		SearchCount: c.searchCount, SkippedLineCount: c.skippedLineCount,
		MissingNames:  Misses{c.missingNameCount, c.missingNames.listFrequencies(), c.missingNames.isPruned},
		EmptySearches: Misses{c.emptySearchCount, c.emptySearches.listFrequencies(), c.emptySearches.isPruned},
	}
	isServed := make(map[string]bool, len(servedNames))
	for _, name := range servedNames {
		isServed[name] = true
		if counter := c.skills[name]; counter == nil || counter.Loads+counter.Runs == 0 {
			report.NeverLoaded = append(report.NeverLoaded, name)
		}
	}
	slices.Sort(report.NeverLoaded)
	for name, counter := range c.skills {
		report.Skills = append(report.Skills, Skill{name, isServed[name], counter.Counts, counter.listCommits(), counter.failures.listFrequencies()})
	}
	slices.SortFunc(report.Skills, func(a, b Skill) int {
		return cmp.Or(cmp.Compare(b.Loads+b.Runs, a.Loads+a.Runs), strings.Compare(a.Name, b.Name))
	})
	return report
}

// listCommits returns the commits of s, the most recently used first. The result is never nil.
func (s *skillCounter) listCommits() []Commit {
	commits := make([]Commit, 0, len(s.byCommit))
	for commit, counts := range s.byCommit {
		commits = append(commits, Commit{commit, *counts})
	}
	slices.SortFunc(commits, func(a, b Commit) int {
		return cmp.Or(b.LastTime.Compare(a.LastTime), strings.Compare(a.Commit, b.Commit))
	})
	return commits
}
