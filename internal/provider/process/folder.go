package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Folder is the private place of one program at a time. The caller may write
// files into it before a run and read them after.
type Folder struct {
	Work string // the working folder
	Home string
	Temp string
	root string
}

// NewFolder makes an empty Folder. The caller closes it.
func NewFolder() (*Folder, error) {
	root, err := TempDir("run")
	if err != nil {
		return nil, err
	}
	f := &Folder{root: root, Work: filepath.Join(root, "work"), Home: filepath.Join(root, "home"), Temp: filepath.Join(root, "tmp")}
	if err := errors.Join(os.Mkdir(f.Work, 0o700), os.Mkdir(f.Home, 0o700), os.Mkdir(f.Temp, 0o700)); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close removes the folder. What resists is tried again when the gate exits.
func (f *Folder) Close() { _ = RemoveAll(f.root) }

func (f *Folder) giveTo(user User) error {
	return filepath.WalkDir(f.root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, user.UID, user.GID)
	})
}

// TempDir makes a private folder, named after pattern as by [os.MkdirTemp].
// The caller removes it. If the gate exits or is killed first, the watchdog does.
func TempDir(pattern string) (string, error) {
	prefix, err := watchedPrefix()
	dir := ""
	if err == nil {
		dir, err = os.MkdirTemp(filepath.Dir(prefix), filepath.Base(prefix)+pattern)
	}
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary folder: %w\nhint: set TMPDIR to a folder that you can write to", err)
	}
	return dir, nil
}

// RemoveAll is [os.RemoveAll], also where a program has left read-only folders.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal reports what matters
		}
		return nil
	})
	return os.RemoveAll(dir)
}
