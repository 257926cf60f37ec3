package config

import (
	"crypto/sha256"
	"reflect"
	"slices"
	"strings"
	"time"

	"skillmcp/internal/config/embeddingconfig"
	"skillmcp/internal/policy"
)

// Server contains the settings of a shared server, parsed from server.yaml.
type Server struct {
	URL    string // the public URL of the MCP endpoint
	Tokens []NamedToken
	OAuth  *OAuth
	Rules  []CallerRules
	// secretPaths lists server.yaml and the token files, which callers must not be able to read.
	secretPaths []string

	Files, Scripts, Packages bool
	enablesCommands          *bool // nil unless the key commands is set
	logsSearches             bool
	embeddings               embeddingconfig.Setting
	// Bundled lists the selected bundled skills. [Settings.SelectBundledSkills] returns those that are served.
	Bundled []string
	// WorkspaceTTL is the time without use after which a caller's files are deleted, or 0 if they are never deleted.
	WorkspaceTTL time.Duration
	// The following limits apply to each caller separately.
	RequestsPerSecond, Concurrency, WorkspaceMiB int
}

// Equal reports whether s and other have the same settings. Either may be nil.
func (s *Server) Equal(other *Server) bool { return s == other || reflect.DeepEqual(s, other) }

// NamedToken is a caller's bearer token. Only the hash of the token is stored.
type NamedToken struct {
	Name   string
	Hash   [sha256.Size]byte
	Groups []string
	// Delegation is nil unless the token may name a user in [UserHeader].
	Delegation *Delegation
}

// OAuth specifies which JWTs the server accepts.
type OAuth struct {
	Issuer, Audience, JWKSURL, GroupsClaim string
	Scopes                                 []string
	// AppRoles replaces Scopes for a token that Entra ID issues to an application.
	AppRoles       []string
	AllowsIDTokens bool
}

// CallerRules is a policy layer for the callers that match an item of For and no item of Except. A nil For matches all callers.
type CallerRules struct {
	For, Except []string
	Layer       policy.Layer
}

// The prefixes of the names that identify a caller.
const (
	TokenKind = "token:"
	UserKind  = "user:"
	GroupKind = "group:"
	// DelegatedKind precedes TOKEN/USER for a user of a delegate token. No rule can contain it.
	DelegatedKind = "delegated:"
	// PossibleGroupKind marks a group that an ambiguous claim may refer to. It matches For and never Except, so
	// it can only add restrictions.
	PossibleGroupKind = "possible-group:"
)

// MatchesCaller reports whether r applies to the caller that is identified by names.
func (r CallerRules) MatchesCaller(names []string) bool {
	hasName := func(name string) bool { return slices.Contains(names, name) }
	hasPossibleName := func(name string) bool {
		group, isGroup := strings.CutPrefix(name, GroupKind)
		return hasName(name) || isGroup && hasName(PossibleGroupKind+group)
	}
	return (r.For == nil || slices.ContainsFunc(r.For, hasPossibleName)) && !slices.ContainsFunc(r.Except, hasName)
}

// ListRuleGroups returns the groups that the rules name in For or Except, without the prefix [GroupKind].
func (s *Server) ListRuleGroups() (groups []string) {
	for _, rules := range s.Rules {
		for _, name := range slices.Concat(rules.For, rules.Except) {
			if group, isGroup := strings.CutPrefix(name, GroupKind); isGroup {
				groups = append(groups, group)
			}
		}
	}
	return groups
}
