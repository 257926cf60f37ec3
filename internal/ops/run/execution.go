package run

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"skillmcp/internal/catalog"
	"skillmcp/internal/egress"
	"skillmcp/internal/engine"
	"skillmcp/internal/safefs"
	"skillmcp/internal/script"
	"skillmcp/internal/script/programs"
	"skillmcp/internal/store/lockfile"
	"skillmcp/internal/workspace"
)

// execution contains the state of one sandboxed process: a script, an injected command or a model's command.
type execution struct {
	runner *Runner
	view   *engine.View
	entry  *catalog.Entry // nil for a command without a skill
	job    script.Job
	access workspace.AccessRequest
	owner  workspace.StateOwner
	rights *engine.Rights
	// notes contains the notes for the model that are known before the process starts.
	notes          []string
	stdout, stderr *outputBuffer
}

// newExecution returns an execution of kind with the rights of entry, which may be nil, and the environment variables in variables.
func (r *Runner) newExecution(view *engine.View, entry *catalog.Entry, kind script.Kind, variables map[string]string) execution {
	settings := view.Settings
	r.Scripts.Prefetch(settings)
	e := execution{runner: r, view: view, entry: entry, stdout: &outputBuffer{}, stderr: &outputBuffer{}}
	rights := engine.MergeGrants(settings, entry, kind == script.ModelCommand)
	e.rights = rights
	e.notes = rights.Notes
	e.owner = getStateOwner(settings, entry, rights)
	finder := r.Scripts.Programs.NewUntrustedFinder(settings)
	if e.owner.HasGrant {
		finder = r.Scripts.Programs.NewFinder(settings)
	}
	e.job = script.Job{
		Runner:     r.Scripts,
		Settings:   settings,
		Kind:       kind,
		HasGrant:   e.owner.HasGrant,
		Finder:     finder,
		Index:      finder.GetIndex(),
		Variables:  variables,
		ExtraEnv:   rights.Env,
		Timeout:    time.Duration(settings.ScriptSeconds) * time.Second,
		MaxMemory:  int64(settings.ScriptMiB) << 20,
		Unconfined: !settings.Sandbox,
		ServerDir:  view.Files.GetServerTempDir(),
		TrackDir:   view.Files.TrackTempDir,
	}
	e.job.Packages = r.GetPackageScope(settings, entry, e.owner.HasGrant)
	if rights.Write == nil { // a granted directory has no quota
		e.job.MaxFileSize = view.Files.GetMaxFileSize()
	}
	e.access = r.newAccessRequest(e.job.Index)
	e.access.ReadPaths = rights.Read
	e.access.WriteDirs = rights.Write
	e.access.Network = rights.Network
	e.access.IsCommand = kind == script.ModelCommand
	e.access.HasGrant = e.owner.HasGrant
	if e.owner.HasGrant {
		e.access.HiddenFiles = e.job.Index.WritablePrograms
	}
	if storeDir := settings.GetStoreDir(); storeDir != "" { // the model knows an added skill by a path through this directory
		e.access.ReadPaths = append(e.access.ReadPaths, lockfile.GetLinksDir(storeDir))
	}
	if entry != nil {
		e.addSkill()
	}
	return e
}

// newAccessRequest returns a request for the programs in index, and for the system files that they need.
func (r *Runner) newAccessRequest(index *programs.Index) workspace.AccessRequest {
	return workspace.AccessRequest{
		ProgramPaths: slices.Clip(index.InstalledPaths), ProgramDirs: index.MixedDirs, ListSystemPaths: r.Scripts.Programs.ListSystemPaths,
	}
}

// addSkill adds the files, the programs and the packages of e.entry to the job.
func (e *execution) addSkill() {
	entry := e.entry
	e.job.Skill = &e.view.GuardEntry(entry).Skill
	e.job.IsEmbedded = entry.IsBundled()
	e.access.ApprovedSkillPath = entry.Path
	scope, isOnDisk := entry.FS.(*safefs.Scope)
	if !isOnDisk {
		return
	}
	if entry.Flat {
		e.access.ReadPaths = append(e.access.ReadPaths, scope.Roots...)
	} else {
		e.access.ReadPaths = append(e.access.ReadPaths, entry.Dir)
		e.access.SourceDirs = scope.Roots
	}
	if entry.Plugin != nil && scope.ContainsPath(entry.Plugin.ResolvedRoot) {
		e.access.ReadPaths = append(e.access.ReadPaths, entry.Plugin.ResolvedRoot)
		e.job.BinDir = filepath.Join(entry.Plugin.ResolvedRoot, "bin")
	}
}

