package cli

import (
	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/scaffold"
)

func newInitCommand() *cobra.Command {
	var dir string
	var options scaffold.Options
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set a repository up for the GitHub Action",
		Long: `Write a policy and a workflow, make a signing key outside the work tree, and print the remaining
steps as commands. A file that is already there is kept.`,
		Example: `  gtwy-gate init
  gtwy-gate init --reviewers claude,codex --advisory`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := config.Load()
			if err != nil {
				return err
			}
			repo, err := evidence.Open(cmd.Context(), dir)
			if err != nil {
				return err
			}
			defer repo.Close()
			options.Reviewers = splitNames(options.Reviewers)
			return scaffold.Init(cmd.Context(), repo, provider.NewRegistry(settings, provider.Options{}), options, cmd.OutOrStdout())
		},
	}
	addDirFlag(cmd, &dir)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Reviewers, "reviewers", nil, "require these `NAMES` (default: claude, codex and gemini)")
	flags.StringVar(&options.Action, "action", "", "run the Action from `OWNER/REPOSITORY@REF` (default: this version)")
	flags.BoolVar(&options.Advisory, "advisory", false, "try the gate under another status name, with no red mark")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("reviewers", completeReviewers))
	return cmd
}
