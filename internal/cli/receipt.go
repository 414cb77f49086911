package cli

import (
	"crypto/ed25519"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

// receiptFile is the flag that asks for a receipt.
type receiptFile struct {
	path string
	key  ed25519.PrivateKey
}

func (r *receiptFile) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.path, "receipt", "", "write a receipt to `FILE`, signed if you have a key")
}

// check finds a bad key or path before a model is paid. It leaves the file as it was, since it may lie in the tree under review.
func (r *receiptFile) check() (err error) {
	if r.path == "" {
		return nil
	}
	if r.key, err = receipt.LocalKey(); err != nil {
		return err
	}
	if _, err := os.Lstat(r.path); err != nil {
		defer os.Remove(r.path)
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("receipt: %w\nhint: give --receipt a file in a folder that you can write to", err)
	}
	return file.Close()
}

func (r *receiptFile) write(cmd *cobra.Command, result gate.Result) error {
	if r.path == "" {
		return nil
	}
	file, err := receipt.Seal(gate.NewStatement(result, gate.Issuance{IssuedAt: time.Now(), GateVersion: version.String()}), r.key)
	if err != nil {
		return err
	}
	if r.key == nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "The receipt is unsigned, so it proves nothing to others. To sign the next one, run: gtwy-gate key new")
	}
	return os.WriteFile(r.path, file, 0o666)
}
