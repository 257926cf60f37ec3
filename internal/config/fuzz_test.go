package config_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/environ"
	"skillmcp/internal/platformtest"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/text"
	"skillmcp/internal/watch"
)

// Each template is a valid file that sets every key. In it, «value» marks a value that a test may replace.
const (
	configTemplate = `version: «1»
skills: &anchor «[«skills»]»
lock: «[«skillmcp.lock»]»
exclude: «[«codex», «./old»]»
allow-read: «[«~»]»
allow-write: «[«~/out/code»]»
workspace: «~/out»
bare: «false»
sandbox: «true»
shell: «true»
commands: «true»
packages: «true»
usage-log: «false»
log-searches: «true»
embeddings: «{url: «"https://example.com/v1"», model: «small», key-env: «KEY»}»
deny: «[«deploy», «"Bash(git push *)"»]»
ask: «[«mail:*»]»
allow: «[«"*"»]»
default: «allow»
pin: «[«review»]»
index-budget: «4000»
list-limit: «10»
tool-limit: «10»
script-timeout: «10»
script-memory: «100»
state-size: «100»
grants: «
  - «skill: «review»
    source: «bundled»
    network: «true»
    env: «[«A=b»]»
    hosts: «[«"*.example.com:8443"»]»
    secrets: «[«TOKEN»]»
    commands: «true»
    read: «[«~/data»]»
    write: «[«~/out/data»]»»»
`
	serverTemplate = `version: &anchor «1»
url: «https://example.com/mcp»
files: «true»
scripts: «true»
commands: «true»
packages: «true»
log-searches: «true»
embeddings: «{url: «"https://example.com/v1"», model: «small», key-env: «KEY»}»
rate: «5»
concurrency: «5»
workspace-mib: «5»
workspace-ttl: «30d»
bundled: «[«default»]»
tokens: «
  - «name: «a»
    groups: «[«staff»]»
    env: «FUZZ_TOKEN»»
  - name: b
    file: «token»
    delegate: «true»
    limits: «{rate: «5», concurrency: «5», streams: «5», workspaces: «5», slots-percent: «50»}»
  - name: c
    sha256: «1111111111111111111111111111111111111111111111111111111111111111»»
oauth: «
  issuer: «https://example.com»
  jwks-url: «https://example.com/keys»
  audience: «skills»
  groups-claim: «groups»
  app-roles: «[«use»]»
  allow-id-tokens: «true»
  scopes: «[«read»]»»
rules: «
  - «for: «[«token:a»]»
    except: «[«group:staff»]»
    deny: «[«deploy»]»
    ask: «[«mail»]»
    allow: «[«review»]»
    default: «deny»»»
`
	trustTemplate = `«{"version": «1», "project": «"PROJECT"»}»`
	lockTemplate  = `«{"version": «1», "sources": «[«{"name": «"kit"», "kind": «"git"», "from": «"https://example.com/kit"»,
"ref": «"main"», "path": «"skills"», "skills": «[«"review"»]», "commit": «"1111111111111111111111111111111111111111"»,
"hash": «"sha256:1111111111111111111111111111111111111111111111111111111111111111"»}»,
{"name": "local", "kind": «"folder"», "from": «"./vendor"», "hash": "sha256:2222222222222222222222222222222222222222222222222222222222222222"}]»}»`
)

// basicEdgeValues contains values that are empty, null, out of range, negative, of the wrong type or aliases, or that contain NUL.
var basicEdgeValues = strings.Fields(`"" null "null" 99999999999999999999 -1 [] {"a":[]} *anchor "a\u0000b"`)

// edgeValues contains basicEdgeValues and their variants, YAML tags, and values that are special syntax in a rule or a path.
var edgeValues = append(slices.Concat(basicEdgeValues, strings.Fields(`'' "~" ~ {} [""] [null] [[]] [{}] true "true" 0 1.5 1e999 .nan "-" "*" ":"
	2147483648 [*anchor] *missing ["\u0000"] "\ud800" "\n" "." "~x" "Bash(" "Bash()" "Skill()" "token:" "https://" "a:b" | >`)),
	"", `" "`, "!!null [a]", "!!null {a: b}", "!!null x", "!!bool ''", "!!binary AAAA", "!x y", "&loop [*loop]", "{<<: *anchor}", "{[a]: b}",
	`"`+strings.Repeat("a/", 20_000)+`"`, strings.Repeat("[", 200)+strings.Repeat("]", 200))

