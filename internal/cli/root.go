// Package cli is the command line: one file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

const (
	exitUsage     = 2
	exitCancelled = 130
)

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs one command and returns the process's exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)

	status, said := errors.AsType[exitStatus](err)
	switch {
	case err == nil:
		return 0
	case said:
		return int(status)
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "gtwy-gate: cancelled")
		return exitCancelled
	default:
		fmt.Fprintln(stderr, "gtwy-gate:", plain.Text(secret.Redact(err.Error())))
		return exitUsage
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "gtwy-gate",
		Short:         "Pass a change only when every AI reviewer approves it unconditionally",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nhint: see %s --help", err, cmd.CommandPath())
	})
	addGroup(root, "Review:", newRunCommand(), newRebutCommand(), newFixCommand(), newReasonCommand())
	addGroup(root, "Look up and check:", newLogCommand(), newShowCommand(), newEvidenceCommand(), newVerifyCommand(), newReplayCommand())
	addGroup(root, "Set up:", newDoctorCommand(), newInstallCommand(), newInitCommand(), newHookCommand(), newKeyCommand())
	addGroup(root, "Serve:", newActionCommand(), newMCPCommand())
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "gtwy-gate", version.String()) },
	})
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}
