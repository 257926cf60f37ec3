package load

import (
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"skillmcp/internal/catalog"
	"skillmcp/internal/engine"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/packages"
	"skillmcp/internal/safefs"
	"skillmcp/internal/skill"
	"skillmcp/internal/skill/render"
)

const (
	// maxParseCacheSize is the capacity of the parse cache in bytes, sufficient for a few thousand typical skills.
	maxParseCacheSize   = 48 << 20
	maxPrefetchedSkills = 100
	// prefetchTimeout limits the CPU time for skills with many files.
	prefetchTimeout = 50 * time.Millisecond
)

// parsedSkill contains the data of a skill that is independent of the load arguments.
type parsedSkill struct {
	doc            *skill.Document
	layout         render.Layout
	fileLines      []string
	unsetVariables []string
	// declaredPackages is empty unless install_packages accepts all packages that the skill declares.
	declaredPackages packages.Request
	// versions contains the version of every file and directory that was read to compute the fields above.
	versions []fileVersion
}

func (p *parsedSkill) estimateSize() int { return cap(p.doc.Body) + 2000 }

// fileVersion identifies the version of a file or directory at read time. key is 0 if a later change may be undetectable.
type fileVersion struct {
	path string
	key  uint64
}

func statFileVersion(path string) fileVersion {
	info, _ := os.Stat(path)
	return fileVersion{path, safefs.GetCacheKey(path, info)}
}

func (v fileVersion) hasChanged() bool { return statFileVersion(v.path) != v }

func (v fileVersion) isUnstable() bool { return v.key == 0 }

// recordingFS records the version of each file and directory that is read through it.
type recordingFS struct {
	safefs.FS
	versions []fileVersion
}

// Open implements [safefs.FS].
func (r *recordingFS) Open(path string) (*safefs.File, error) {
	file, err := r.FS.Open(path)
	var info fs.FileInfo
	if err == nil {
		info = file.Info
	}
	r.versions = append(r.versions, fileVersion{path, safefs.GetCacheKey(path, info)})
	return file, err
}

// ReadDir implements [safefs.FS].
func (r *recordingFS) ReadDir(path string) ([]safefs.Entry, error) {
	r.versions = append(r.versions, statFileVersion(path))
	return r.FS.ReadDir(path)
}

// parseCache caches parsed skills. Every load revalidates the file versions of the cached skill.
// It does not use cache.LRU, because its capacity is measured in bytes and not in entries.
type parseCache struct {
	mu sync.Mutex
	// generation is the highest [engine.View.Generation] passed to addSkill. A higher generation clears the cache.
	generation uint64
	skills     map[parseCacheKey]*parsedSkill
	size       int
}

type parseCacheKey struct {
	entry  *catalog.Entry
	viewID uint64
}

// parseSkill returns the parsed content of entry. It returns the cached value if entry's files are unchanged.
func (c *parseCache) parseSkill(view *engine.View, entry *catalog.Entry) (*parsedSkill, error) {
	key := parseCacheKey{entry, view.ID}
	c.mu.Lock()
	parsed := c.skills[key]
	c.mu.Unlock()
	if parsed != nil && !slices.ContainsFunc(parsed.versions, fileVersion.hasChanged) {
		return parsed, nil
	}
	parsed, err := readSkill(view, entry)
	if err == nil && !entry.IsBundled() && !slices.ContainsFunc(parsed.versions, fileVersion.isUnstable) {
		c.addSkill(view.Generation, key, parsed)
	}
	return parsed, err
}

// PrefetchSkills fills the parse cache with the skills of view, so that a first load costs no more than a repeated one.
// It does nothing for over maxPrefetchedSkills skills, of which a session loads only a small part.
func (l *Loader) PrefetchSkills(view *engine.View) {
	if len(view.ModelSkills)+view.PendingCount > maxPrefetchedSkills || view.Settings.Mode.HasCallers {
		return
	}
	view = view.WaitForScan()
	deadline := time.Now().Add(prefetchTimeout)
	for _, entry := range view.ModelSkills {
		if !entry.IsBundled() && time.Now().Before(deadline) {
			_, _ = l.parseCache.parseSkill(view, entry) // A load repeats a failed read, and reports its error.
			runtime.Gosched()                           // Otherwise a request can wait 10 ms for a processor.
		}
	}
}

// readSkill parses the Markdown file of entry and lists its other files.
func readSkill(view *engine.View, entry *catalog.Entry) (*parsedSkill, error) {
	recording := &recordingFS{FS: entry.FS}
	entry = new(*entry)
	entry.FS = recording
	doc, err := entry.LoadDocument()
	if err != nil {
		return nil, err
	}
	guarded := view.GuardApprovedEntry(entry)
	recorder := &safefs.TransientRecorder{FS: guarded.FS}
	guarded.FS = recorder
	fileLines := append(formatFileLines(view, guarded, doc.Body), formatToolLines(view, guarded)...)
	var declaredPackages packages.Request
	if len(fileLines) > 0 {
		declaredPackages, _ = packages.ReadDeclared(&guarded.Skill) // The error of a failed import names the next step.
	}
	if recorder.Err != nil {
		return nil, fmt.Errorf("cannot list the files of %s: %w", entry.Name, recorder.Err)
	}
	return &parsedSkill{
		doc:              doc,
		layout:           render.NewLayout(doc.Body),
		fileLines:        fileLines,
		unsetVariables:   findUnsetVariables(doc.Body, convertVariablesForClient(entry, run.BuildVariables(view, entry, doc.Effort))),
		declaredPackages: declaredPackages,
		versions:         recording.versions,
	}, nil
}

// addSkill stores parsed under key, and evicts arbitrary skills until c.size is at most maxParseCacheSize.
func (c *parseCache) addSkill(generation uint64, key parseCacheKey, parsed *parsedSkill) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if generation > c.generation {
		c.generation = generation
		c.skills = map[parseCacheKey]*parsedSkill{}
		c.size = 0
	}
	if previous := c.skills[key]; previous != nil {
		c.size -= previous.estimateSize()
	}
	c.skills[key] = parsed
	c.size += parsed.estimateSize()
	for evictedKey, evicted := range c.skills {
		if c.size <= maxParseCacheSize {
			break
		}
		delete(c.skills, evictedKey)
		c.size -= evicted.estimateSize()
	}
}
