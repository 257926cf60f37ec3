package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/environ"
	"skillmcp/internal/safefs"
	"skillmcp/internal/store"
	"skillmcp/internal/store/manifest"
	"skillmcp/internal/text"
)

func newSyncCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Restore the exact content that the lock files pin",
		Long: `Verify every file of every added source against its lock file, and fetch the sources that
are missing or modified. The command does not change lock files. The exit code is 1 if a
source still does not match its lock file.`,
		Example:           "  skillmcp sync\n  skillmcp sync --check --scope project",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	l := addLockFlags(cmd, env, "all served lock files")
	check := cmd.Flags().Bool("check", false, "only report differences; do not fetch or write")
	cmd.RunE = wrapAction(func(cmd *cobra.Command, _ []string) (err error) {
		if err := l.openStore(); err != nil {
			return err
		}
		defer l.stopProgress()
		paths := []string{l.lockPath}
		if l.lockFile == "" && l.scope == "" {
			paths = nil
			for _, lock := range l.settings.ListLocks() {
				paths = append(paths, lock.Path)
			}
		}
		for _, path := range l.settings.Flags.Locks {
			if slices.Contains(paths, path) && !safefs.Exists(path) {
				return fmt.Errorf("lock file %s does not exist", text.FormatPath(path))
			}
		}
		var reports []store.Report
		if *check {
			reports, err = l.store.CheckLocks(paths)
		} else {
			defer cancelOnSignal(cmd)()
			reports, err = l.store.SyncLocks(cmd.Context(), paths)
		}
		l.stopProgress()
		if err != nil && len(reports) == 0 {
			return err
		}
		if *l.asJSON {
			err = errors.Join(err, printJSON(cmd.OutOrStdout(), reports))
		} else {
			printSyncReports(cmd.OutOrStdout(), reports)
		}
		switch {
		case err != nil, !slices.ContainsFunc(reports, func(r store.Report) bool { return !r.IsIntact() }):
			return err
		case *check:
			return errors.New("some sources do not match the lock file; run skillmcp sync without --check")
		}
		return errors.New("some sources could not be synced")
	})
	return cmd
}

func printSyncReports(w io.Writer, reports []store.Report) {
	if len(reports) == 0 {
		fmt.Fprintln(w, "No lock file has a source; run skillmcp add to add one.")
	}
	for i, r := range reports {
		if i == 0 || reports[i-1].Lock != r.Lock {
			fmt.Fprintln(w, text.FormatPath(r.Lock))
		}
		status := string(r.Status)
		if r.Status == store.Restored {
			status = "was modified, and is now restored"
		}
		fmt.Fprintf(w, "  %s at %s: %s\n", strings.TrimSuffix(r.Source.Name+", "+r.PinnedSkill, ", "), formatVersion(r.Source), status)
		printTruncatedList(w, "", r.Files, manifest.FileChange.String)
		printTruncatedList(w, "", r.Notes, text.CollapseWhitespace)
		if r.Error != "" {
			fmt.Fprintln(w, "   ", text.EscapeControls(r.Error))
		}
	}
}
