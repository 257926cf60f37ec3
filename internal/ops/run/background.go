package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"skillmcp/internal/audit"
	"skillmcp/internal/ops"
	"skillmcp/internal/sandbox"
	"skillmcp/internal/text"
)

const (
	// maxRunningJobs limits the number of commands that continue after their call.
	maxRunningJobs = 8
	// maxStoredJobs limits the number of jobs, including those that have exited and whose result was not requested.
	maxStoredJobs = 32
)

var (
	errStopRequested  = errors.New("the stop was requested")
	errServerStopping = errors.New("the server is stopping")
)

// commandJob is a model's command or a script that runs independently of a call.
type commandJob struct {
	*execution
	subject string // the name of the script or command in a sentence
	// resumeCall describes the tool call that waits for the job, up to the parameter job.
	resumeCall  string
	isTypedTool bool

	id        int // 0 until the command outlives its first call
	startTime time.Time
	stop      context.CancelCauseFunc
	// done is closed after outcome and err are set.
	done    chan struct{}
	outcome *Outcome
	err     error
}

func (j *commandJob) isRunning() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

// jobTable contains the commands that outlived their first call, until their result is returned. The zero value is ready to use.
type jobTable struct {
	mu     sync.Mutex
	byID   map[int]*commandJob
	lastID int
}

// addJob assigns an ID to job and stores it. It returns an error if maxRunningJobs are running.
func (t *jobTable) addJob(job *commandJob) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID = map[int]*commandJob{}
	}
	ids := slices.Sorted(maps.Keys(t.byID))
	exitedIDs := slices.DeleteFunc(slices.Clone(ids), func(id int) bool { return t.byID[id].isRunning() })
	if len(ids)-len(exitedIDs) >= maxRunningJobs {
		return fmt.Errorf("the limit of %d running jobs was reached; stop one of the jobs %s", maxRunningJobs, t.formatIDsLocked())
	}
	if len(ids) >= maxStoredJobs {
		delete(t.byID, exitedIDs[0])
	}
	t.lastID++
	job.id = t.lastID
	t.byID[job.id] = job
	return nil
}

// findJob returns the job whose ID is input.
func (t *jobTable) findJob(input string) (*commandJob, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	id, _ := strconv.Atoi(strings.TrimSpace(input))
	if job := t.byID[id]; job != nil {
		return job, nil
	}
	return nil, fmt.Errorf("there is no job %s; a job ends when its result is returned or the server stops. Current jobs: %s",
		text.Quote(input), t.formatIDsLocked())
}

func (t *jobTable) formatIDsLocked() string {
	var ids []string
	for _, id := range slices.Sorted(maps.Keys(t.byID)) {
		ids = append(ids, strconv.Itoa(id))
	}
	return cmp.Or(strings.Join(ids, ", "), "none")
}

func (t *jobTable) removeJob(job *commandJob) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byID, job.id)
}

// Close stops all jobs, and waits until their files are checked.
func (r *Runner) Close() {
	r.jobs.mu.Lock()
	jobs := slices.Collect(maps.Values(r.jobs.byID))
	r.jobs.mu.Unlock()
	for _, job := range jobs {
		job.stop(errServerStopping)
	}
	for _, job := range jobs {
		<-job.done
	}
	r.Scripts.WaitForCleanup()
}

// runAsJob starts job and returns its result. If job is still running after [ops.WaitTimeout], it returns the output so far and
// the job's ID. If ctx is done earlier, it stops job. It records event when job ends.
func (r *Runner) runAsJob(ctx context.Context, job *commandJob, call ops.Call, event audit.Event) (ops.Result, error) {
	e := job.execution
	stopProgress := startProgressReports(call, e.stdout, e.stderr)
	defer stopProgress()
	waitCtx, cancel := context.WithTimeoutCause(ctx, ops.WaitTimeout, errors.New("other scripts and commands are running; try again"))
	defer cancel()
	release, err := r.scriptSlots.Acquire(waitCtx, 1)
	if err != nil {
		e.view.RecordEvent(event, err)
		return ops.Result{}, err
	}
	defer release()
	jobCtx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	job.startTime = time.Now()
	job.stop = stop
	job.done = make(chan struct{})
	go func() {
		defer close(job.done)
		defer stop(nil)
		job.outcome, job.err = e.runJob(jobCtx, job.subject)
		// A stop that the model requested, or the server's exit, is not a failure of the command.
		if cause := context.Cause(jobCtx); job.err == nil && !errors.Is(cause, errStopRequested) && !errors.Is(cause, errServerStopping) {
			event.ExitStatus = new(job.outcome.ExitStatus)
		}
		e.view.RecordEvent(event, job.err)
	}()
	select {
	case <-job.done:
		return r.buildJobResult(ctx, job)
	case <-waitCtx.Done():
	}
	stopReason := context.Cause(ctx)
	if stopReason == nil && e.view.Settings.Mode.IsStateless {
		stopReason = sandbox.NewTimeLimitError(ops.WaitTimeout)
	} else if stopReason == nil {
		stopReason = r.jobs.addJob(job)
	}
	if stopReason != nil {
		stop(stopReason)
		<-job.done
	}
	return r.buildJobResult(ctx, job)
}

// isJobID reports whether the parameter job is set. Some models send a zero value for every optional parameter.
func isJobID(job string) bool { return job != "" && job != "0" }

// resumeJob waits up to [ops.WaitTimeout] for the job with the ID id, and stops it first if shouldStop is set.
// If ctx is done earlier, the job continues.
func (r *Runner) resumeJob(ctx context.Context, id string, shouldStop bool, call ops.Call) (ops.Result, error) {
	job, err := r.jobs.findJob(id)
	if err != nil {
		return ops.Result{}, err
	}
	stopProgress := startProgressReports(call, job.stdout, job.stderr)
	defer stopProgress()
	wasRunning := job.isRunning()
	if shouldStop {
		job.stop(errStopRequested)
	}
	select {
	case <-ctx.Done():
		return ops.Result{}, context.Cause(ctx)
	case <-job.done:
	case <-time.After(ops.WaitTimeout):
	}
	result, err := r.buildJobResult(ctx, job)
	if shouldStop && wasRunning {
		result.IsError = false
	}
	return result, err
}

// buildJobResult returns the state of job, with the output that no earlier result contained.
func (r *Runner) buildJobResult(ctx context.Context, job *commandJob) (ops.Result, error) {
	var outcome Outcome
	hasExited := !job.isRunning()
	if hasExited {
		r.jobs.removeJob(job)
		if job.err != nil {
			return ops.Result{}, job.err
		}
		outcome = *job.outcome
	} else {
		outcome.runningStatus = fmt.Sprintf("%s is still running after %.0f s, as job %d. "+
			`Call %s job "%[3]d" to wait for it, or also with stop to end it.`, job.subject, time.Since(job.startTime).Seconds(), job.id, job.resumeCall)
	}
	outcome.Stdout = job.stdout.readNewOutput(hasExited)
	outcome.Stderr = job.stderr.readNewOutput(hasExited)
	return job.buildResult(ctx, &outcome, job.isTypedTool && job.id == 0), nil
}
