package evidence

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"unsafe"
)

// patch is git's patch between two trees. It is made in the background and kept in a file, whatever its size.
type patch struct {
	done chan struct{}

	// Set once done is closed.
	err      error
	pairs    []pair
	file     string
	measure  *measure
	sections map[blobPair]section
}

// blobPair is the ids of two blobs. An absent one is "".
type blobPair struct{ from, to string }

// section is where the hunks of one file lie.
type section struct {
	file           string
	offset, length int64
}

// startPatch returns at once.
func (s *store) startPatch(from, to, renames string) *patch {
	p := &patch{done: make(chan struct{}), measure: newMeasure()}
	if from == to {
		close(p.done)
		return p
	}
	s.running.Go(func() {
		defer close(p.done)
		file, err := os.CreateTemp(s.scratch, "patch-")
		if err != nil {
			p.err = err
			return
		}
		p.file = file.Name()
		args := diffTree(from, to, renames, "--patch", "--no-ext-diff", "--no-textconv", "--text", "--binary", "--full-index")
		p.err = s.git.stream(s.background, "", func(out *bufio.Reader) error { return p.read(out, file) }, args...)
		if err := file.Close(); p.err == nil {
			p.err = err
		}
	})
	return p
}

func (p *patch) wait(ctx context.Context) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *patch) read(out *bufio.Reader, file io.Writer) (err error) {
	if p.pairs, err = readPairs(out); err != nil {
		return err
	}
	spool := bufio.NewWriterSize(io.MultiWriter(file, p.measure), 64<<10)
	if p.sections, err = findSections(bufio.NewReaderSize(io.TeeReader(out, spool), 64<<10), p.file); err != nil {
		return err
	}
	return spool.Flush()
}

// findSections locates each file's hunks by the ids in its "index" line, so no path has to be unquoted.
// No content can pass for a header, since git puts a character before every line of it.
func findSections(text *bufio.Reader, file string) (map[blobPair]section, error) {
	sections := map[blobPair]section{}
	var blobs blobPair
	var offset int64
	hunksStart := int64(-1)
	finish := func() {
		if hunksStart >= 0 {
			sections[blobs] = section{file, hunksStart, offset - hunksStart}
		}
		blobs, hunksStart = blobPair{}, -1
	}
	for atLineStart := true; ; {
		line, err := text.ReadSlice('\n')
		switch {
		case !atLineStart:
		case bytes.HasPrefix(line, []byte("diff --git ")):
			finish()
		case hunksStart >= 0:
		case bytes.HasPrefix(line, []byte("index ")):
			blobs = parseIndexLine(string(line))
			sections[blobs] = section{} // an empty file has no hunks
		case bytes.HasPrefix(line, []byte("@@ ")):
			hunksStart = offset
		}
		offset += int64(len(line))
		if atLineStart = err == nil; errors.Is(err, io.EOF) {
			finish()
			return sections, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
}

func parseIndexLine(line string) blobPair {
	ids, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "index ")), " ")
	from, to, _ := strings.Cut(ids, "..")
	present := func(id string) string {
		if strings.Trim(id, "0") == "" {
			return ""
		}
		return id
	}
	return blobPair{present(from), present(to)}
}

// sectionReader reads many sections of few files.
type sectionReader map[string]*os.File

func (r sectionReader) read(s section) (_ string, err error) {
	if s.length == 0 {
		return "", nil
	}
	if r[s.file] == nil {
		if r[s.file], err = os.Open(s.file); err != nil {
			return "", brokenFile(err)
		}
	}
	hunks := make([]byte, s.length)
	if _, err := r[s.file].ReadAt(hunks, s.offset); err != nil {
		return "", brokenFile(err)
	}
	return unsafe.String(&hunks[0], len(hunks)), nil // nothing else holds the bytes
}

func (r sectionReader) close() {
	for _, file := range r {
		_ = file.Close() // it was only read
	}
}

// brokenFile hides fs.ErrNotExist, which to callers means a path that is not in the snapshot.
func brokenFile(err error) error {
	return &Error{Category: GitFailed, Cause: "the snapshot's folder is damaged: " + err.Error(), Hint: "run again"}
}
