package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

type runOptions struct {
	change  selection
	terms   terms
	format  string
	dryRun  bool
	receipt receiptFile
}

func newRunCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run [PATH...]",
		Short: "Review the current change",
		Long: `Review the current change, and exit with the decision:

  0  APPROVED_UNCONDITIONALLY  every required reviewer approves
  1  CHANGES_REQUIRED          a finding is open
  2  bad usage, configuration or evidence, or nothing to review
  3  BLOCKED_EXTERNAL          a reviewer gave no verdict
  4  PARTIAL_REVIEW            approved, but flags left out files or part of the policy`,
		Example: `  gtwy-gate run
  gtwy-gate run --reviewers claude,codex --stance adversarial
  gtwy-gate run --scope commit --dry-run`,
		RunE: o.run,
	}
	o.change.addFlags(cmd)
	o.terms.addFlags(cmd)
	o.terms.addCheckoutFlags(cmd)
	addFormatFlag(cmd, &o.format)
	o.receipt.addFlag(cmd)
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the files, roster, parts and estimated tokens, and send nothing")
	return cmd
}

func addFormatFlag(cmd *cobra.Command, format *string) {
	cmd.Flags().StringVar(format, "format", "text", "text, json, markdown or sarif")
	completeWith(cmd, "format", "text", "json", "markdown", "sarif")
}

func (o *runOptions) run(cmd *cobra.Command, paths []string) error {
	ctx := cmd.Context()
	format, err := report.ParseFormat(o.format)
	if err != nil {
		return err
	}
	engine, closeEngine, err := openEngine(ctx)
	if err != nil {
		return err
	}
	defer closeEngine()
	repo, chosen, err := o.change.open(ctx, paths)
	if err != nil {
		return err
	}
	defer repo.Close()
	request, err := o.terms.request(ctx, repo, chosen)
	if err != nil {
		return err
	}
	round, err := engine.Prepare(ctx, request)
	if err != nil {
		return err
	}
	defer round.Close()
	if o.dryRun {
		return report.WritePlan(cmd.OutOrStdout(), format, round.Plan())
	}

	if err := o.receipt.check(); err != nil {
		return err
	}
	result, err := runLive(cmd, round)
	if err != nil {
		return err
	}
	if err := errors.Join(o.receipt.write(cmd, result), report.Write(cmd.OutOrStdout(), format, result)); err != nil {
		return err
	}
	return exitStatus(result.Decision.ExitCode())
}

// runLive runs a round with a progress line for each reviewer on stderr.
func runLive(cmd *cobra.Command, round *review.Round) (gate.Result, error) {
	var roster []string
	for _, seat := range round.Plan().Seats {
		roster = append(roster, seat.Name)
	}
	live := report.NewLive(cmd.ErrOrStderr(), roster)
	defer live.Close()
	return round.Run(cmd.Context(), live.Update)
}
