package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/config/yamlmap"
	"skillmcp/internal/environ"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// minTokenLength is the minimum token length in bytes, which makes a brute-force search for a random token infeasible.
const minTokenLength = 16

// serverParser contains the state for parsing one server.yaml.
type serverParser struct {
	Server
	path string
	env  *environ.Env
	in   *watch.Inputs
	// tokenReferences maps each token name that a rule references to the line number of the reference.
	tokenReferences map[string]int
}

var serverKeys = yamlmap.Handlers[*serverParser]{
	"version":       func(_ *serverParser, n *yaml.Node) error { return checkVersion(n) },
	"url":           func(p *serverParser, n *yaml.Node) error { return decodeURL(n, &p.URL) },
	"tokens":        func(p *serverParser, n *yaml.Node) error { return yamlmap.DecodeSequence(n, p.decodeToken) },
	"rules":         func(p *serverParser, n *yaml.Node) error { return yamlmap.DecodeSequence(n, p.decodeCallerRules) },
	"oauth":         (*serverParser).decodeOAuth,
	"files":         func(p *serverParser, n *yaml.Node) error { return yamlmap.DecodeBool(n, &p.Files) },
	"scripts":       func(p *serverParser, n *yaml.Node) error { return yamlmap.DecodeBool(n, &p.Scripts) },
	"commands":      func(p *serverParser, n *yaml.Node) error { return yamlmap.DecodeBool(n, &p.enablesCommands) },
	"packages":      func(p *serverParser, n *yaml.Node) error { return yamlmap.DecodeBool(n, &p.Packages) },
	"log-searches":  func(p *serverParser, n *yaml.Node) error { return yamlmap.DecodeBool(n, &p.logsSearches) },
	"embeddings":    func(p *serverParser, n *yaml.Node) error { return p.embeddings.Decode(n, IsLoopback) },
	"rate":          func(p *serverParser, n *yaml.Node) error { return decodePositiveInt(n, &p.RequestsPerSecond) },
	"concurrency":   func(p *serverParser, n *yaml.Node) error { return decodePositiveInt(n, &p.Concurrency) },
	"bundled":       (*serverParser).decodeBundled,
	"workspace-ttl": (*serverParser).decodeWorkspaceTTL,
	"workspace-mib": func(p *serverParser, n *yaml.Node) error { return decodePositiveInt(n, &p.WorkspaceMiB) },
}

var oauthKeys = yamlmap.Handlers[*OAuth]{
	"issuer":          func(o *OAuth, n *yaml.Node) error { return decodeURL(n, &o.Issuer) },
	"jwks-url":        func(o *OAuth, n *yaml.Node) error { return decodeURL(n, &o.JWKSURL) },
	"audience":        func(o *OAuth, n *yaml.Node) error { return yamlmap.DecodeScalar(n, &o.Audience, "one value") },
	"groups-claim":    func(o *OAuth, n *yaml.Node) error { return yamlmap.DecodeScalar(n, &o.GroupsClaim, "one name") },
	"allow-id-tokens": func(o *OAuth, n *yaml.Node) error { return yamlmap.DecodeBool(n, &o.AllowsIDTokens) },
	"app-roles": func(o *OAuth, n *yaml.Node) error {
		err := yamlmap.DecodeStrings(n, &o.AppRoles)
		if len(o.AppRoles) == 0 { // Entra ID gives a token without roles to every application of the tenant.
			return cmp.Or(err, errors.New("must name at least one role"))
		}
		return err
	},
	"scopes": func(o *OAuth, n *yaml.Node) error {
		err := yamlmap.DecodeStrings(n, &o.Scopes)
		o.Scopes = strings.Fields(strings.Join(o.Scopes, " "))
		return err
	},
}

// readServerFile reads the server.yaml at path. It returns the default settings if path is empty.
func readServerFile(path string, env *environ.Env, in *watch.Inputs) (*Server, error) {
	p := &serverParser{
		RequestsPerSecond: 50, Concurrency: 32, WorkspaceMiB: 256,
		path: path, env: env, in: in, tokenReferences: map[string]int{},
	}
	if path == "" {
		return &p.Server, nil
	}
	p.secretPaths = []string{path}
	data, err := in.ReadText(path)
	if err == nil {
		err = p.parseContent(data)
	}
	if err != nil {
		return nil, text.NewFileError(path, err)
	}
	return &p.Server, nil
}

// parseContent decodes data into p.Server, and checks the constraints between keys.
func (p *serverParser) parseContent(data []byte) error {
	lines := map[string]int{}
	if err := yamlmap.DecodeDocuments(data, p, serverKeys, lines); err != nil {
		return err
	}
	// A file without keys may be an incomplete save, so it must not reset the settings to their defaults.
	if len(lines) == 0 {
		return text.WithFix(errors.New("the file is missing or empty"), `write at least "version: 1"`)
	}
	for name, line := range p.tokenReferences {
		if len(p.Tokens) > 0 && !slices.ContainsFunc(p.Tokens, func(token NamedToken) bool { return token.Name == name }) {
			return &text.LineError{Line: line, Cause: "no token has the name " + text.Quote(name)}
		}
	}
	p.Scripts = p.Scripts || p.Packages || p.enablesCommands != nil && *p.enablesCommands
	p.Files = p.Files || p.Scripts
	if p.OAuth == nil {
		return nil
	}
	if p.URL == "" {
		return &text.LineError{Line: lines["oauth"], Cause: "oauth needs url, the URL at which clients reach the server"}
	}
	p.OAuth.Audience = cmp.Or(p.OAuth.Audience, p.URL)
	return nil
}

func decodePositiveInt(n *yaml.Node, target *int) error {
	if err := yamlmap.DecodeScalar(n, target, "an integer"); err != nil {
		return err
	}
	return checkRange(*target, 1, 1<<30)
}

