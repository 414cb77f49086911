package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/reason"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

type reasonOptions struct {
	request                        reason.Request
	selection                      selection
	files                          []string
	format, resume, cancel         string
	change, allowAPIUpload, dryRun bool
}

func newReasonCommand() *cobra.Command {
	var o reasonOptions
	cmd := &cobra.Command{
		Use:   "reason PROMPT",
		Short: "Work a hard problem out with several models in parallel (Multi GPT)",
		Long: `Work a hard problem out in stages: a planner, solvers in parallel, then a loop that merges,
refines and judges their solutions. Nothing is written to your files. The answer is advice,
never a verdict. With - as the prompt, it is read from stdin.`,
		Example: `  gtwy-gate reason "Which index makes this query fast?" --file schema.sql
  gtwy-gate reason --change --providers codex,claude "What would break under load?"
  gtwy-gate reason --resume k3xq7m2aapte`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.files, "file", nil, "show the models the file at `PATH`; may be repeated")
	flags.StringSliceVar(&o.request.Providers, "providers", []string{reason.DefaultProvider}, "spread the solvers over these `NAMES`; the first also plans and judges")
	flags.StringVar(&o.request.Tuning.Model, "model", "", "the first provider's `MODEL` (default: its own)")
	flags.StringVar(&o.request.Tuning.Effort, "effort", "", "reasoning effort: "+strings.Join(reason.Efforts, ", ")+" (default "+reason.DefaultEffort+")")
	flags.IntVar(&o.request.Iterations, "max-iterations", reason.DefaultIterations, "rounds of merging and judging, at most")
	flags.IntVar(&o.request.Approaches, "max-approaches", reason.DefaultApproaches, "solvers, at most")
	flags.BoolVar(&o.change, "change", false, "show the models the current change, and let them read the repository")
	o.selection.addFlags(cmd)
	flags.BoolVar(&o.allowAPIUpload, "allow-api-upload", false, "let the gate upload the change to API providers")
	flags.BoolVar(&o.dryRun, "dry-run", false, "check the input, say how many calls a run may make, and send nothing")
	flags.StringVar(&o.format, "format", "text", "text or json")
	flags.StringVar(&o.resume, "resume", "", "continue the run `ID`, or show its answer")
	flags.StringVar(&o.cancel, "cancel", "", "cancel the run `ID`, in whichever process it is")
	cmd.MarkFlagsMutuallyExclusive("resume", "cancel", "dry-run")
	completeWith(cmd, "effort", reason.Efforts...)
	completeWith(cmd, "format", "text", "json")
	return cmd
}

func (o *reasonOptions) run(cmd *cobra.Command, words []string) (err error) {
	ctx := cmd.Context()
	if o.format, err = spelling.Choose("format", o.format, "text", "json"); err != nil {
		return err
	}
	settings, err := config.Load()
	if err != nil {
		return err
	}
	if err := o.read(cmd, words); err != nil {
		return err
	}
	providers := provider.NewRegistry(settings, provider.Options{})
	if o.dryRun {
		return o.check(ctx, cmd.OutOrStdout(), providers)
	}
	kept, err := store.OpenForJobs(ctx, settings)
	if err != nil {
		return err
	}
	defer kept.Close()
	jobs := job.New(kept)
	defer jobs.Close()
	reason.Handle(jobs, providers)

	var status reason.Status
	switch {
	case o.cancel != "":
		if status, err = reason.Cancel(ctx, jobs, o.cancel); err == nil {
			err = o.write(cmd, status, fmt.Sprintf("Run %s: %s", status.JobID, status.Status))
		}
		return err
	case o.resume != "":
		status, err = reason.Resume(ctx, jobs, o.resume)
	default:
		fmt.Fprintln(cmd.ErrOrStderr(), reasonBudget(o.request))
		status, err = reason.Start(ctx, jobs, o.request)
	}
	if err != nil {
		return err
	}
	if kept.Durable() && status.Status == job.Running {
		fmt.Fprintln(cmd.ErrOrStderr(), "If it is interrupted, continue with: gtwy-gate reason --resume", status.JobID)
	}
	return o.follow(cmd, jobs, status.JobID)
}

