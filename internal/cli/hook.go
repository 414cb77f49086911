package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/hook"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

type hookOptions struct {
	dir, base      string
	reviewers      []string
	run, preCommit bool
}

func newHookCommand() *cobra.Command {
	var o hookOptions
	install := &cobra.Command{
		Use:   "install",
		Short: "Refuse to push commits that have no approval",
		Long:  "Add a check to this repository's pre-push hook: git then pushes a branch only if exactly\nits commits have been approved. An existing hook keeps running, after the check.",
		Args:  cobra.NoArgs,
		RunE:  o.install,
	}
	uninstall := &cobra.Command{Use: "uninstall", Short: "Take the check out of the hook again", Args: cobra.NoArgs, RunE: o.uninstall}
	check := &cobra.Command{
		Use:   "check [REMOTE URL]",
		Short: "Check the refs that git pipes in, as the hook does",
		Args:  cobra.MaximumNArgs(2),
		RunE:  o.check,
	}
	for _, cmd := range []*cobra.Command{install, check} {
		cmd.Flags().BoolVar(&o.run, "run", false, "review what has no approval, instead of printing the command")
		cmd.Flags().StringVar(&o.base, "base", "", "compare against `REF` instead of the default branch")
		cmd.Flags().StringSliceVar(&o.reviewers, "reviewers", nil, "require approval by these `NAMES`, where no policy names any")
	}
	check.Flags().BoolVar(&o.preCommit, "pre-commit", false, "take the ref from the pre-commit framework")
	for _, cmd := range []*cobra.Command{install, uninstall, check} {
		addDirFlag(cmd, &o.dir)
	}
	return group("hook", "Gate git push on a stored approval", install, uninstall, check)
}

// terms are the flags that the hook passes on to a review.
func (o *hookOptions) terms(base string) []string {
	var args []string
	if base != "" {
		args = append(args, "--base", base)
	}
	if len(o.reviewers) > 0 {
		args = append(args, "--reviewers", strings.Join(o.reviewers, ","))
	}
	return args
}

// folder returns the repository's hooks folder, and whether other repositories may use it too.
func (o *hookOptions) folder(ctx context.Context) (folder string, shared bool, err error) {
	repo, err := evidence.Open(ctx, o.dir)
	if err != nil {
		return "", false, err
	}
	defer repo.Close()
	folder, err = repo.HooksDir(ctx)
	return folder, !filepath.IsLocal(fromRoot(repo.Root, ".", folder)) && !filepath.IsLocal(fromRoot(repo.CommonDir, ".", folder)), err
}

func (o *hookOptions) install(cmd *cobra.Command, _ []string) (err error) {
	if o.reviewers, err = gate.ParseReviewers(o.reviewers); err != nil {
		return err
	}
	folder, shared, err := o.folder(cmd.Context())
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := append([]string{"hook", "check"}, o.terms(o.base)...)
	if o.run {
		args = append(args, "--run")
	}
	path, err := hook.Install(folder, self, args)
	if err != nil {
		return fmt.Errorf("%w\nhint: put that right, or point core.hooksPath at another folder", err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s now checks each push for an approval.\n", plain.Line(path))
	if shared {
		fmt.Fprintln(cmd.OutOrStdout(), "That holds for every repository whose core.hooksPath is this folder.")
	}
	return nil
}

func (o *hookOptions) uninstall(cmd *cobra.Command, _ []string) error {
	folder, _, err := o.folder(cmd.Context())
	if err != nil {
		return err
	}
	switch removed, err := hook.Uninstall(folder); {
	case err != nil:
		return err
	case removed:
		fmt.Fprintln(cmd.OutOrStdout(), "Pushes are no longer checked.")
	default:
		fmt.Fprintf(cmd.OutOrStdout(), "No hook in %s holds the check.\n", plain.Line(folder))
	}
	return nil
}

func (o *hookOptions) check(cmd *cobra.Command, _ []string) (err error) {
	ctx := cmd.Context()
	var pushes []hook.Push
	if o.preCommit {
		pushes, err = hook.PreCommitPushes()
	} else {
		pushes, err = hook.ReadPushes(cmd.InOrStdin())
	}
	if err != nil || len(pushes) == 0 {
		return err
	}
	checker := hook.Checker{Base: o.base}
	if checker.Reviewers, err = gate.ParseReviewers(o.reviewers); err != nil {
		return err
	}
	if checker.Repo, err = evidence.Open(ctx, o.dir); err != nil {
		return err
	}
	defer checker.Repo.Close()
	if checker.Policy, err = review.LocalPolicy(ctx, checker.Repo); err != nil {
		return err
	}
	if broken := checker.Policy.Broken; broken != nil {
		cause, _, _ := strings.Cut(broken.Error(), "\nhint: ")
		return fmt.Errorf("%s\nhint: nothing can be approved until that is fixed; push the fix with git push --no-verify", cause)
	}
	if checker.Store, err = openStore(ctx); err != nil {
		return err
	}
	defer checker.Store.Close()

	status := 0
	for _, push := range pushes {
		passes, err := o.checkPush(cmd, checker, push)
		if err != nil {
			return fmt.Errorf("%s: %w", push.Head(), err)
		}
		if !passes {
			status = 1
		}
	}
	return exitStatus(status)
}

func (o *hookOptions) checkPush(cmd *cobra.Command, checker hook.Checker, push hook.Push) (bool, error) {
	outcome, err := checker.Check(cmd.Context(), push)
	if err != nil {
		return false, err
	}
	args := slices.Concat([]string{"--head", push.Head()}, o.terms(outcome.Base))
	if !outcome.Passes && o.run {
		if err := runAs(cmd, append(args, "--directory", o.dir)); err != nil {
			return false, err
		}
		// The branch may have moved meanwhile: only the commit that git is pushing counts.
		if outcome, err = checker.Check(cmd.Context(), push); err != nil {
			return false, err
		}
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "gtwy-gate:", plain.Line(push.Head()), outcome.Reason)
	if !outcome.Passes && !o.run {
		fmt.Fprintln(cmd.ErrOrStderr(), "hint: run: gtwy-gate run", plain.Line(plain.Command(args...)))
	}
	return outcome.Passes, nil
}

// runAs does what `gtwy-gate run` does with the arguments. Any decision is a success.
func runAs(parent *cobra.Command, args []string) error {
	run := newRunCommand()
	run.SilenceErrors, run.SilenceUsage = true, true
	run.SetArgs(args)
	run.SetOut(parent.ErrOrStderr()) // the stdout of a hook is git's, which --porcelain needs for itself
	run.SetErr(parent.ErrOrStderr())
	if err := run.ExecuteContext(parent.Context()); !errors.As(err, new(exitStatus)) {
		return err
	}
	return nil
}
