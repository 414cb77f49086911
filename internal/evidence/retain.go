package evidence

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// CanRetainObjects reports whether the snapshot has objects of its own that may outlive it:
// files of the working tree, none of which holds anything that is redacted elsewhere.
func (s *Snapshot) CanRetainObjects(ctx context.Context) bool {
	files := slices.DeleteFunc(slices.Concat(s.work.unstaged, s.work.untracked), func(e edit) bool { return blobID(e.blob) == "" })
	ids := make([]string, len(files))
	for i, file := range files {
		ids[i] = file.blob.ID
	}
	found, oldPaths := false, s.mapRenamedPaths(gate.Head)
	err := s.store.objects.each(ctx, ids, func(o object, body io.Reader) error {
		path, oldPath := files[0].path, oldPaths[files[0].path]
		files = files[1:]
		isText, err := readChunks(body, o.size, func(c chunk) error {
			found = found || len(secret.FindInRenamedFile(c.detectorPath(path), c.detectorPath(oldPath), c.text)) > 0
			return nil
		})
		found = found || !isText && (secret.KindOfBinary(path, o.size) != "" || secret.KindOfBinary(oldPath, o.size) != "")
		return err
	})
	return err == nil && !found
}

// MoveObjects moves the object directory of a closed snapshot to destination, if it holds anything.
func (s *Snapshot) MoveObjects(destination string) error {
	if !exists(s.store.dir) || os.Rename(s.store.dir, destination) == nil {
		return nil
	}
	return os.CopyFS(destination, os.DirFS(s.store.dir)) // it is on another file system
}
