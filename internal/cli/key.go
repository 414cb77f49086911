package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
)

func newKeyCommand() *cobra.Command {
	return group("key", "Manage the key that signs receipts",
		&cobra.Command{
			Use:   "new",
			Short: "Make your signing key, and print its public half",
			Args:  cobra.NoArgs,
			RunE:  makeKey,
		},
		&cobra.Command{
			Use:   "public [FILE]",
			Short: "Print the public half of your signing key, or of the one in FILE",
			Args:  cobra.MaximumNArgs(1),
			RunE:  printPublicKey,
		})
}

// group is a command that only holds others. Left to cobra, it would answer a misspelt one with its help and status 0.
func group(name, summary string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(members...)
	return cmd
}

func makeKey(cmd *cobra.Command, _ []string) error {
	key := receipt.NewKey()
	path, err := receipt.SaveLocalKey(key)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Your signing key is in %s. Whoever checks your receipts needs its public half:\n", plain.Line(path))
	_, err = fmt.Fprint(cmd.OutOrStdout(), receipt.EncodePublicKey(receipt.Public(key)))
	return err
}

func printPublicKey(cmd *cobra.Command, args []string) error {
	key, err := publicKey(cmp.Or(args...))
	if key == nil {
		return cmp.Or(err, errors.New("you have no signing key\nhint: run: gtwy-gate key new"))
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), receipt.EncodePublicKey(key))
	return err
}
