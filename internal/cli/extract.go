package cli

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"skillmcp/internal/environ"
	"skillmcp/internal/ops/files"
	"skillmcp/internal/safefs"
	"skillmcp/internal/script"
	"skillmcp/internal/text"
)

func newExtractCommand(env *environ.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extract FILE",
		Short: "Print the text of a PDF or Office file",
		Long: `Print the text of a PDF, Word, Excel, PowerPoint or OpenDocument file, as read_file returns it.
A text file is printed as UTF-8. With --plain or --csv, notes about the file go to standard error.
A script can run this command as "$` + script.ProgramVariable + `" extract.`,
		Example: "  skillmcp extract report.docx\n  skillmcp extract --csv --sheet Sales book.xlsx",
		Args:    cobra.ExactArgs(1),
	}
	var e files.Extraction
	cmd.Flags().BoolVar(&e.IsPlain, "plain", false, "print only the prose, without markup, comments or page labels")
	cmd.Flags().BoolVar(&e.IsCSV, "csv", false, "print one sheet or table as CSV, with unrounded numbers")
	cmd.Flags().StringVar(&e.Sheet, "sheet", "", "the `name` or number of the sheet or table for --csv (default: the first)")
	cmd.Flags().StringVar(&e.Encoding, "encoding", "", "the `label` of a text file's encoding, such as shift_jis")
	cmd.MarkFlagsMutuallyExclusive("plain", "csv")
	cmd.RunE = wrapAction(func(cmd *cobra.Command, args []string) error {
		if e.Sheet != "" && !e.IsCSV {
			return usageError{errors.New("--sheet needs --csv")}
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		notes, err := e.WriteFileText(cmd.Context(), env, args[0], out)
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", text.Quote(args[0]), safefs.UnwrapPathError(err))
		}
		for _, note := range notes {
			fmt.Fprintln(cmd.ErrOrStderr(), note)
		}
		return out.Flush()
	})
	return cmd
}