// decodeURL decodes n into target. It accepts an https URL, or an http URL of a loopback host.
func decodeURL(n *yaml.Node, target *string) error {
	parsed, err := url.Parse(n.Value)
	if err != nil || parsed.Host == "" || parsed.User != nil || strings.ContainsAny(n.Value, `#?"\ `) ||
		parsed.Scheme != "https" && (parsed.Scheme != "http" || !IsLoopback(parsed.Hostname())) {
		return errors.New("must start with https://, or with http:// for a loopback host, and must have no password, ? or #")
	}
	*target = n.Value
	return nil
}

// decodeToken appends the token that the mapping n defines to p.Tokens.
func (p *serverParser) decodeToken(n *yaml.Node) error {
	var token NamedToken
	var isDelegate bool
	lines := map[string]int{}
	err := yamlmap.DecodeNested(n, &token, yamlmap.Handlers[*NamedToken]{
		"name":     func(t *NamedToken, n *yaml.Node) error { return yamlmap.DecodeScalar(n, &t.Name, "a name") },
		"groups":   func(t *NamedToken, n *yaml.Node) error { return yamlmap.DecodeStrings(n, &t.Groups) },
		"env":      func(t *NamedToken, n *yaml.Node) error { return t.hashSecret(p.env.Get(n.Value)) },
		"file":     p.readTokenFile,
		"sha256":   (*NamedToken).decodeHash,
		"limits":   (*NamedToken).decodeLimits,
		"delegate": func(_ *NamedToken, n *yaml.Node) error { return yamlmap.DecodeBool(n, &isDelegate) },
	}, lines)
	err = cmp.Or(err, token.applyDelegateKey(isDelegate))
	for _, optionalKey := range []string{"groups", "delegate", "limits"} {
		delete(lines, optionalKey)
	}
	switch {
	case err != nil:
		return err
	case token.Name == "" || len(lines) != 2:
		return errors.New("must each have a name, and exactly one of env, file and sha256")
	case slices.ContainsFunc(p.Tokens, func(other NamedToken) bool { return other.Name == token.Name || other.Hash == token.Hash }):
		return errors.New("has the name or the token of " + text.Quote(token.Name) + " twice")
	}
	p.Tokens = append(p.Tokens, token)
	return nil
}

// readTokenFile sets token.Hash from the file whose path is n.Value. A relative path is resolved against the directory of server.yaml.
func (p *serverParser) readTokenFile(token *NamedToken, n *yaml.Node) error {
	if err := yamlmap.CheckPathSize(n.Value); err != nil {
		return err
	}
	path := resolvePath(n.Value, filepath.Dir(p.path), "")
	p.secretPaths = append(p.secretPaths, path)
	data, err := p.in.ReadText(path)
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	return token.hashSecret(string(data))
}

// hashSecret sets t.Hash to the hash of secret, without surrounding whitespace.
func (t *NamedToken) hashSecret(secret string) error {
	secret = strings.TrimSpace(secret)
	if len(secret) < minTokenLength {
		return fmt.Errorf("must contain a token of at least %d characters", minTokenLength)
	}
	t.Hash = sha256.Sum256([]byte(secret))
	return nil
}

// decodeHash sets t.Hash from the hexadecimal digits in n. It rejects the hash of the empty token.
func (t *NamedToken) decodeHash(n *yaml.Node) error {
	hash, err := hex.DecodeString(n.Value)
	copy(t.Hash[:], hash)
	if err != nil || len(hash) != len(t.Hash) || t.Hash == sha256.Sum256(nil) {
		return errors.New("must be the 64 hexadecimal digits of a token's hash")
	}
	return nil
}

func (p *serverParser) decodeOAuth(n *yaml.Node) error {
	p.OAuth = &OAuth{GroupsClaim: "groups"}
	err := yamlmap.DecodeNested(n, p.OAuth, oauthKeys, map[string]int{})
	if err == nil && p.OAuth.Issuer == "" {
		return errors.New("needs an issuer")
	}
	return err
}

// decodeCallerRules appends the rules that the mapping n defines to p.Rules.
func (p *serverParser) decodeCallerRules(n *yaml.Node) error {
	var rules CallerRules
	handlers := maps.Clone(ruleKeys)
	handlers["for"] = func(_ *configFile, n *yaml.Node) error { return p.decodeCallerNames(n, &rules.For) }
	handlers["except"] = func(_ *configFile, n *yaml.Node) error { return p.decodeCallerNames(n, &rules.Except) }
	// The location of a rule is sent to callers, so it contains only the base name of the file.
	f := &configFile{path: filepath.Base(p.path), lines: map[string]int{}}
	if err := yamlmap.DecodeNested(n, f, handlers, f.lines); err != nil {
		return err
	}
	if f.commands != nil {
		return text.WithFix(errors.New("must contain only skill names"), "move Bash(...) rules to config.yaml")
	}
	f.applyDefaultAccess()
	rules.Layer = f.layer
	p.Rules = append(p.Rules, rules)
	return nil
}

// decodeCallerNames decodes the list of caller names n into target, and records the token names in p.tokenReferences.
func (p *serverParser) decodeCallerNames(n *yaml.Node, target *[]string) error {
	err := yamlmap.DecodeStrings(n, target)
	for _, name := range *target {
		kind, id, _ := strings.Cut(name, ":")
		if !slices.Contains([]string{TokenKind, UserKind, GroupKind}, kind+":") || id == "" || id[0] == ' ' {
			return errors.New("must contain token:NAME, group:NAME or user:SUBJECT, not " + text.Quote(name))
		}
		if kind+":" == TokenKind {
			p.tokenReferences[id] = n.Line
		}
	}
	return err
}
