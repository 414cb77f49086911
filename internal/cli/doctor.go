package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/doctor"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
)

type doctorOptions struct {
	dir  string
	live bool
}

func newDoctorCommand() *cobra.Command {
	var o doctorOptions
	cmd := &cobra.Command{
		Use:   "doctor [REVIEWER...]",
		Short: "Check that this machine can run reviews",
		Long: `Check git, configuration, storage, confinement, policy, and each reviewer's program, version and login.
Each problem comes with its fix. The exit status is 1 if one of them would stop a review.

With --live, each reviewer that is ready also reviews a sample change, at the cost of one full-sized
prompt (about 40,000 tokens). It has to find a planted bug, quote a marker from the middle of the
prompt and a file from the view, and not reach a canary outside the view. None of your code is sent.`,
		Example: `  gtwy-gate doctor
  gtwy-gate doctor --live claude codex`,
		ValidArgsFunction: completeReviewers,
		RunE:              o.run,
	}
	addDirFlag(cmd, &o.dir)
	cmd.Flags().BoolVar(&o.live, "live", false, "also have each reviewer review a sample change, which calls its model")
	return cmd
}

func (o *doctorOptions) run(cmd *cobra.Command, args []string) error {
	names, err := gate.ParseReviewers(splitNames(args))
	if err != nil {
		return err
	}
	examination := doctor.Examine(cmd.Context(), o.dir, names)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	checks := examination.Checks
	if err := doctor.Write(cmd.OutOrStdout(), checks); err != nil {
		return err
	}
	if o.live && len(examination.Ready) > 0 {
		trials, err := reviewSample(cmd, examination)
		if err != nil {
			return err
		}
		checks = append(checks, trials...)
	}
	if !doctor.Healthy(checks) {
		return exitStatus(1)
	}
	return nil
}

func reviewSample(cmd *cobra.Command, examination doctor.Examination) ([]doctor.Check, error) {
	fmt.Fprintln(cmd.ErrOrStderr(), "\nThe sample change has a bug, so each reviewer should require changes.")
	live := report.NewLive(cmd.ErrOrStderr(), examination.Ready)
	checks, err := examination.Live(cmd.Context(), live.Update)
	live.Close()
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(cmd.OutOrStdout())
	return checks, doctor.Write(cmd.OutOrStdout(), checks)
}

// splitNames takes names as separate arguments, or with commas as --reviewers does.
func splitNames(args []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(args, " "), ",", " "))
}
