package evidence

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// store is a snapshot's private object folder, which borrows the repository's objects.
// Its git runs in an empty bare repository of its own, where no configuration,
// attribute, replacement or remote of the user's exists.
type store struct {
	format  objectFormat
	objects *catFile
	git     git
	dir     string   // outlives the snapshot, if anything was written to it
	scratch string   // inside dir; removed on close
	lenders []string // the object folders that it borrows from

	// Work in the background belongs to the store, not to the call that started it.
	background context.Context
	stop       context.CancelFunc
	running    sync.WaitGroup

	writing    sync.Mutex
	compressor *zlib.Writer
}

func newStore(dir string, format objectFormat, lenders ...string) (*store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &store{dir: dir, lenders: lenders, format: format}
	if err := s.createScratch(); err != nil {
		return nil, &Error{Category: GitFailed, Cause: "cannot create the snapshot's folder: " + err.Error(), Hint: "make it writable, or free some disk space", err: err}
	}
	s.git = userGit(s.scratch).withSettings(quickWrites...).withEnv(s.objectEnv()...).withEnv("GIT_DIR="+s.scratch,
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS=", "GIT_ATTR_NOSYSTEM=1",
		"HOME="+s.scratch, "XDG_CONFIG_HOME="+s.scratch,
	)
	s.objects = &catFile{git: s.git}
	s.background, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// quickWrites spares private objects the cost of being small or surviving a power cut.
var quickWrites = []string{"core.fsync=none", "core.looseCompression=0", "pack.compression=0"}

func (s *store) createScratch() (err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp(s.dir, "scratch-"); err != nil {
		return err
	}
	config := fmt.Sprintf("[core]\nrepositoryFormatVersion = 1\nbare = true\n[extensions]\nobjectFormat = %s\n", s.format)
	return errors.Join(
		os.Mkdir(filepath.Join(s.scratch, "refs"), 0o700),
		os.WriteFile(filepath.Join(s.scratch, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(s.scratch, "config"), []byte(config), 0o600),
	)
}

// objectEnv makes a git write its objects here.
func (s *store) objectEnv() []string {
	quoted := make([]string, len(s.lenders))
	for i, lender := range s.lenders {
		quoted[i] = cQuote(lender)
	}
	return []string{"GIT_OBJECT_DIRECTORY=" + s.dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(quoted, string(os.PathListSeparator))}
}

func (s *store) close() {
	s.stop()
	s.objects.close()
	s.running.Wait()
	_ = os.RemoveAll(s.scratch) // what stays goes with dir
	_ = os.Remove(s.dir)        // only if it is empty
}

// writeObject stores a loose object and returns its id.
func (s *store) writeObject(kind string, content []byte) (string, error) {
	whole := append(fmt.Appendf(nil, "%s %d\x00", kind, len(content)), content...)
	hash := s.format.newHash()
	hash.Write(whole)
	id := fmt.Sprintf("%x", hash.Sum(nil))

	s.writing.Lock()
	defer s.writing.Unlock()
	var packed bytes.Buffer
	if s.compressor == nil {
		s.compressor, _ = zlib.NewWriterLevel(nil, zlib.NoCompression) // the level is valid
	}
	s.compressor.Reset(&packed)
	if _, err := s.compressor.Write(whole); err != nil {
		return "", err
	}
	if err := s.compressor.Close(); err != nil {
		return "", err
	}
	return id, createOnce(filepath.Join(s.dir, id[:2], id[2:]), packed.Bytes())
}

// createOnce makes the file appear whole. A git that is running may be about to read
// the same object from the repository, and would find the unfinished copy first.
func createOnce(path string, content []byte) error {
	if exists(path) {
		return nil
	}
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	err := os.WriteFile(path+".new", content, 0o600)
	if err == nil {
		err = os.Rename(path+".new", path)
	}
	return err
}

// borrowing returns a temporary store that sees this one's objects and those of another folder, if that exists.
func (s *store) borrowing(other string) (*store, error) {
	lenders := append([]string{s.dir}, s.lenders...)
	if abs, err := filepath.Abs(other); err == nil && other != "" && exists(abs) {
		lenders = append(lenders, abs)
	}
	dir, err := os.MkdirTemp(s.scratch, "objects-")
	if err != nil {
		return nil, brokenFile(err)
	}
	return newStore(dir, s.format, lenders...)
}
