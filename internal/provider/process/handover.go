package process

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// handOver points env at a copy in the folder of each file that it names and that another user
// could not open, such as a private certificate authority among the runner's files.
func (f *Folder) handOver(env []string) error {
	for i, entry := range env {
		name, path, _ := strings.Cut(entry, "=")
		info, err := os.Stat(path)
		if err != nil || !filepath.IsAbs(path) || !info.Mode().IsRegular() || strings.HasPrefix(path, f.root) || openToOthers(path, 0o004) {
			continue
		}
		if path, err = f.copyOf(path); err != nil {
			return err
		}
		env[i] = name + "=" + path
	}
	return nil
}

func openToOthers(path string, right fs.FileMode) bool {
	info, err := os.Stat(path)
	parent := filepath.Dir(path)
	return err == nil && info.Mode()&right != 0 && (parent == path || openToOthers(parent, 0o001))
}

func (f *Folder) copyOf(path string) (string, error) {
	original, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer original.Close()
	copied, err := os.CreateTemp(f.root, "*-"+filepath.Base(path))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(copied, original)
	return copied.Name(), errors.Join(err, copied.Close())
}