// read completes the request from the arguments, the files and the flags that choose a change.
func (o *reasonOptions) read(cmd *cobra.Command, words []string) (err error) {
	if o.resume+o.cancel != "" {
		if len(words) > 0 || slices.ContainsFunc([]string{"file", "providers", "model", "effort", "max-iterations", "max-approaches", "change"}, cmd.Flags().Changed) {
			return errors.New("a run keeps the prompt and the settings that it started with\nhint: give only its id")
		}
		return nil
	}
	if o.request.Prompt = strings.Join(words, " "); o.request.Prompt == "-" {
		text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), reason.MaxPromptBytes+1))
		if o.request.Prompt = string(text); err != nil {
			return err
		}
	}
	if o.request.Iterations == 0 || o.request.Approaches == 0 {
		return errors.New("--max-iterations and --max-approaches cannot be 0\nhint: give at least 1")
	}
	for i := range o.files {
		if o.files[i], err = filepath.Abs(o.files[i]); err != nil {
			return err
		}
	}
	if o.request.Files, err = reason.ReadFiles(o.files); err != nil {
		return err
	}
	if o.change || slices.ContainsFunc([]string{"directory", "scope", "base", "head"}, cmd.Flags().Changed) {
		repo, chosen, err := o.selection.open(cmd.Context(), nil)
		if err != nil {
			return err
		}
		defer repo.Close()
		o.request.Change = &reason.Change{Dir: repo.Root, Selection: chosen, AllowAPIUpload: o.allowAPIUpload}
	}
	o.request, err = o.request.WithDefaults()
	return err
}

func (o *reasonOptions) check(ctx context.Context, out io.Writer, providers *provider.Registry) error {
	run, err := reason.Prepare(ctx, providers, o.request)
	if err != nil {
		return err
	}
	run.Close()
	if o.format == "json" {
		return json.NewEncoder(out).Encode(map[string]int{"max_calls": o.request.MaxCalls()})
	}
	_, err = fmt.Fprintln(out, reasonBudget(o.request))
	return err
}

func reasonBudget(request reason.Request) string {
	return fmt.Sprintf("This run makes up to %d model calls, to %s.", request.MaxCalls(), strings.Join(request.Providers, ", "))
}

// follow shows a run's progress until it ends, and then its outcome.
func (o *reasonOptions) follow(cmd *cobra.Command, jobs *job.Manager, id string) error {
	live := report.NewLive(cmd.ErrOrStderr(), []string{"reason"})
	status, err := reason.Await(cmd.Context(), jobs, id, func(s reason.Status) bool {
		if stages := stagesRunning(s.Progress); stages != "" && s.Status == job.Running {
			live.Update(gate.Progress{Reviewer: "reason", Activity: wording.Join(stages, spent(s.Progress))})
		}
		return false
	})
	live.Close()
	if err != nil {
		return err
	}
	if status.Result == nil {
		return o.unanswered(cmd, status)
	}
	for _, stage := range status.Progress.Stages {
		if failed := stage.Fallbacks; len(failed) > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %d of %s failed: %s\n", stage.Stage, len(failed), wording.Count(stage.Started, "call"), plain.Text(failed[0]))
		}
	}
	fmt.Fprintln(cmd.ErrOrStderr(), wording.Join("Done", wording.Count(status.Result.Metadata.Iterations, "iteration"), spent(status.Progress)))
	return o.write(cmd, status, status.Result.FinalAnswer)
}

func (o *reasonOptions) unanswered(cmd *cobra.Command, status reason.Status) error {
	why, exit := "cancelled", exitCancelled
	if status.Error != nil {
		why, exit = status.Error.Error, gate.DecisionBlocked.ExitCode()
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "gtwy-gate:", plain.Text(why))
	if err := o.write(cmd, status, ""); err != nil {
		return err
	}
	return exitStatus(exit)
}

func (o *reasonOptions) write(cmd *cobra.Command, status reason.Status, text string) (err error) {
	if o.format == "json" {
		return report.WriteJSON(cmd.OutOrStdout(), status)
	}
	if text != "" {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), plain.Text(text))
	}
	return err
}

func stagesRunning(progress reason.Progress) string {
	var stages []string
	for _, stage := range progress.Stages {
		if stage.Running() > 0 {
			stages = append(stages, stage.String())
		}
	}
	return strings.Join(stages, ", ")
}

func spent(progress reason.Progress) string {
	return wording.Join(fmt.Sprintf("%d of at most %d calls", progress.Usage.Calls, progress.MaxCalls), wording.Tokens(progress.Usage), wording.Cost(progress.Usage))
}
