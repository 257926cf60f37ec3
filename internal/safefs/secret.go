package safefs

import (
	"path/filepath"
	"slices"
	"strings"
)

// Names are compared in lowercase, because file names are case-insensitive on macOS and Windows.
var (
	// secretNames contains the names that are secret at any depth. The contents of a directory with such a name are also secret.
	secretNames = []string{
		".git", ".hg", ".svn", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store",
		".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".dev.vars",
		".git-credentials", ".vault-token", ".claude.json", ".credentials.json", "credentials.json",
		"secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "service-account.json",
	}
	// secretChildren maps a directory name to the names that are secret only directly inside that directory.
	secretChildren = map[string][]string{
		".config": {"gcloud", "gh"}, ".docker": {"config.json"}, ".codex": {"auth.json"},
		".gemini": {"oauth_creds.json"}, ".cargo": {"credentials.toml"}, ".gem": {"credentials"},
		"library": {"keychains"}, "skillmcp": {"token", "index-cache", "git-cache", "embeddings"},
	}
	secretExtensions = []string{".env", ".pem", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate"}
	// secretPrefixes match variants such as .env.local and id_rsa_work.
	secretPrefixes = []string{".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	// publicExtensions identify the variants that are intended for sharing.
	publicExtensions = []string{".example", ".sample", ".template", ".dist", ".pub"}

	// caBundleNames contains the file names of the public CA certificate bundles that packages require for TLS.
	caBundleNames = []string{
		"cacert.pem", "cacerts.pem", "roots.pem", "ca-bundle.pem", "ca-certificates.pem", "cabundle.pem", "global-bundle.pem",
	}
	dependencyDirs = []string{"node_modules", "site-packages", "dist-packages"}
)

// IsSecretPath reports whether path is a well-known secret file, or is inside a directory of secrets.
func IsSecretPath(path string) bool { return hasSecretName(path) || IsPrivateKeyFile(path) }

// hasSecretName reports whether any element of path has a secret name.
func hasSecretName(path string) bool {
	for isDir := false; path != ""; isDir = true {
		if IsSecretEntry(path, isDir) {
			return true
		}
		path, _ = splitLastName(path)
	}
	return false
}

// IsSecretEntry reports whether the last element of path names a secret or a copy of one. It is intended for directory traversals,
// which have already checked the ancestors. A directory named .env is not secret, because it is a Python virtual environment. For a
// *.key file the name is not sufficient: see [IsPrivateKeyFile].
func IsSecretEntry(path string, isDir bool) bool {
	parent, name := splitLastName(path)
	if name == "SKILL.md" { // fast path: this name is checked for every skill
		return false
	}
	_, parentName := splitLastName(parent)
	children := secretChildren[strings.ToLower(parentName)]
	name = strings.ToLower(name)
	if children == nil && !strings.ContainsAny(name, "._") { // All other secret names contain "." or "_".
		return false
	}
	if slices.Contains(caBundleNames, name) && IsInDependencyDir(parent) {
		return false
	}
	for name := range IterateOriginalNames(name) {
		if slices.Contains(secretNames, name) || slices.Contains(children, name) || !isDir && isSecretFileName(name) {
			return true
		}
	}
	return false
}

// IsInDependencyDir reports whether path is or is inside a directory of installed packages.
func IsInDependencyDir(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool {
		return slices.Contains(dependencyDirs, name)
	})
}

func splitLastName(path string) (parent, name string) {
	index := strings.LastIndexByte(path, filepath.Separator)
	if filepath.Separator != '/' {
		index = max(index, strings.LastIndexByte(path, '/'))
	}
	return path[:max(index, 0)], path[index+1:]
}

func isSecretFileName(name string) bool {
	extension := filepath.Ext(name)
	if slices.Contains(publicExtensions, extension) {
		return false
	}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.Contains(secretExtensions, extension) || slices.ContainsFunc(secretPrefixes, hasPrefix)
}