// attachPrivateDirs creates the home, data and temporary directories of e.owner, and adds them and their size limit to the job.
func (e *execution) attachPrivateDirs() (*privateUsage, error) {
	files := e.view.Files
	dirs, err := files.CreatePrivateDirs(e.owner)
	if err != nil {
		return nil, err
	}
	usage := trackPrivateDirs(e.view, dirs)
	job := &e.job
	job.HomeDir = dirs.Home
	job.TempDir = dirs.Temp
	job.PrivateDirs = dirs.ListPaths()
	job.MaxFileSize = cmp.Or(usage.getMaxFileSize(), job.MaxFileSize)
	job.CheckQuota = func() error { return cmp.Or(files.CheckQuota(), usage.checkSize()) }
	if dirs.Data != "" && !job.Unconfined {
		job.Variables = maps.Clone(job.Variables)
		job.Variables[PluginDataVariable] = dirs.Data
	}
	return usage, nil
}

// attachProxy gives the job a proxy for its granted hosts. A job with a private network also gets one without a grant, so that
// its result can name the hosts that it tried to reach.
func (e *execution) attachProxy() error {
	if err := e.view.CheckProxy(e.rights); err != nil {
		return err
	}
	scripts := e.runner.Scripts
	if e.rights.NeedsProxy() || !e.rights.Network && !e.job.Unconfined && scripts.Sandbox.HasNamespaces() {
		recordEvent := func(event egress.Event) { e.view.RecordRequest(e.entry, event) }
		policy := egress.Policy{Routes: e.rights.Routes, AllowsAnyHost: e.rights.Network, RecordEvent: recordEvent}
		e.job.Proxy = scripts.Egress.NewSession(e.view.Settings.Env, policy)
	}
	return nil
}

// runJob runs e.job with write access, and captures its output in e.stdout and e.stderr. subject names the job in the outcome.
// It returns an error only if the job did not start.
func (e *execution) runJob(ctx context.Context, subject string) (*Outcome, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	e.stdout.cancel = cancel
	e.stderr.cancel = cancel
	e.job.Stdout = e.stdout
	e.job.Stderr = e.stderr
	if e.view.Files.GetFreeBytes() <= 0 {
		return nil, e.view.Files.NewQuotaError()
	}
	if err := e.attachProxy(); err != nil {
		return nil, err
	}
	usage, err := e.attachPrivateDirs()
	if err != nil {
		return nil, err
	}
	e.access.CanWrite = true
	access, err := e.view.Files.PrepareProcessAccess(e.access)
	if err != nil {
		return nil, err
	}
	e.job.Access = access.Access
	e.job.GitScope = access.Git
	e.job.CheckWhileRunning = func() error { return cmp.Or(access.CheckProtectedPaths(), e.view.CheckRevocation(e.rights)) }
	exit, err := e.job.Run(ctx)
	outputFiles, cleanupNotes := access.FinishRun()
	if err != nil {
		return nil, err
	}
	privateFiles, privateNotes := usage.listChanges()
	outcome := &Outcome{
		ExitStatus: exit.Code,
		StopReason: describeStopReason(exit, e.stdout, e.stderr),
		Stdout:     e.stdout.String(),
		Stderr:     e.stderr.String(),
		Files:      append(outputFiles, privateFiles...),
		subject:    subject,
	}
	errorOutput := outcome.Stderr
	if exit.Code != 0 { // many scripts print their errors to standard output
		errorOutput = getTail(outcome.Stdout, 4<<10) + "\n" + outcome.Stderr
	}
	fixes := e.newFailureAnalyzer().SuggestFixes(exit, errorOutput)
	outcome.Notes = slices.Concat(e.notes, cleanupNotes, privateNotes, fixes)
	return outcome, nil
}
