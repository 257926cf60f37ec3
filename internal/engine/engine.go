// Package engine loads and reloads the catalog and the settings, and provides each request with a consistent [View] of them.
// The operations are implemented in package ops. Start at [New] and [Engine.GetView].
package engine

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/cache"
	"skillmcp/internal/catalog"
	"skillmcp/internal/config"
	"skillmcp/internal/dirtree"
	"skillmcp/internal/embedding"
	"skillmcp/internal/gitview"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/search"
	"skillmcp/internal/tempdir"
	"skillmcp/internal/watch"
	"skillmcp/internal/workspace"
)

// Options contains the dependencies and parameters of an [Engine] that are not part of the startup configuration.
type Options struct {
	// Watcher reports changed files. It is nil for a command that exits after one operation.
	Watcher *watch.Watcher
	Sandbox *sandbox.Runner
	// ReservedToolNames contains the names that must not be assigned to a skill's typed tool.
	ReservedToolNames []string
	// MeasureBuiltInTools returns the size in bytes of the built-in tools that the settings enable.
	MeasureBuiltInTools func(*config.Settings) int
}

// Engine serves one catalog. It is safe for concurrent use.
type Engine struct {
	// Startup is the configuration that is immutable for the lifetime of the engine.
	Startup *config.StartupConfig
	// Lifetime is the context that was passed to [New]. It is done when the server stops.
	Lifetime context.Context

	options     Options
	sessionID   string
	usageLog    *audit.UsageLog // nil unless Startup.RecordsUsage is set
	scan        initialScan
	currentView atomic.Pointer[View] // nil until the initial scan ends
	lastViewID  atomic.Uint64
	embeddings  atomic.Pointer[embedding.Service] // nil until a search uses embeddings

	// listenersMu guards changeListeners. It is not held while a listener runs.
	listenersMu     sync.Mutex
	changeListeners []func(Change)

	searchStore       search.Store
	groupSearchStores cache.LRU[string, *search.Store] // keyed by rule group; see [View.applyCallerRules]
	dirTrees          *dirtree.Cache
	workspaceState    *workspace.State

	// nestedSearchMu guards nextNestedSearch, and is held during a search for nested skills. Lock it before mu.
	nestedSearchMu   sync.Mutex
	nextNestedSearch time.Time

	// mu guards the fields below, and is held while a view is built. Reading a view needs no lock.
	mu            sync.Mutex
	catalog       *catalog.Catalog
	loader        config.Loader
	settings      *config.Settings // the last valid settings
	settingsErr   error            // the error from the last load of the settings, or nil
	inputs        watch.Inputs     // the input files of the settings and of the source list
	inputsChanged bool
	// isSettingsReadIncomplete is true if the last read of the settings failed with a transient error.
	isSettingsReadIncomplete bool
	retryTimer               *time.Timer
	nestedDirs               []string // the project subdirectories whose skills are served
	subscriptions            map[string]*subscription
}

// New returns an engine with its settings loaded, and starts scanning the sources in the background.
// If options.Watcher is non-nil, the engine then applies file changes until ctx is done.
func New(ctx context.Context, startup *config.StartupConfig, options Options) (*Engine, error) {
	cacheDir := cache.Open(startup.GetCacheDir())
	dirTrees := dirtree.NewCache(options.Watcher.GetSpareWatchCount())
	e := &Engine{
		Startup:           startup,
		Lifetime:          ctx,
		options:           options,
		sessionID:         strings.ToLower(rand.Text()),
		scan:              initialScan{startTime: time.Now(), hasView: make(chan struct{}), hasListView: make(chan struct{}), done: make(chan struct{})},
		searchStore:       search.Store{Cache: cacheDir},
		groupSearchStores: cache.NewLRU[string, *search.Store](maxRuleGroups),
		dirTrees:          dirTrees,
		workspaceState:    workspace.NewState(startup, options.Sandbox, dirTrees),
		catalog:           catalog.New(options.Watcher, cacheDir),
		loader:            config.Loader{Startup: startup},
		inputs:            watch.Inputs{NonEmptyFiles: map[string]bool{}},
		subscriptions:     map[string]*subscription{},
	}
	if startup.RecordsUsage && startup.GetStateDir() != "" {
		e.usageLog = audit.NewUsageLog(startup.GetStateDir())
	}
	e.loadSettings()
	if e.settingsErr != nil {
		return nil, e.settingsErr
	}
	go func() {
		e.runInitialScan()
		if options.Watcher != nil {
			e.runReloadLoop(ctx)
		}
	}()
	return e, nil
}

// GetView blocks until the initial scan completes, and returns caller's view of the catalog.
// caller is nil on a personal server, and for the operator of a shared server.
func (e *Engine) GetView(caller *Caller) *View {
	<-e.scan.done
	return e.currentView.Load().restrictToCaller(caller)
}

// Close flushes the usage log, deletes the temporary files of the runs, and releases the watches of the directory scans.
// If the initial scan is complete, it also waits until the header cache is written.
func (e *Engine) Close() {
	if e.usageLog != nil {
		e.usageLog.Close()
	}
	e.workspaceState.Close()
	e.dirTrees.Close()
	if !e.IsScanning() {
		<-e.scan.done
		e.scan.cacheWrites.Wait()
	}
}

// IsScanning reports whether the initial scan is still running.
func (e *Engine) IsScanning() bool { return e.currentView.Load() == nil }

// IsReady reports whether the initial scan has ended, the settings are valid and every named source is reachable.
func (e *Engine) IsReady() bool {
	view := e.currentView.Load()
	return view != nil && view.Err == nil && len(view.ListUnreachableSources()) == 0
}

// RemoveAbandonedFiles deletes the temporary files of processes that were killed.
func (e *Engine) RemoveAbandonedFiles() {
	view := e.GetView(nil)
	tempdir.RemoveAbandoned(e.Startup.Env.TempDir)
	gitview.RemoveAbandonedViews(e.Startup.GetCacheDir())
	view.Files.RemoveAbandonedBatches()
}