// fillTemplate returns template with the value at each index i replaced by replacements[i], if present.
// valueCount is the number of values in template.
func fillTemplate(template string, replacements map[int]string) (content string, valueCount int) {
	var out strings.Builder
	skippedDepth := 0 // the nesting depth inside a replaced value
	for _, r := range template {
		switch {
		case r == '«':
			value, isReplaced := replacements[valueCount]
			valueCount++
			if skippedDepth == 0 {
				out.WriteString(value)
			}
			if skippedDepth > 0 || isReplaced {
				skippedDepth++
			}
		case r == '»':
			skippedDepth = max(0, skippedDepth-1)
		case skippedDepth == 0:
			out.WriteRune(r)
		}
	}
	return out.String(), valueCount
}

// inputFile is one file that the loaders read.
type inputFile struct {
	name, path, template string
	startup              *config.StartupConfig
	isUntrusted          bool
}

// fixture is a home directory and a project, in a temporary directory.
type fixture struct {
	root, trustPath string
	files           []inputFile
	// scanned contains the inputs of each previous catalog scan, so that the slow scan runs only once for equal inputs.
	scanned map[string]bool
}

func newFixture(tb testing.TB) *fixture {
	root := safefs.ResolveSymlinks(tb.TempDir())
	home := filepath.Join(root, "home")
	project := filepath.Join(home, "project")
	writeFile(tb, filepath.Join(project, "skills", "review", "SKILL.md"), "Review the change.")
	writeFile(tb, filepath.Join(root, "token"), strings.Repeat("b", 20))
	configDir := filepath.Join(home, ".config", "skillmcp")
	env := &environ.Env{
		Variables: []string{"SKILLMCP_SYSTEM_DIR=" + root, "FUZZ_TOKEN=" + strings.Repeat("a", 20)},
		HomeDir:   home, ConfigDir: filepath.Dir(configDir),
	}
	personal, err := config.Resolve(env, config.Options{Project: project})
	if err != nil {
		tb.Fatal(err)
	}
	serverPath := filepath.Join(root, "server.yaml")
	shared := &config.StartupConfig{Env: env, Home: home, Flags: config.Options{Workspace: filepath.Join(root, "workspace")}}
	err = shared.EnableSharedMode(serverPath)
	if err != nil {
		tb.Fatal(err)
	}
	f := &fixture{scanned: map[string]bool{}, root: root, trustPath: config.GetTrustRecordPath(configDir, project)}
	f.files = []inputFile{
		{"trust", f.trustPath, strings.Replace(trustTemplate, `"PROJECT"`, fmt.Sprintf("%q", project), 1), personal, true},
		{"user", filepath.Join(configDir, "config.yaml"), configTemplate, personal, false},
		{"managed", filepath.Join(root, "skillmcp", "config.yaml"), configTemplate, personal, false},
		{"trusted-project", filepath.Join(project, config.ProjectFile), configTemplate, personal, false},
		{"untrusted-project", filepath.Join(project, config.ProjectFile), configTemplate, personal, true},
		{"server", serverPath, serverTemplate, shared, false},
		{"lock", filepath.Join(project, lockfile.FileName), lockTemplate, personal, false},
	}
	return f
}

func writeFile(tb testing.TB, path, content string) {
	tb.Helper()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	if err != nil {
		tb.Fatal(err)
	}
}

// checkLoad writes content to file, runs the loaders as a server does, and returns the error from loading the settings.
// It fails the test on a panic, on an error without a file and line, and on settings that are out of range.
func (f *fixture) checkLoad(t *testing.T, file inputFile, content string) (err error) {
	// The loaders wait if a file was modified recently. The fake clock prevents any file from being treated as recently modified.
	synctest.Test(t, func(t *testing.T) { err = f.checkLoadInBubble(t, file, content) })
	return err
}

