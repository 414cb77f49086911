package cli

import (
	"bufio"
	"os"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

func newEvidenceCommand() *cobra.Command {
	var change selection
	cmd := &cobra.Command{
		Use:   "evidence [PATH...]",
		Short: "Print a change as a review-evidence.v2 artifact",
		Long:  "Print a change as a review-evidence.v2 artifact. The SHA-256 of the output is evidence.sha256 in the result of a run.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			ctx := cmd.Context()
			repo, chosen, err := change.open(ctx, paths)
			if err != nil {
				return err
			}
			defer repo.Close()
			objects, err := process.TempDir("objects")
			if err != nil {
				return err
			}
			defer os.RemoveAll(objects)
			snapshot, err := repo.Capture(ctx, chosen, objects)
			if err != nil {
				return err
			}
			defer snapshot.Close()
			out := bufio.NewWriter(cmd.OutOrStdout())
			if err := snapshot.WriteArtifact(ctx, out); err != nil {
				return err
			}
			return out.Flush()
		},
	}
	change.addFlags(cmd)
	return cmd
}
