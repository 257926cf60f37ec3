package lockfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"skillmcp/internal/text"
)

// Pin holds one skill of a git source at a commit of its own.
type Pin struct {
	// Skill is the name under which the skill is served.
	Skill       string `json:"skill"`
	Ref         string `json:"ref"`
	Commit      string `json:"commit"`
	Hash        string `json:"hash"`
	CopiesLinks bool   `json:"copiesLinks,omitempty"`
	// NameAtCommit is the skill's name at Commit, and NameInSource is its name at the commit of the source.
	// Each is empty if it equals Skill. They differ, for example, if the skill has moved into a plugin.
	NameAtCommit string `json:"nameAtCommit,omitempty"`
	NameInSource string `json:"nameInSource,omitempty"`
	// FormerPath is the path that the skill's Markdown file had when it was pinned, if its path at Commit differs.
	// The path identifies the skill's packages and data.
	FormerPath string `json:"formerPath,omitempty"`
}

// GetNameAtCommit returns the name that the skill has at p.Commit.
func (p Pin) GetNameAtCommit() string { return cmp.Or(p.NameAtCommit, p.Skill) }

// GetNameInSource returns the name of the skill that p replaces at the commit of its source.
func (p Pin) GetNameInSource() string { return cmp.Or(p.NameInSource, p.Skill) }

// SelectPin returns the version of s that serves only the skill of pin. The result is not an entry of a lock.
func (s Source) SelectPin(pin Pin) Source {
	s.Ref = pin.Ref
	s.Commit = pin.Commit
	s.Hash = pin.Hash
	s.CopiesLinks = pin.CopiesLinks
	s.Skills = []string{pin.Skill}
	s.Omitted = nil
	s.Pins = nil
	s.SelectedPin = &pin
	return s
}

// ListVersions returns s, followed by the result of [Source.SelectPin] for each of its pins.
func (s Source) ListVersions() []Source {
	versions := []Source{s}
	for _, pin := range s.Pins {
		versions = append(versions, s.SelectPin(pin))
	}
	return versions
}

// ListVersions returns the result of [Source.ListVersions] for each source of l.
func (l Lock) ListVersions() (versions []Source) {
	for _, source := range l.Sources {
		versions = append(versions, source.ListVersions()...)
	}
	return versions
}

// PutPin returns a copy of s with pin, which replaces any pin of the same skill.
func (s Source) PutPin(pin Pin) Source {
	s = s.RemovePin(pin.Skill)
	s.Pins = append(s.Pins, pin)
	slices.SortFunc(s.Pins, func(a, b Pin) int { return strings.Compare(a.Skill, b.Skill) })
	return s
}

// RemovePin returns a copy of s without the pin of the skill called name.
func (s Source) RemovePin(name string) Source {
	s.Pins = slices.DeleteFunc(slices.Clone(s.Pins), func(pin Pin) bool { return pin.Skill == name })
	return s
}

// validatePins returns an error if an element of s.Pins is invalid.
func (s Source) validatePins() error {
	isSeen := map[string]bool{}
	for _, pin := range s.Pins {
		err := s.SelectPin(pin).Validate()
		switch {
		case s.Kind != Git:
			return errors.New("only a git source can have pins")
		case pin.Skill == "" || pin.Ref == "" || strings.ContainsFunc(pin.Skill, func(r rune) bool { return r != ':' && !text.IsNameRune(r) }):
			return errors.New("a pin must have a ref and the name of a skill")
		case isSeen[text.NormalizeName(pin.Skill)]:
			err = text.WithFix(errors.New("an earlier pin has the same skill"), "remove one of the two pins")
		case pin.FormerPath != "" && (!fs.ValidPath(pin.FormerPath) || strings.Contains(pin.FormerPath, `\`)):
			err = errors.New("formerPath must be a path inside the source")
		}
		if err != nil {
			return fmt.Errorf("the pin of %s: %w", text.Quote(pin.Skill), err)
		}
		isSeen[text.NormalizeName(pin.Skill)] = true
	}
	return nil
}