// checkLoadInBubble writes content to file.path, loads the configuration and checks the result. It must run in a synctest bubble.
func (f *fixture) checkLoadInBubble(t *testing.T, file inputFile, content string) error {
	if !file.isUntrusted {
		record, _ := fillTemplate(f.files[0].template, nil)
		writeFile(t, f.trustPath, record)
	}
	writeFile(t, file.path, content)
	defer func() {
		_ = os.Remove(file.path)
		_ = os.Remove(f.trustPath)
		panicValue := recover()
		if panicValue != nil {
			t.Fatalf("%s: panic: %v\n%.1000s", file.name, panicValue, content)
		}
	}()
	var in watch.Inputs
	settings, err := file.startup.LoadSettings(&in)
	if err != nil {
		fileErr, hasFile := errors.AsType[text.FileError](err)
		if !hasFile || fileErr.Line < 1 || len(fileErr.Cause) > 3*safefs.MaxPathLength {
			t.Fatalf("%s: expected a short error with a file and a line, got %.1000v\n%.1000s", file.name, err, content)
		}
		return err
	}
	paths := slices.Concat(settings.ManagedSkills, settings.Skills, settings.ProjectSkills)
	for _, lock := range settings.ListLocks() {
		paths = append(paths, lock.Path)
	}
	for _, path := range slices.Concat(paths, settings.AllowRead, []string{cmp.Or(settings.Workspace, f.root)}) {
		if !filepath.IsAbs(path) || strings.ContainsRune(path, 0) {
			t.Fatalf("%s: the settings have the invalid path %.200q\n%.1000s", file.name, path, content)
		}
	}
	if min(settings.IndexBudget, settings.ListLimit, settings.ScriptSeconds, settings.ScriptMiB) < 1 || settings.ToolLimit < 0 {
		t.Fatalf("%s: a number is out of range in %+v", file.name, settings)
	}
	if file.name == "untrusted-project" && (settings.Bare || len(settings.ProjectSkills)+len(settings.AllowRead)+len(settings.Grants) > 0) {
		t.Fatalf("an untrusted project relaxed the settings to %+v", settings)
	}
	scanInputs := fmt.Sprint(paths, settings.Exclude, settings.Bare, settings.Policy, settings.Workspace, settings.Trusted)
	if file.name == "lock" {
		scanInputs += content
	}
	// A generated path must not trigger a scan outside f.root.
	if !f.scanned[scanInputs] && !slices.ContainsFunc(paths, func(path string) bool { return !safefs.IsWithinDir(f.root, path) }) {
		f.scanned[scanInputs] = true
		c := catalog.New(nil, nil)
		c.Configure(settings, nil, &in)
		c.BuildSnapshot()
	}
	return nil
}

func TestTemplatesAreValidAndSetEveryKey(t *testing.T) {
	f := newFixture(t)
	for _, file := range f.files {
		content, _ := fillTemplate(file.template, nil)
		err := f.checkLoad(t, file, content)
		if err == nil && file.name == "lock" {
			_, err = lockfile.Parse([]byte(content), f.root)
		}
		if err != nil {
			t.Errorf("%s: %v", file.name, err)
		}
	}
	const templates = configTemplate + serverTemplate
	for _, key := range config.ListKeys() {
		if !strings.Contains(templates, key+": ") {
			t.Errorf("no template sets %s", key)
		}
	}
}

func TestEveryKeyHandlesEveryBoundaryValue(t *testing.T) {
	if testing.Short() || platformtest.IsWine() {
		t.Skip("loads the settings about 2,000 times, which takes minutes under Wine")
	}
	f := newFixture(t)
	for _, file := range f.files {
		_, valueCount := fillTemplate(file.template, nil)
		for index := range valueCount {
			for _, value := range basicEdgeValues {
				content, _ := fillTemplate(file.template, map[int]string{index: value})
				// The value may be invalid, so only the assertions inside checkLoad apply.
				_ = f.checkLoad(t, file, content)
			}
		}
	}
}

