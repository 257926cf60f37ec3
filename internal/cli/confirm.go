package cli

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skillmcp/internal/text"
)

// askConfirmation prints question and reports whether the user confirms it. An empty line selects defaultYes.
// It returns false if the command does not run on a terminal, or if the command's context is canceled.
func askConfirmation(cmd *cobra.Command, question string, defaultYes bool) bool {
	choices := " [y/N] "
	if defaultYes {
		choices = " [Y/n] "
	}
	answer, isAnswered := readAnswer(cmd, question+choices)
	return isYes(answer) || isAnswered && answer == "" && defaultYes
}

func isYes(answer string) bool { return answer == "y" || answer == "yes" }

// readAnswer prints prompt and returns the next line of input, trimmed and folded. isAnswered is false if the command does not run on
// a terminal, if the input ends, or if the command's context is canceled.
func readAnswer(cmd *cobra.Command, prompt string) (answer string, isAnswered bool) {
	if !isTerminal(cmd.InOrStdin()) || !isTerminal(cmd.ErrOrStderr()) {
		return "", false
	}
	fmt.Fprint(cmd.ErrOrStderr(), prompt)
	answers := make(chan string, 1)
	go func() {
		defer close(answers)
		if line, err := bufio.NewReader(cmd.InOrStdin()).ReadString('\n'); err == nil {
			answers <- text.Fold(strings.TrimSpace(line))
		}
	}()
	select {
	case answer, isAnswered = <-answers:
	case <-cmd.Context().Done():
		fmt.Fprintln(cmd.ErrOrStderr())
	}
	return answer, isAnswered
}

func addYesFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("yes", "y", false, "do not ask for confirmation")
}
