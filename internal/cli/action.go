package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/internal/action"
)

func newActionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "action",
		Short: "Review a pull request, as a step of a GitHub Actions job",
		Long: `Review the pull request of the job's event, and post the gtwy-gate status.

This is the entry point of the container action. As a plain step it reads the same
inputs from INPUT_GITHUB_TOKEN, INPUT_REVIEWERS, INPUT_CONFIG and INPUT_SIGNING_KEY.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return exitStatus(action.Run(cmd.Context(), os.Environ(), cmd.OutOrStdout()))
		},
	}
}