func TestLoadHandlesRandomEdgeValues(t *testing.T) {
	if testing.Short() {
		t.Skip("loads the settings 300 times")
	}
	f := newFixture(t)
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		file := f.files[random.IntN(len(f.files))]
		replacements := map[int]string{}
		_, valueCount := fillTemplate(file.template, nil)
		for range 1 + random.IntN(3) {
			replacements[random.IntN(valueCount)] = edgeValues[random.IntN(len(edgeValues))]
		}
		content, _ := fillTemplate(file.template, replacements)
		// The values may be invalid, so only the assertions inside checkLoad apply.
		_ = f.checkLoad(t, file, content)
	}
}

func TestInvalidValuesAreRejectedWithTheirLine(t *testing.T) {
	f := newFixture(t)
	aliasBomb := "deny: &a [" + strings.Repeat("a,", 1000) + "]\ngrants: [" + strings.Repeat("{skill: *a, source: bundled},", 1000) + "]"
	for content, expected := range map[string]string{
		`bare: ""`:                                   `:2: bare must be true or false, not ""`,
		`sandbox: "null"`:                            `:2: sandbox must be true or false, not "null"`,
		`shell: ''`:                                  ":2: shell must be true or false",
		`tool-limit: ""`:                             ":2: tool-limit must be an integer",
		`deny: !!null [a]`:                           ":2: the tag !!null",
		`grants: [!!null [a]]`:                       ":2: the tag !!null",
		`skills: "a\0"`:                              ":2: the value contains a NUL",
		`deny: &a [*a]`:                              ":2: the value is nested too deeply",
		"skills: " + strings.Repeat("a", 5000):       ":2: skills accepts paths of at most 4096 bytes",
		"bare:\u00a0true\nshell: true":               "line 2 has a no-break or full-width space",
		"allow-read: " + strings.Repeat("a/", 65):    "and 64 directories",
		"lock: [" + strings.Repeat("a,", 1001) + "]": ":2: lock accepts at most 1000 paths",
		aliasBomb:                                    "with its aliases expanded",
	} {
		for _, file := range f.files {
			if file.template != configTemplate {
				continue
			}
			err := f.checkLoad(t, file, "version: 1\n"+content)
			if !strings.Contains(fmt.Sprint(err), expected) {
				t.Errorf("%s: %.60s returns %.200v, expected %s", file.name, content, err, expected)
			}
		}
	}
}

// parseContent parses content with only the parser for the format of file, which is much faster than running all loaders.
func (file inputFile) parseContent(content string) (err error) {
	switch file.template {
	case configTemplate:
		err = config.CheckConfig(file.path, content)
	case serverTemplate:
		err = config.CheckServerConfig(file.path, content)
	case lockTemplate:
		_, err = lockfile.Parse([]byte(content), filepath.Dir(file.path))
	default:
		err = json.Unmarshal([]byte(content), new(any))
	}
	return err
}

// FuzzLoad replaces two values in a valid file, or the entire file if firstIndex is 0. If the file's parser
// accepts the content, it runs all loaders.
func FuzzLoad(f *testing.F) {
	fixture := newFixture(f)
	for i, value := range edgeValues {
		f.Add(uint8(i), uint8(i), value[:min(len(value), 100)], uint8(3*i), "a")
	}
	for i, file := range fixture.files {
		content, _ := fillTemplate(file.template, nil)
		f.Add(uint8(i), uint8(0), content, uint8(0), "")
	}
	f.Fuzz(func(t *testing.T, fileIndex, firstIndex uint8, first string, secondIndex uint8, second string) {
		file := fixture.files[int(fileIndex)%len(fixture.files)]
		template := "«" + file.template + "»"
		_, valueCount := fillTemplate(template, nil)
		content, _ := fillTemplate(template, map[int]string{int(secondIndex): second, int(firstIndex) % valueCount: first})
		if file.parseContent(content) == nil {
			// Valid content may still conflict with other settings, so an error is acceptable.
			_ = fixture.checkLoad(t, file, content)
		}
	})
}
