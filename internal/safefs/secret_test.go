package safefs

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

func TestSecretPathIsDetectedByName(t *testing.T) {
	for expected, names := range map[bool][]string{
		true: {
			".env", ".ENV.local", ".env~", "#.env#", ".env.bak.1", "prod.env",
			"id_rsa", "id_ed25519_work", "server.key.orig", "a/.git/config",
			"credentials (1).json", "credentials(2).json", "credentials（1）.json",
			"credentials - Copy.json", "credentials - Copy (2).json",
			"secrets copy.yaml", "secrets copy 2.yaml", "secrets 2.yaml", "secrets のコピー.yaml",
			"secrets のコヒ\u309aー.yaml", "secrets - コピー.yml",
			"Copy of credentials.json", "credentials_old.json", "credentials.bak.json",
			"credentials.json.20261001", "credentials.json.bak-2026-10-01",
			"credentials (conflicted copy 2026-10-01).json", ".secrets.yaml.swp", ".npmrc.swp",
			"terraform.tfstate.backup", "terraform.tfstate.1700000000.backup",
			".ssh copy/config", ".aws.bak/config", ".git.old/config", ".docker/config (1).json",
			".config/gh/hosts.yml", ".config/gh.bak/hosts.yml",
			"credentials2.json", "Copy (2) of credentials.json", "credentials.json.bak.txt",
			"credentials_LOCAL_1234.json", ".secrets.yaml.swo", ".id_rsa.swp",
			"secrets.yaml.~1~", "secrets.yaml.rej", "server.key.2026-01-01T10:00:00", ".secrets.yaml.un~",
			"credentials.sync-conflict-20261001-120000-ABC.json", "credentials - копия.json",
			"cacert.pem", "node_modules/pkg/client.pem", "node_modules/pkg/.env", ".svn/pristine/a",
		},
		false: {
			".env.example", "id_rsa.pub", "id_rsa (1).pub", ".env/bin/python", "keys.key/notes.txt",
			".gitignore", ".github/workflows/a.yml", ".gitkeep",
			"credentials.md", "credentials.json.example", "secrets.py", "my-secrets-guide.json",
			"config.json", "gh/hosts.yml", "report (1).pdf", "monkey",
			"site-packages/certifi/cacert.pem", "env.js", "env.txt", "key.txt", "a.keybase", "git/config", "credentials.txt",
			"secrets-manager.yaml", "SKILL.md", "2026", "(1)", "copy", "~", "key.old", "",
		},
	} {
		for _, name := range names {
			if actual := IsSecretPath(filepath.FromSlash("/project/" + name)); actual != expected {
				t.Errorf("IsSecretPath(%q) = %t, expected %t", name, actual, expected)
			}
		}
	}
}

func TestSecretPathIncludesCopies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	stemMarkers := []string{" (1)", " copy", " - Copy", " 2", "のコピー", "_old", "-2026-10-01"}
	endMarkers := []string{"~", ".bak", ".orig", ".1", " (3)"}
	for range 2000 {
		name := secretNames[random.IntN(len(secretNames))]
		for range random.IntN(3) {
			extension := filepath.Ext(name[1:])
			name = strings.TrimSuffix(name, extension) + stemMarkers[random.IntN(len(stemMarkers))] + extension
		}
		for range random.IntN(3) {
			name += endMarkers[random.IntN(len(endMarkers))]
		}
		if !IsSecretPath(name) {
			t.Fatalf("%q is not secret", name)
		}
	}
}

func FuzzRemoveCopyMarker(f *testing.F) {
	f.Add("credentials - copy (2).json.bak~")
	f.Add(".secrets.yaml.swp")
	f.Fuzz(func(t *testing.T, name string) {
		if shorter := removeCopyMarker(name); name != "" && len(shorter) >= len(name) {
			t.Errorf("removeCopyMarker(%q) = %q, so IsSecretEntry would not terminate", name, shorter)
		}
	})
}

func TestKeyFileIsSecretUnlessPresentation(t *testing.T) {
	formatZipHeader := func(firstName string) string {
		return "PK\x03\x04" + strings.Repeat("\x00", 22) + string([]byte{byte(len(firstName)), 0, 0, 0}) + firstName
	}
	path := filepath.Join(t.TempDir(), "talk.key")
	for content, expected := range map[string]bool{
		formatZipHeader("Index/Document.iwa"): false,
		formatZipHeader(".env"):               true,
		formatZipHeader("server.key"):         true,
		formatZipHeader("a") + "PRIVATE KEY":  true,
		"text":                                true,
	} {
		writeTestFile(t, path, content)
		if actual := IsSecretPath(path); actual != expected {
			t.Errorf("IsSecretPath = %t for the content %q", actual, content)
		}
	}
}
