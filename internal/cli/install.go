package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/install"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

func newInstallCommand() *cobra.Command {
	var names []string
	for _, pkg := range provider.Packages() {
		names = append(names, pkg.Name)
	}
	return &cobra.Command{
		Use:   "install [NAME...]",
		Short: "Install tested versions of the reviewers' CLIs",
		Long: "Install tested versions of the reviewers' CLIs with npm, into the gate's own folder.\n" +
			"The gate prefers them to those on PATH, and they use the logins that you already have.\n\n" +
			"With no NAME it installs all: " + strings.Join(names, ", ") + ".",
		ValidArgsFunction: cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			chosen := splitNames(args)
			for i, name := range chosen {
				if chosen[i], err = spelling.Choose("CLI", name, names...); err != nil {
					return fmt.Errorf("%w\nhint: gtwy-gate doctor says how to install any other", err)
				}
			}
			var failures []error
			for _, pkg := range provider.Packages() {
				if len(chosen) > 0 && !slices.Contains(chosen, pkg.Name) {
					continue
				}
				err := installPackage(cmd, pkg)
				if failures = append(failures, err); errors.Is(err, install.ErrNoNPM) || cmd.Context().Err() != nil {
					break
				}
			}
			return errors.Join(failures...)
		},
	}
}

func installPackage(cmd *cobra.Command, pkg provider.Package) error {
	root, err := config.CLIDir()
	if err != nil {
		return err
	}
	dir := filepath.Join(root, pkg.Name)
	if !install.Present(dir, pkg) {
		fmt.Fprintf(cmd.ErrOrStderr(), "installing %s@%s\n", pkg.NPM, pkg.Version)
		if err := install.Into(cmd.Context(), dir, pkg); err != nil {
			return err
		}
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s %s is at %s\n", pkg.Name, pkg.Version, plain.Line(pkg.Executable(dir)))
	return nil
}
