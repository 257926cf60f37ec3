package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"skillmcp/internal/config/yamlmap"
	"skillmcp/internal/hostpattern"
	"skillmcp/internal/policy"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
)

// BundledSource is the [Grant.Source] of the skills that are embedded in the binary.
const BundledSource = "bundled"

// Grant relaxes the sandbox for skills of one source. A skill with the same name from another source does not inherit it.
type Grant struct {
	Skills  []policy.Pattern // nil if the grant is for all commands
	Source  string           // BundledSource, a path that contains the skill, or the identity of an added source
	Network bool
	Hosts   []hostpattern.Pattern
	Env     []string // NAME to pass the server's value, or NAME=value
	// Secrets has the form of Env. A run gets a placeholder for each, and the proxy sends the value only to Hosts.
	Secrets []string
	Read    []string
	Write   []string
	// Commands extends the grant to the code that the model writes.
	Commands bool
}

// CertificateVariables lists the environment variables that name files of certificates which the proxy trusts.
var CertificateVariables = []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}

// NetworkVariables lists the environment variables that configure the proxy's own connections. Their values may contain a password.
var NetworkVariables = append([]string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy", "SSL_CERT_DIR"},
	CertificateVariables...)

var getEnvItemPattern = text.NewLazyRegexp(`^[A-Za-z_][A-Za-z0-9_]*(=[^\x00]*)?$`)

var grantKeys = yamlmap.Handlers[*Grant]{
	"skill": func(g *Grant, n *yaml.Node) error { return decodePatterns(n, &g.Skills) },
	"source": func(g *Grant, n *yaml.Node) error {
		return cmp.Or(yamlmap.CheckPathSize(n.Value), yamlmap.DecodeScalar(n, &g.Source, "one path or URL, or "+BundledSource))
	},
	"network":  func(g *Grant, n *yaml.Node) error { return yamlmap.DecodeBool(n, &g.Network) },
	"read":     func(g *Grant, n *yaml.Node) error { return yamlmap.DecodePaths(n, &g.Read) },
	"write":    func(g *Grant, n *yaml.Node) error { return yamlmap.DecodePaths(n, &g.Write) },
	"env":      func(g *Grant, n *yaml.Node) error { return decodeVariables(n, &g.Env) },
	"secrets":  func(g *Grant, n *yaml.Node) error { return decodeVariables(n, &g.Secrets) },
	"commands": func(g *Grant, n *yaml.Node) error { return yamlmap.DecodeBool(n, &g.Commands) },
	"hosts": func(g *Grant, n *yaml.Node) (err error) {
		g.Hosts, err = yamlmap.DecodeHosts(n)
		return err
	},
}

// decodeVariables decodes n, a list of NAME and NAME=value items, into target.
func decodeVariables(n *yaml.Node, target *[]string) error {
	err := yamlmap.DecodeStrings(n, target)
	for _, item := range *target {
		// The message omits item, because it may contain a secret.
		if !getEnvItemPattern().MatchString(item) {
			return errors.New("must contain only NAME or NAME=value items")
		}
	}
	return err
}

// decodeGrants appends the grants in n, which is one mapping or a list of mappings, to f.grants.
func (f *configFile) decodeGrants(n *yaml.Node) error {
	for _, item := range yamlmap.ListItems(n) {
		var grant Grant
		if err := yamlmap.DecodeNested(item, &grant, grantKeys, map[string]int{}); err != nil {
			return err
		}
		if grant.Skills == nil && hasKey(item, "skill") { // An unfinished entry must not apply to all commands.
			return text.NewLineError(item.Line, errors.New("must name at least one skill after skill"))
		}
		if err := grant.normalizeValues(filepath.Dir(f.path), f.home, f.resolveSymlinks); err != nil {
			return text.NewLineError(item.Line, err)
		}
		f.grants = append(f.grants, grant)
	}
	return nil
}

// hasKey reports whether mapping contains key, with or without a value.
func hasKey(mapping *yaml.Node, key string) bool {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return true
		}
	}
	return false
}

// normalizeValues validates g, and resolves its paths against baseDir. Error messages start with a verb, because the key name
// "grants" is prepended to them.
func (g *Grant) normalizeValues(baseDir, home string, resolveSymlinks func(string) string) error {
	isForAllCommands := g.Commands && g.Skills == nil && g.Source == ""
	switch {
	case len(g.Secrets) > 0 && len(g.Hosts) == 0:
		return errors.New("must each have hosts if they have secrets, because a secret is sent only to the hosts of its own grant")
	case isForAllCommands:
	case g.Skills == nil || g.Source == "":
		return errors.New("must each have a skill and its source: " + BundledSource +
			", a directory that contains the skill, or the URL that the skill was added from")
	case lockfile.IsRemote(g.Source):
		g.Source = lockfile.Source{From: g.Source}.GetIdentity()
	case g.Source != BundledSource:
		g.Source = resolveSymlinks(resolvePath(g.Source, baseDir, home))
	}
	for _, paths := range [][]string{g.Read, g.Write} {
		for i, path := range paths {
			if strings.TrimSpace(path) == "" {
				return errors.New("must not contain an empty path")
			}
			paths[i] = resolveSymlinks(resolvePath(path, baseDir, home))
		}
	}
	for _, path := range g.Write {
		if safefs.IsHomeOrAncestor(path, home) {
			return fmt.Errorf("must not allow writing to %s, which includes the entire home directory", path)
		}
	}
	return nil
}
