package review

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"skillmcp/internal/text"
)

var (
	relayHostRule     = rule{Host, 75, "names %s, a service for anonymous uploads, tunnels or short links"}
	addressRule       = rule{Host, 72, "names the IP address %s"}
	lookalikeHostRule = rule{Host, 72, "names the host %s, which can look like another name"}
	scriptHostRule    = rule{Host, 30, "names the host %s"}
	hostRule          = rule{Host, 20, "names the host %s"}
	commonHostRule    = rule{Host, routineScore, "names the host %s"}
)

// These lists of domains include their subdomains. They affect only the order and the level of facts.
const (
	// relayDomains hide who receives or provides the data.
	relayDomains = ` pastebin.com paste.ee rentry.co rentry.org glot.io hastebin.com dpaste.org dpaste.com termbin.com 0x0.st transfer.sh file.io
		catbox.moe gofile.io webhook.site requestbin.com requestbin.net requestcatcher.com pipedream.net beeceptor.com ngrok.io ngrok.app
		ngrok-free.app ngrok-free.dev trycloudflare.com serveo.net loca.lt oast.fun oast.pro oast.live oastify.com burpcollaborator.net interact.sh
		dnslog.cn bit.ly tinyurl.com is.gd cutt.ly onion `
	// vendorDomains publish only their owners' programs.
	vendorDomains = ` python.org nodejs.org go.dev golang.org rust-lang.org rustup.rs astral.sh bun.sh bun.com deno.land deno.com brew.sh docker.com
		microsoft.com visualstudio.com aka.ms apple.com mozilla.org git-scm.com cli.github.com kubernetes.io k8s.io helm.sh hashicorp.com ffmpeg.org
		libreoffice.org pandoc.org anaconda.com ollama.com ollama.ai anthropic.com claude.com openai.com cloud.google.com dl.google.com
		developer.android.com aws.amazon.com oracle.com jetbrains.com postgresql.org apache.org nvidia.com `
	// referenceDomains are named by many skills, as links or as XML namespaces.
	referenceDomains = ` w3.org wikipedia.org json-schema.org schema.org openxmlformats.org purl.org shields.io arxiv.org doi.org ietf.org owasp.org
		npmjs.com pypi.org stackoverflow.com docs.github.com opensource.org gnu.org creativecommons.org 1.1.1.1 1.0.0.1 8.8.8.8 8.8.4.4 `
)

// isInDomains reports whether host or one of its parent domains is in the whitespace-separated list domains.
func isInDomains(host, domains string) bool {
	for ; host != ""; _, host, _ = strings.Cut(host, ".") {
		if strings.Contains(domains, " "+host+" ") || strings.Contains(domains, "\t"+host+" ") || strings.Contains(domains, " "+host+"\n") {
			return true
		}
	}
	return false
}

func isVendorHost(host string) bool { return isInDomains(host, vendorDomains) }

func isPlaceholderHost(host string) bool {
	return slices.Contains([]string{"example.com", "www.example.com", "api.example.com", "app.example.com"}, host)
}

func isCommonHost(host string) bool {
	return isPlaceholderHost(host) || isVendorHost(host) || isInDomains(host, referenceDomains)
}

// urlMatch is a URL in a file. host is empty if the URL has a variable host or refers to the local machine.
type urlMatch struct {
	span
	host string
}

// maxURLLength bounds the number of bytes that are read after "://".
const maxURLLength = 500

// findURL returns the first URL that starts within bounds.
func (s *scanner) findURL(bounds span) (url urlMatch, isFound bool) {
	index := strings.Index(s.lower[bounds.start:bounds.end], "://")
	if index < 0 {
		return url, false
	}
	url.start = bounds.start + index
	authorityStart := url.start + len("://")
	for url.start > bounds.start && isLowerLetter(s.lower[url.start-1]) {
		url.start--
	}
	rest := s.lower[authorityStart:min(len(s.lower), authorityStart+maxURLLength)]
	isEnd := func(r rune) bool { return r <= ' ' || r >= 0x2000 || strings.ContainsRune("\"'`<>)|;\\", r) }
	if end := strings.IndexFunc(rest, isEnd); end >= 0 {
		rest = rest[:end]
	}
	rest = strings.TrimRight(rest, ".,*")
	url.end = authorityStart + len(rest)
	url.host = parseHost(rest)
	return url, true
}

// parseHost returns the host of a URL without its scheme, or "" if that is not a literal name or address of another machine.
func parseHost(url string) string {
	if end := strings.IndexAny(url, "/?#"); end >= 0 {
		url = url[:end]
	}
	host := url[strings.LastIndexByte(url, '@')+1:]
	if literal, isIPv6 := strings.CutPrefix(host, "["); isIPv6 {
		host, _, _ = strings.Cut(literal, "]")
	} else {
		host = host[strings.LastIndexByte(host, '}')+1:] // a variable can precede the domain
		isEnd := func(r rune) bool {
			return r != '.' && r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
		}
		if end := strings.IndexFunc(host, isEnd); end >= 0 {
			host = host[:end]
		}
		host = strings.Trim(host, ".-")
	}
	if address, err := netip.ParseAddr(host); err == nil {
		if address.IsLoopback() || address.IsUnspecified() {
			return ""
		}
	} else if !strings.Contains(host, ".") || strings.Contains(host, ":") {
		return ""
	}
	return host
}

var getBareHostPattern = text.NewLazyRegexp(`^(?:curl|wget|iwr|irm)(?: +-\S+)* +["']?([a-z0-9][\w-]*(?:\.[\w-]+)+)`)

// findCommandHost returns the host of the first URL in command, or the host that the command names without a scheme.
func (s *scanner) findCommandHost(command span) string {
	if url, isFound := s.findURL(command); isFound {
		return url.host
	}
	if match := getBareHostPattern().FindStringSubmatch(s.lower[command.start:command.end]); match != nil {
		return parseHost(match[1])
	}
	return ""
}

// scanHosts records the hosts of all URLs.
func (s *scanner) scanHosts() {
	for offset := 0; ; {
		url, isFound := s.findURL(span{offset, len(s.lower)})
		if !isFound {
			return
		}
		offset = url.start + strings.Index(s.lower[url.start:], "://") + len("://") // a query can contain another URL
		if url.host != "" {
			s.addSubjectFact(s.selectHostRule(url.host), url.span, url.host)
		}
	}
}

func (s *scanner) selectHostRule(host string) rule {
	address, err := netip.ParseAddr(host)
	switch {
	case isCommonHost(host):
		return commonHostRule
	case err == nil && !address.IsPrivate(): // this includes the link-local addresses that provide a cloud's credentials
		return addressRule
	case isInDomains(host, relayDomains):
		return relayHostRule
	case strings.Contains(host, "xn--") || utf8.RuneCountInString(host) < len(host):
		return lookalikeHostRule
	}
	return selectValue(s.isProse, hostRule, scriptHostRule)
}
