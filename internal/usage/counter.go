// Package usage summarizes audit logs and usage logs for "skillmcp usage". Start at [Counter].
package usage

import (
	"cmp"
	"time"

	"skillmcp/internal/audit"
)

const (
	// maxDetailCount is the number of commits, and of failing scripts, that are kept for each skill.
	maxDetailCount = 20
	// maxMissCount is the number of names, and of queries, that are kept. Callers choose them, so their number has no other bound.
	maxMissCount = 5000
)

// Counts contains the totals of one skill, or of one commit of a skill.
type Counts struct {
	Loads int `json:"loads"`
	Runs  int `json:"runs"`
	// Failures counts the loads and runs that returned an error or a nonzero exit status.
	Failures int `json:"failures"`
	// Denials counts the requests that a rule denied. They are not included in Loads or Runs.
	Denials  int       `json:"denied"`
	LastTime time.Time `json:"last_used,omitzero"`
}

func (c *Counts) countEvent(line *logLine) {
	switch {
	case line.Outcome == audit.Denied:
		c.Denials++
		return
	case isRun(line):
		c.Runs++
	default:
		c.Loads++
	}
	if isFailure(line) {
		c.Failures++
	}
	if line.Time.After(c.LastTime) {
		c.LastTime = line.Time
	}
}

func isRun(line *logLine) bool { return line.Action == audit.Run || line.Action == audit.Command }

func isFailure(line *logLine) bool {
	return line.Outcome == audit.Failed || line.ExitStatus != nil && *line.ExitStatus != 0
}

// skillCounter contains the totals of one skill, and their details.
type skillCounter struct {
	Counts
	byCommit map[string]*Counts
	failures frequencyTable
}

func (s *skillCounter) countEvent(line *logLine) {
	s.Counts.countEvent(line)
	if isFailure(line) {
		s.failures.addText(cmp.Or(line.Script, "("+line.Action+")"), maxDetailCount)
	}
	if line.Commit == "" || line.Outcome == audit.Denied {
		return
	}
	counts := s.byCommit[line.Commit]
	if counts == nil {
		if s.byCommit == nil {
			s.byCommit = map[string]*Counts{}
		}
		counts = &Counts{}
		s.byCommit[line.Commit] = counts
	}
	counts.countEvent(line)
	if len(s.byCommit) > maxDetailCount {
		delete(s.byCommit, s.listCommits()[maxDetailCount].Commit)
	}
}

// Counter accumulates the events of logs. Its memory depends on the number of skills, and not on the number of lines.
// The zero value is ready to use.
type Counter struct {
	// Since is the time before which events are ignored.
	Since time.Time

	firstTime, lastTime time.Time
	skippedLineCount    int
	skills              map[string]*skillCounter
	missingNameCount    int
	missingNames        frequencyTable
	searchCount         int
	emptySearchCount    int
	emptySearches       frequencyTable
}

func (c *Counter) countEvent(line *logLine) {
	// A request for approval is followed by a second request, which is counted.
	if !line.IsUse() || line.Outcome == audit.Asked || line.Time.Before(c.Since) {
		return
	}
	if c.firstTime.IsZero() || line.Time.Before(c.firstTime) {
		c.firstTime = line.Time
	}
	if line.Time.After(c.lastTime) {
		c.lastTime = line.Time
	}
	switch {
	case line.Action == audit.Search:
		c.searchCount++
		if line.Outcome == audit.Unknown {
			c.emptySearchCount++
			c.emptySearches.addText(line.Query, maxMissCount)
		}
	case line.Outcome == audit.Unknown:
		c.missingNameCount++
		c.missingNames.addText(line.MissingName, maxMissCount)
	case line.Skill != "":
		c.getSkillCounter(line.Skill).countEvent(line)
	}
}

func (c *Counter) getSkillCounter(name string) *skillCounter {
	counter := c.skills[name]
	if counter == nil {
		if c.skills == nil {
			c.skills = map[string]*skillCounter{}
		}
		counter = &skillCounter{}
		c.skills[name] = counter
	}
	return counter
}
