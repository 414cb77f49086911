package cli

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
)

type verifyOptions struct {
	dir, key string
	claim    receipt.Claim
}

func newVerifyCommand() *cobra.Command {
	var o verifyOptions
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check a receipt, offline",
		Long: `Check that a receipt is signed by a key, that its decision follows from its
verdicts, and that it is for the change at HEAD.

A verified receipt exits with its decision, as run does: 0 only for an approval.
One that is unsigned, altered or for another change exits with 2.`,
		Example: `  gtwy-gate verify receipt.json --key team.pub
  gtwy-gate verify receipt.json --key team.pub --base main --head feature`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("verify takes one file\nhint: gtwy-gate run --receipt FILE writes one")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	addDirFlag(cmd, &o.dir)
	flags := cmd.Flags()
	flags.StringVar(&o.key, "key", "", "the signer's `PUBLIC_KEY`, as a file or as text (default: your own)")
	flags.StringVar(&o.claim.Base, "base", "", "require that it is for the whole change onto the branch `REF`")
	flags.StringVar(&o.claim.Head, "head", "", "check it against `REF` instead of HEAD")
	return cmd
}

func (o *verifyOptions) run(cmd *cobra.Command, path string) error {
	refuse := func(err error) error { return fmt.Errorf("%s does not verify: %w", path, err) }
	file, err := receipt.ReadFile(path)
	if err != nil {
		return err
	}
	key, err := publicKey(o.key)
	if err != nil {
		return err
	}
	statement, err := receipt.Open(file, key)
	if err != nil {
		return refuse(err)
	}
	repo, err := evidence.Open(cmd.Context(), o.dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	o.claim.Ignore = []string{fromRoot(repo.Root, ".", path), fromRoot(repo.Root, ".", filepath.Clean(o.key))}
	change, err := receipt.Match(cmd.Context(), repo, statement.Predicate, o.claim)
	if err != nil {
		return refuse(err)
	}
	if err := report.WriteVerified(cmd.OutOrStdout(), statement.Predicate, receipt.KeyID(key), change); err != nil {
		return err
	}
	return exitStatus(statement.Predicate.Decision.ExitCode())
}

// publicKey reads a key that is given as text or as a file. Given none, it is the user's own, or else nil.
func publicKey(given string) (ed25519.PublicKey, error) {
	if strings.TrimSpace(given) == "" {
		own, err := receipt.LocalKey()
		if own == nil {
			return nil, err
		}
		return receipt.Public(own), nil
	}
	if key, err := receipt.ParsePublicKey(given); err == nil {
		return key, nil
	}
	text, err := receipt.ReadFile(given)
	if failure, ok := errors.AsType[*os.PathError](err); ok { // its path could be a mangled private key
		return nil, fmt.Errorf("the key is neither PEM text nor a readable file: %w\nhint: the signer prints it with gtwy-gate key public", failure.Err)
	} else if err != nil {
		return nil, err
	}
	key, err := receipt.ParsePublicKey(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", given, err)
	}
	return key, nil
}
