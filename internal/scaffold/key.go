package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
)

// signingKey returns the files of a work tree's key pair, which it makes the first time.
// A new key on every call would void the record of rounds that the old one signed.
func signingKey(workTree string) (private, public string, err error) {
	state, err := config.StateDir()
	if err != nil {
		return "", "", err
	}
	dir := filepath.Join(state, "action-keys")
	if inside(dir, workTree) {
		return "", "", fmt.Errorf("the signing key would be written to %s, inside the work tree, where it could be committed\n"+
			"hint: set GTWY_GATE_HOME to a folder outside it", dir)
	}
	name := filepath.Join(dir, filepath.Base(workTree)+"-"+gate.Digest(workTree)[:8])
	private, public = name+".pem", name+".pub"

	text, err := os.ReadFile(private)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(receipt.EncodeKey(receipt.NewKey()))
		if err = os.MkdirAll(dir, 0o700); err == nil {
			err = os.WriteFile(private, text, 0o600)
		}
	}
	if err != nil {
		return "", "", fmt.Errorf("%w\nhint: set GTWY_GATE_HOME to a folder that you can write to", err)
	}
	key, err := receipt.ParseKey(string(text))
	if err != nil {
		return "", "", fmt.Errorf("%s is not a signing key\nhint: remove it to get a new one", private)
	}
	return private, public, os.WriteFile(public, []byte(receipt.EncodePublicKey(receipt.Public(key))), 0o644)
}

// inside reports whether path, which need not exist yet, leads into folder by any spelling or link.
func inside(path, folder string) bool {
	top, err := os.Stat(folder)
	for ; err == nil; path = filepath.Dir(path) {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, top) {
			return true
		}
		if path == filepath.Dir(path) {
			break
		}
	}
	return false
}
