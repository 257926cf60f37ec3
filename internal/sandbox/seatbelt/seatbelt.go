// Package seatbelt generates the profile for the sandbox of macOS. Start at [Profile.BuildArgs].
// It builds on every system, so that the golden files in testdata are checked everywhere.
package seatbelt

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"skillmcp/internal/safefs"
)

// ProgramPath is the path of the program that applies a profile.
const ProgramPath = "/usr/bin/sandbox-exec"

//go:embed base.sb
var baseRules string

const (
	// clientRules allows what an HTTP client requires before it connects: the network settings, and the certificate
	// check of the system's curl.
	clientRules = `(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.TrustEvaluationAgent"))
`
	// trustRules allows the certificate validation of the Security framework. Its services download from the URLs in a certificate.
	trustRules = `(allow mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.ocspd")
  (global-name "com.apple.trustd") (global-name "com.apple.trustd.agent"))
`
	// networkRules allows IP traffic and DNS lookups. It allows no Unix socket except the resolver's.
	networkRules = `(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.dnssd.service")
  (global-name "com.apple.networkd"))
(allow file-read* (literal "/private/etc/hosts") (literal "/private/var/run/resolv.conf"))
`
)

// Profile specifies what a command can access in addition to the system's files. All paths are absolute and resolved.
type Profile struct {
	ReadPaths, WritePaths []string
	// HiddenPaths and ReadOnlyPaths are exceptions to ReadPaths and WritePaths.
	// An element of ReadPaths or WritePaths remains accessible inside a hidden directory.
	HiddenPaths, ReadOnlyPaths []string
	// PinnedPaths lists the paths that must not be renamed or deleted, in addition to WritePaths.
	PinnedPaths []string
	// SocketDirs lists the directories in which the command can bind and connect to Unix sockets.
	SocketDirs []string
	Network    bool
	// ProxyPort, if not 0, is a port of localhost to which the command can connect.
	ProxyPort int
	// AllowsTrustService adds trustRules, which Network implies.
	AllowsTrustService bool
}

// builder accumulates the text of a profile. Paths are passed as parameters, so that a path is never parsed as part of that text.
type builder struct {
	strings.Builder
	parameterArgs []string
}

// addRules adds one rule for each of paths. The verb %s in format is replaced with a reference to the path.
func (b *builder) addRules(format string, paths ...string) {
	for _, path := range paths {
		name := fmt.Sprint("P", len(b.parameterArgs)/2)
		b.parameterArgs = append(b.parameterArgs, "-D", name+"="+path)
		fmt.Fprintf(b, format+"\n", `(param "`+name+`")`)
	}
}

// BuildArgs returns the argv prefix that runs a command under p.
//
// Among the rules for one operation, the last match applies. A rule for a wildcard such as file-read* applies only if
// no rule for the specific operation matches, regardless of their order.
func (p Profile) BuildArgs() []string {
	var b builder
	b.WriteString(baseRules)
	p.addNetworkRules(&b)
	b.addRules("(allow file-read* (subpath %s))", p.ReadPaths...)
	b.addRules("(allow file-read* file-write* (subpath %s))", p.WritePaths...)
	p.addHidingRules(&b)
	b.addRules("(deny file-write* (subpath %s))", p.ReadOnlyPaths...)
	b.addRules("(deny file-write-unlink (literal %s))", slices.Concat(p.PinnedPaths, p.WritePaths)...)
	return slices.Concat([]string{ProgramPath, "-p", b.String()}, b.parameterArgs, []string{"--"})
}

func (p Profile) addNetworkRules(b *builder) {
	if p.Network || p.ProxyPort != 0 {
		b.WriteString(clientRules)
	}
	if p.Network || p.AllowsTrustService {
		b.WriteString(trustRules)
	}
	if p.Network {
		b.WriteString(networkRules)
	}
	if p.ProxyPort != 0 {
		fmt.Fprintf(b, "(allow network-outbound (remote ip \"localhost:%d\"))\n", p.ProxyPort)
	}
	b.addRules("(allow network-bind network-inbound (local unix-socket (subpath %s)))", p.SocketDirs...)
	b.addRules("(allow network-outbound (remote unix-socket (subpath %s)))", p.SocketDirs...)
}

// addHidingRules denies p.HiddenPaths, and allows the readable and writable paths inside them.
// A directory sorts before its descendants, so the rule for the innermost path applies.
func (p Profile) addHidingRules(b *builder) {
	isHidden := map[string]bool{}
	for _, path := range p.HiddenPaths {
		isHidden[path] = true
	}
	paths := slices.Concat(p.HiddenPaths, p.ReadPaths, p.WritePaths)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		switch {
		case isHidden[path]:
			b.addRules("(deny file-read-data file-read-xattr file-write* (subpath %s))", path)
		case !safefs.IsWithinAnyDir(p.HiddenPaths, path):
		case slices.Contains(p.WritePaths, path):
			b.addRules("(allow file-read-data file-read-xattr file-write* (subpath %s))", path)
		default:
			b.addRules("(allow file-read-data file-read-xattr (subpath %s))", path)
		}
	}
}
