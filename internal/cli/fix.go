package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/fix"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

type fixOptions struct {
	change               selection
	terms                terms
	with, verify, format string
}

func newFixCommand() *cobra.Command {
	var o fixOptions
	cmd := &cobra.Command{
		Use:   "fix --with PROVIDER [TASK]",
		Short: "Have an implementer fix findings until every reviewer approves",
		Long: `Review the current change, have an implementer fix what was found, and review
again, until the roster approves, is blocked, or a round changes nothing.
With a TASK, the implementer does that first.

It works in a separate worktree and commits to a new branch. Your own files,
index and branch are never touched. It exits as run does.`,
		Example: `  gtwy-gate fix --with codex --verify 'go test ./...'
  gtwy-gate fix --with claude --verify 'npm ci && npm test' 'Add a --json flag'`,
		RunE: o.run,
	}
	o.change.addFlags(cmd)
	o.terms.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.with, "with", "", "the `PROVIDER` that edits")
	flags.StringVar(&o.verify, "verify", "", "a shell `COMMAND` that has to pass; it runs the implementer's code with your rights")
	flags.StringVar(&o.format, "format", "text", "text or json")
	completeWith(cmd, "format", "text", "json")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("with", completeReviewers))
	return cmd
}

func (o *fixOptions) run(cmd *cobra.Command, task []string) error {
	ctx := cmd.Context()
	if strings.TrimSpace(o.with) == "" {
		return errors.New("no implementer was named\nhint: add one, as in --with codex")
	}
	name, nameErr := gate.ParseReviewer(o.with)
	format, formatErr := spelling.Choose("format", o.format, report.Text, report.JSON)
	settings, settingsErr := config.Load()
	if err := cmp.Or(nameErr, formatErr, settingsErr); err != nil {
		return err
	}
	engine, closeEngine, err := openEngine(ctx)
	if err != nil {
		return err
	}
	defer closeEngine()
	repo, chosen, err := o.change.open(ctx, nil)
	if err != nil {
		return err
	}
	defer repo.Close()
	loop := fix.Loop{
		Engine: engine, Task: strings.TrimSpace(strings.Join(task, " ")), Verify: strings.TrimSpace(o.verify), Observer: fixObserver{cmd},
		Runner: process.NewRunner(process.Options{Parallel: 1, Silence: settings.Run.Silence.Duration}),
	}
	if loop.Implementer, err = engine.Providers.Lookup(name); err != nil {
		return err
	}
	if loop.Request, err = o.terms.request(ctx, repo, chosen); err != nil {
		return err
	}

	outcome, err := loop.Run(ctx)
	if err != nil {
		if outcome.Branch != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "The work so far is on the branch %s. It is not approved.\n", outcome.Branch)
		}
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr())
	if err := report.WriteFix(cmd.OutOrStdout(), format, outcome); err != nil {
		return err
	}
	return exitStatus(outcome.ExitCode())
}

// fixObserver shows a loop's steps on stderr.
type fixObserver struct{ cmd *cobra.Command }

func (o fixObserver) Review(round *review.Round) (gate.Result, error) {
	result, err := runLive(o.cmd, round)
	if err == nil {
		o.Say("review " + result.ID + ": " + wording.Grounds(result))
	}
	return result, err
}

func (o fixObserver) Watch(name string, step func(report func(activity string))) {
	live := report.NewLive(o.cmd.ErrOrStderr(), []string{name})
	defer live.Close()
	step(func(activity string) { live.Update(gate.Progress{Reviewer: name, Activity: activity}) })
}

func (o fixObserver) Say(text string) { report.WriteStep(o.cmd.ErrOrStderr(), text) }
