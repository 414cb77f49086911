package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

type showOptions struct {
	dir, format string
	prompts     bool
}

func newShowCommand() *cobra.Command {
	var o showOptions
	cmd := &cobra.Command{
		Use:   "show [ID]",
		Short: "Print a stored review; without an id, this repository's last",
		Args:  cobra.MaximumNArgs(1),
		RunE:  o.run,
	}
	addDirFlag(cmd, &o.dir)
	addFormatFlag(cmd, &o.format)
	cmd.Flags().BoolVar(&o.prompts, "prompts", false, "print what the reviewers were sent instead")
	cmd.MarkFlagsMutuallyExclusive("format", "prompts")
	return cmd
}

func (o *showOptions) run(cmd *cobra.Command, ids []string) error {
	ctx := cmd.Context()
	format, err := report.ParseFormat(o.format)
	if err != nil {
		return err
	}
	kept, err := openStore(ctx)
	if err != nil {
		return err
	}
	defer kept.Close()
	found, err := o.find(ctx, kept, ids)
	if err != nil {
		return err
	}
	if o.prompts {
		return writePrompts(ctx, cmd.OutOrStdout(), kept, found.Result)
	}
	return report.Write(cmd.OutOrStdout(), format, found.Result)
}

func (o *showOptions) find(ctx context.Context, kept *store.Store, ids []string) (store.Review, error) {
	if len(ids) > 0 {
		return kept.Review(ctx, ids[0])
	}
	repository, err := repositoryAt(ctx, kept, o.dir)
	if err != nil {
		return store.Review{}, err
	}
	last, err := kept.Reviews(ctx, store.Filter{Repository: repository, Limit: 1})
	if err != nil {
		return store.Review{}, err
	}
	if len(last) == 0 {
		return store.Review{}, errors.New("this repository has no reviews yet\nhint: start one with gtwy-gate run")
	}
	return last[0], nil
}

func writePrompts(ctx context.Context, w io.Writer, kept *store.Store, result gate.Result) error {
	printed := map[string]bool{}
	for _, review := range result.Reviewers {
		for _, digest := range review.PromptSHA256 {
			text, err := kept.Prompt(ctx, digest)
			switch {
			case errors.Is(err, store.ErrNotFound):
				text = "(expired)"
			case err != nil:
				return err
			case printed[digest]:
				text = "(as above)"
			}
			printed[digest] = true
			fmt.Fprintf(w, "==> %s, sha256 %s <==\n%s\n\n", review.Name, digest, plain.Text(secret.Redact(text))) // an earlier version stored prompts unredacted
		}
	}
	if len(printed) == 0 {
		return fmt.Errorf("no model answered a prompt in review %s\nhint: leave out --prompts to see why", result.ID)
	}
	return nil
}
