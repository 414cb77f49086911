package receipt

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// KeyVariable holds the text of a signing key, and takes precedence over the user's key file.
const KeyVariable = "GTWY_GATE_SIGNING_KEY"

// LocalKey returns the user's signing key, or nil if none is set.
func LocalKey() (ed25519.PrivateKey, error) {
	source, text := KeyVariable, os.Getenv(KeyVariable)
	if strings.TrimSpace(text) == "" {
		var err error
		if source, err = keyFile(); err != nil {
			return nil, err
		}
		data, err := ReadFile(source)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		text = string(data)
	}
	key, err := ParseKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return key, nil
}

// SaveLocalKey makes key the user's, and returns the file that holds it. It never replaces one.
func SaveLocalKey(key ed25519.PrivateKey) (string, error) {
	path, err := keyFile()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("there is a signing key at %s\nhint: gtwy-gate key public prints its public half; to replace it, move it away first", path)
	} else if err != nil {
		return "", err
	}
	_, err = file.WriteString(EncodeKey(key))
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}

func keyFile() (string, error) {
	settings, err := config.File()
	return filepath.Join(filepath.Dir(settings), "signing-key.pem"), err
}

// ReadFile reads a receipt or a key, also one that an editor or PowerShell saved with a byte order mark.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB\nhint: check that it is the right file", path, maxBytes>>20)
	}
	return data, err
}
