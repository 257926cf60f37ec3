// Package review finds facts about the files of a skill: what they download and run, the hosts and credentials that they name, hidden
// text, and content that a person cannot read. It never decides whether a skill is harmful. Start at [ScanFile] and [Compare].
package review

import "strings"

// Kind is the category of a [Fact].
type Kind string

// The values of Kind.
const (
	Download   Kind = "download"
	Host       Kind = "host"
	Credential Kind = "credential"
	Hidden     Kind = "hidden"
	Unreadable Kind = "unreadable"
	// Change is a difference in the properties of a file. Only [Compare] reports it.
	Change Kind = "change"
)

// Fact is one observation about a file. Message, Subject and Quote contain no secret that [Redact] recognizes.
type Fact struct {
	Kind Kind `json:"kind"`
	// IsWarning is true if few public skills have such a fact.
	IsWarning bool   `json:"warning"`
	Path      string `json:"path"`
	// Line is 0 for a fact about the whole file.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	// Subject is the host, package, credential or file format that Message names.
	Subject string `json:"subject,omitempty"`
	Quote   string `json:"quote,omitempty"`
	// IsOutside is true if the file is not part of a served skill.
	IsOutside bool `json:"outside,omitempty"`

	// RepeatCount is the number of other facts that repeat this one, and IsRepeat is true for those facts. [Rank] sets both.
	RepeatCount int  `json:"-"`
	IsRepeat    bool `json:"-"`
	// Priority is at most 100, and is higher for a more unusual fact. It is negative if many facts of the same rule rank higher.
	// [Rank] sets it.
	Priority int `json:"-"`

	rule rule
	// evidence is the text that must change for the fact to be new in an update. It can contain secrets.
	evidence string
}

// IsRoutine reports whether f is too common to be worth a line of its own, such as a link to a well-known site, or an image.
func (f Fact) IsRoutine() bool { return f.rule.score <= routineScore }

// IsEncodingDefect reports whether f is about invisible characters or an invalid encoding.
func (f Fact) IsEncodingDefect() bool {
	return f.rule == invisibleRule || f.rule == invisibleTextRule || f.rule == encodingRule || f.rule == legacyEncodingRule
}

// rule describes a class of facts.
type rule struct {
	kind Kind
	// score is higher for a more unusual fact.
	score int
	// message can contain "%s" for the subject. Text in braces is omitted if the subject is empty.
	message string
}

// A fact is routine up to routineScore, and a warning from warningScore.
const (
	routineScore = 5
	warningScore = 50
)

func (r rule) formatMessage(subject string) string {
	prefix, optional, _ := strings.Cut(r.message, "{")
	optional, suffix, _ := strings.Cut(optional, "}")
	if subject == "" {
		optional = ""
	}
	return strings.Replace(prefix+optional+suffix, "%s", subject, 1)
}

func (r rule) newFact(path, subject string) Fact {
	return Fact{Kind: r.kind, IsWarning: r.score >= warningScore, Path: path, Message: r.formatMessage(subject), Subject: subject, rule: r}
}
