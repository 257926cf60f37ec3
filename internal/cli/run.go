package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/environ"
	"skillmcp/internal/ops/run"
	"skillmcp/internal/tools"
	"skillmcp/internal/workspace"
)

func newRunCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] SKILL SCRIPT [ARGS...]",
		Short: "Run a skill's script or tool in the sandbox",
		Long: `Run a skill's script in the sandbox, in the same way as for the model. All arguments after
SCRIPT are passed to the script, so put flags before SCRIPT. A tool from tools.yaml accepts
one JSON object, as an argument or on standard input. The command exits with the script's
exit code.`,
		Example: `  skillmcp run pdf scripts/split.py --pages 1-3 in.pdf
  skillmcp run default get_current_datetime '{"timezone": "Asia/Tokyo"}'`,
	}
	flags := addServerFlags(cmd, env, nil)
	asJSON := addJSONFlag(cmd)
	cwd := cmd.Flags().String("cwd", "", "the script's working `DIR`: a path, workspace or skill (default: the project)")
	cmd.Flags().SetInterspersed(false)
	cmd.ValidArgsFunction = flags.completeSkillName
	// Flags can also appear between SKILL and SCRIPT. cmd.Args parses them, because it is called before --log-level is applied.
	var request run.Request
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			if err := cmd.Flags().Parse(args[1:]); err != nil {
				return err
			}
			args = append(args[:1:1], cmd.Flags().Args()...)
		}
		if len(args) < 2 {
			return errors.New("run needs a skill and one of its scripts; run skillmcp show SKILL to see the scripts")
		}
		request = run.Request{Skill: args[0], Script: args[1], Args: args[2:], Cwd: *cwd}
		if len(request.Args) > 0 && request.Args[0] == "--" {
			request.Args = request.Args[1:]
		}
		return nil
	}
	cmd.RunE = flags.wrapServiceAction(func(service *tools.Service, _ []string) error {
		service.RemoveAbandonedFiles()
		streams := run.Streams{Stdin: cmd.InOrStdin(), IsTerminal: isTerminal(cmd.InOrStdin())}
		if !*asJSON {
			streams.Stdout = cmd.OutOrStdout()
			streams.Stderr = cmd.ErrOrStderr()
		}
		defer cancelOnSignal(cmd)()
		catchBrokenPipe()
		outcome, err := service.Runner.RunScriptForAuthor(cmd.Context(), service.GetView(nil), request, streams)
		if err != nil {
			return err
		}
		if *asJSON {
			// Encode empty lists as [] instead of null.
			outcome.Files = append([]workspace.OutputFile{}, outcome.Files...)
			outcome.Notes = append([]string{}, outcome.Notes...)
			err = printJSON(cmd.OutOrStdout(), outcome)
		} else {
			printRunOutcome(cmd, outcome)
		}
		switch {
		case err == nil && outcome.ExitStatus != 0:
			return exitCode(outcome.ExitStatus)
		case err == nil && outcome.StopReason != "":
			return errReported
		}
		return err
	})
	return cmd
}

func printRunOutcome(cmd *cobra.Command, o *run.Outcome) {
	var lines []string
	if o.StopReason != "" {
		lines = append(lines, o.DescribeExit())
	}
	if len(o.Files) > 0 {
		lines = append(lines, "Files created or changed:\n"+strings.Join(o.FormatFileLines(), "\n"))
	}
	for _, line := range append(lines, o.Notes...) {
		fmt.Fprintln(cmd.ErrOrStderr(), "skillmcp:", line)
	}
}
