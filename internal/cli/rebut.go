package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func newRebutCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "rebut ID TEXT",
		Short: "Answer a finding, for the next round",
		Long: `Say why a finding is mistaken. At the next run its reviewer reads the rebuttal,
and withdraws the finding or upholds it.`,
		Example: `  gtwy-gate rebut 3f9a1c07be "The caller holds the lock: see pool.go:41."`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return fmt.Errorf("rebut needs a finding's id and a text\nhint: gtwy-gate rebut ID %q", "why it is mistaken")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return rebut(cmd, dir, gate.Rebuttal{Finding: args[0], Text: strings.Join(args[1:], " ")})
		},
	}
	addDirFlag(cmd, &dir)
	return cmd
}

func rebut(cmd *cobra.Command, dir string, rebuttal gate.Rebuttal) error {
	ctx := cmd.Context()
	kept, err := openStore(ctx)
	if err != nil {
		return err
	}
	defer kept.Close()
	repository, err := repositoryAt(ctx, kept, dir)
	if err != nil {
		return err
	}
	shown, err := kept.ReviewWithFinding(ctx, repository, rebuttal.Finding)
	if err != nil {
		return err
	}
	if err := kept.Rebut(ctx, shown.Thread, shown.Result.Identity, rebuttal); err != nil {
		return err
	}
	_, err = io.WriteString(cmd.OutOrStdout(), "Rebuttal saved. Its reviewer reads it at the next gtwy-gate run.\n")
	return err
}
