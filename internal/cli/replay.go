package cli

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/replay"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

type replayOptions struct {
	terms             terms
	dir, head, format string
	last              int
	dryRun, yes       bool
}

func newReplayCommand() *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "See what the gate would have made of changes that are already merged",
		Long: `Review the last changes on the default branch, and report how many each reviewer
and the whole roster would have stopped, why, and at what time and cost.

It shows an estimate first, and on a terminal asks before it calls a model.
It exits with 0 whatever was found, or with 3 if a reviewer gave no verdict.`,
		Example: `  gtwy-gate replay --last 20 --reviewers claude,codex
  gtwy-gate replay --policy draft.toml --dry-run`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	addDirFlag(cmd, &o.dir)
	o.terms.addFlags(cmd)
	flags := cmd.Flags()
	flags.IntVarP(&o.last, "last", "n", 10, "replay the last `N` changes")
	flags.StringVar(&o.head, "head", "", "count back from `REF` instead of the default branch")
	flags.StringVar(&o.format, "format", "text", "text or json")
	flags.BoolVar(&o.dryRun, "dry-run", false, "show the estimate, and send nothing")
	flags.BoolVarP(&o.yes, "yes", "y", false, "go on after the estimate without asking")
	completeWith(cmd, "format", "text", "json")
	return cmd
}

func (o *replayOptions) run(cmd *cobra.Command, _ []string) error {
	ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
	format, err := spelling.Choose("format", o.format, report.Text, report.JSON)
	if err != nil {
		return err
	}
	engine, closeEngine, err := openEngine(ctx)
	if err != nil {
		return err
	}
	defer closeEngine()
	repo, err := evidence.Open(ctx, o.dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	request, err := o.terms.request(ctx, repo, evidence.Selection{})
	if err != nil {
		return err
	}
	if request.Override != nil { // a replay approves nothing, so it may try any policy as the real one
		request.Policy, request.Override = *request.Override, nil
	}
	plan, err := replay.Plan(ctx, engine, request, strings.TrimSpace(o.head), o.last)
	if err != nil {
		return err
	}
	estimate := plan.Estimate()
	if o.dryRun {
		return report.WriteEstimate(cmd.OutOrStdout(), format, estimate)
	}
	if err := report.WriteEstimate(stderr, report.Text, estimate); err != nil {
		return err
	}
	if estimate.CallsModel() && !o.yes && !agrees(cmd) {
		fmt.Fprintln(stderr, "Nothing was sent.")
		return exitStatus(exitCancelled)
	}

	fmt.Fprintln(stderr)
	err = plan.Run(ctx, func(i int, round *review.Round) (gate.Result, error) {
		fmt.Fprintf(stderr, "Reviewing %s (%d of %d)\n", wording.Abbreviate(plan.Changes[i].Commit), i+1, len(plan.Changes))
		return runLive(cmd, round)
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(stderr)
	summary := plan.Summary()
	if err := report.WriteReplay(cmd.OutOrStdout(), format, summary); err != nil {
		return err
	}
	if slices.ContainsFunc(summary.Reviewers, func(t replay.Tally) bool { return t.NoVerdict > 0 }) {
		return exitStatus(gate.DecisionBlocked.ExitCode())
	}
	return nil
}

// agrees asks whoever is at the terminal. A script has agreed by running the command.
func agrees(cmd *cobra.Command) bool {
	if in, ok := cmd.InOrStdin().(*os.File); !ok || !term.IsTerminal(int(in.Fd())) {
		return true
	}
	fmt.Fprint(cmd.ErrOrStderr(), "\nGo on? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // the end of input is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-cmd.Context().Done():
		return false
	}
}
