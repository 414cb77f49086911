package evidence

import (
	"bufio"
	"context"
	"io"
	"path"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// Content is one file of a snapshot. A symbolic link's text is its target.
type Content struct {
	Text     string // decoded and redacted like FileDiff.Hunks
	IsText   bool
	Redacted bool // redaction changed Text
	Size     int64
	Blob     gate.Blob
}

// Read returns a file of the base or of the final tree.
func (s *Snapshot) Read(ctx context.Context, side gate.Side, path string) (Content, error) {
	blob, err := s.lookup(ctx, side, path)
	if err != nil || blob.Mode == gate.ModeSubmodule {
		return Content{Blob: blob}, err
	} else if blob.Mode == modeTree {
		return Content{}, invalid("list it instead", "%q is a folder", path)
	}
	content := Content{Blob: blob}
	err = s.store.git.eachObject(ctx, []string{blob.ID}, func(_ int, o object, body io.Reader) error {
		content.Size = o.size
		text, err := asText(bufio.NewReaderSize(body, int(min(o.size, sampleSize))), o.size)
		switch {
		case err != nil:
			return err
		case text == nil:
			return errEnough
		case o.size > maxText:
			return invalid("search it instead", "%q has %d bytes, more than the %d that can be read", path, o.size, maxText)
		}
		var all strings.Builder
		all.Grow(int(o.size))
		_, err = io.Copy(&all, text)
		content.Text, content.IsText = secret.RedactRenamedFile(path, s.mapRenamedPaths(side)[path], all.String()), true
		content.Redacted = content.Text != all.String()
		return err
	})
	if err != nil {
		return Content{}, err
	}
	return content, nil
}

// asText returns the decoded content, or nil if it is not text. The reader's buffer must hold a sample.
func asText(content *bufio.Reader, size int64) (io.Reader, error) {
	sample, err := content.Peek(int(min(size, sampleSize)))
	if k := classify(sample); err == nil && k.isText() {
		return k.decode(content), nil
	}
	return nil, err
}

// List returns the paths of all files below a folder, which is "" for the root.
func (s *Snapshot) List(ctx context.Context, side gate.Side, folder string) ([]string, error) {
	files, err := s.filesBelow(ctx, side, folder)
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.path
	}
	return paths, err
}

func (s *Snapshot) lookup(ctx context.Context, side gate.Side, path string) (gate.Blob, error) {
	switch side {
	case gate.Base:
		return s.store.objects.lookup(ctx, s.baseTree, path)
	case gate.Head, "":
		return s.store.objects.lookup(ctx, s.Change.Tree, path)
	}
	return gate.Blob{}, invalid("use head or base", "%q is not a side", side)
}

// filesBelow takes a file for a folder that holds only that file.
func (s *Snapshot) filesBelow(ctx context.Context, side gate.Side, folder string) ([]edit, error) {
	folder, err := cleanPath(folder)
	if err != nil {
		return nil, err
	}
	top, err := s.lookup(ctx, side, folder)
	if err != nil {
		return nil, err
	} else if top.Mode != modeTree {
		return []edit{{folder, top}}, nil
	}
	out, err := s.store.git.output(ctx, "", "ls-tree", "-r", "-z", top.ID)
	if err != nil {
		return nil, err
	}
	var files []edit
	for _, record := range records(out, "\x00") {
		header, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(header)
		if len(fields) != 3 {
			return nil, malformed("ls-tree")
		}
		files = append(files, edit{path.Join(folder, name), newBlob(fields[0], fields[2])})
	}
	return files, nil
}
