package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/cli/reviewscreen"
	"skillmcp/internal/store"
)

// reviewFlags contains the flags that control how add and update show and confirm their changes.
type reviewFlags struct {
	assumeYes, isDryRun, showsDiff, showsAll bool
}

func addReviewFlags(cmd *cobra.Command) *reviewFlags {
	var flags reviewFlags
	cmd.Flags().BoolVarP(&flags.assumeYes, "yes", "y", false, "do not ask for confirmation")
	cmd.Flags().BoolVar(&flags.isDryRun, "dry-run", false, "print the review and change nothing; the exit code is 3 if there are changes")
	cmd.Flags().BoolVar(&flags.showsDiff, "diff", false, "like --dry-run, and also print the changed lines")
	cmd.Flags().BoolVar(&flags.showsAll, "all", false, "print the whole review, not only one screen")
	return &flags
}

var errNotConfirmed = errors.New("nothing has changed; to apply the changes, confirm on a terminal or pass --yes")

// errOutOfDate is the exit status of a dry run that finds changes.
const errOutOfDate = exitCode(3)

// changeReport is a change in the JSON output.
type changeReport struct {
	store.Change
	Diff string `json:"diff,omitempty"`
}

// editLock opens the store and calls applyEdit with a callback that prints the planned changes. If a change needs
// approval, the callback asks for confirmation unless flags.assumeYes is true. A dry run applies nothing.
func (l *lockFlags) editLock(flags reviewFlags, applyEdit func(store.ApproveFunc) error) error {
	if err := l.openStore(); err != nil {
		return err
	}
	defer l.stopProgress()
	defer cancelOnSignal(l.cmd)() // After a signal, the store stops git and removes its temporary files.
	isDryRun := flags.isDryRun || flags.showsDiff
	l.store.IsDryRun = isDryRun
	out := l.cmd.OutOrStdout()
	var changes []store.Change
	reports := []changeReport{}
	err := applyEdit(func(planned []store.Change) error {
		l.stopProgress()
		changes = planned
		if *l.asJSON {
			reports = buildChangeReports(changes, flags)
		} else {
			reviewscreen.PrintChanges(out, changes, flags.showsAll)
		}
		if flags.showsDiff && !*l.asJSON {
			reviewscreen.PrintDiffs(out, changes, flags.showsAll)
		}
		needsApproval := slices.ContainsFunc(changes, func(c store.Change) bool { return c.NeedsApproval })
		if needsApproval && !isDryRun && !flags.assumeYes && (*l.asJSON || !l.confirmChanges(changes, flags.showsAll)) {
			return cmp.Or(context.Cause(l.cmd.Context()), errNotConfirmed)
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errNotConfirmed):
	case *l.asJSON:
		err = errors.Join(err, printJSON(out, struct {
			Lock    string         `json:"lock"`
			Applied bool           `json:"applied"`
			Changes []changeReport `json:"changes"`
		}{l.lockPath, err == nil && !isDryRun, reports}))
	case err == nil && (!isDryRun || len(changes) == 0):
		l.printSummary(out, changes)
	}
	if err == nil && isDryRun && slices.ContainsFunc(changes, func(c store.Change) bool { return c.Action != store.Unchanged }) {
		return errOutOfDate
	}
	return err
}

func buildChangeReports(changes []store.Change, flags reviewFlags) []changeReport {
	reports := make([]changeReport, len(changes))
	for i, c := range changes {
		reports[i].Change = c
		if flags.showsDiff {
			reports[i].Diff = strings.Join(slices.Collect(c.GenerateDiffs(flags.showsAll)), "")
		}
	}
	return reports
}

// confirmChanges reports whether the user confirms changes. For the answer "d", it prints their diff and asks again.
func (l *lockFlags) confirmChanges(changes []store.Change, showsAll bool) bool {
	for {
		answer, _ := readAnswer(l.cmd, "Apply these changes? [y/N] (d shows the diff) ")
		if answer != "d" && answer != "diff" {
			return isYes(answer)
		}
		reviewscreen.PrintDiffs(l.cmd.OutOrStdout(), changes, showsAll)
	}
}
