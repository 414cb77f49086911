package evidence

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// WriteArtifact streams the change as review-evidence.v2. The same change gives the same bytes.
func (s *Snapshot) WriteArtifact(ctx context.Context, w io.Writer) error {
	patches := []*patch{s.committed, s.staged, s.unstaged}
	for _, p := range patches {
		if err := p.wait(ctx); err != nil {
			return err
		}
	}
	j := &jsonWriter{out: bufio.NewWriterSize(w, 64<<10)}
	j.open("", '{')
	j.text("schemaVersion", "review-evidence.v2")
	s.writeScope(j)
	s.writeWorkingTree(j)
	s.writeFiles(j, patches)
	for i, key := range []string{"committedPatch", "stagedPatch", "unstagedPatch"} {
		if err := patches[i].write(ctx, j, key); err != nil {
			return err
		}
	}
	if err := s.writeUntracked(ctx, j); err != nil {
		return err
	}
	j.close('}')
	return j.out.Flush()
}

func (s *Snapshot) writeScope(j *jsonWriter) {
	var mergeBase string
	if s.span.scope == Branch {
		mergeBase = s.span.base
	}
	j.open("scope", '{')
	j.text("requestedMode", string(s.selection.Scope))
	j.text("resolvedMode", string(s.span.scope))
	j.textOrNull("baseRef", spell(s.span.baseRef))
	j.text("baseSha", s.span.base)
	j.textOrNull("baseTipSha", s.span.baseTip)
	j.textOrNull("headSha", s.span.head)
	j.textOrNull("mergeBaseSha", mergeBase)
	j.flag("workingTreeIncluded", s.work.scanned && s.span.scope != Commit)
	j.flag("hasCommittedChanges", len(s.committedPairs) > 0)
	writePaths(j, s.selection.Paths)
	j.close('}')
}

func (s *Snapshot) writeWorkingTree(j *jsonWriter) {
	j.open("workingTree", '{')
	j.flag("hasStagedChanges", len(s.staged.pairs) > 0)
	j.flag("hasUnstagedChanges", len(s.unstaged.pairs) > 0)
	j.flag("hasUntrackedChanges", len(s.work.untracked) > 0)
	j.raw("untrackedCount", strconv.Itoa(len(s.work.untracked)))
	j.text("statusSha256", s.work.digest)
	j.close('}')
}

func (s *Snapshot) writeFiles(j *jsonWriter, patches []*patch) {
	type file struct{ path, source string }
	var files []file
	for _, p := range patches {
		files = slices.Grow(files, len(p.pairs))
		for _, pair := range p.pairs {
			files = append(files, file{pair.path, "tracked"})
		}
	}
	for _, e := range s.work.untracked {
		files = append(files, file{e.path, "untracked"})
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Or(comparePaths(a.path, b.path), strings.Compare(a.source, b.source)) })
	j.open("files", '[')
	for _, f := range slices.Compact(files) {
		j.open("", '{')
		j.text("path", spell(f.path))
		j.text("source", f.source)
		j.close('}')
	}
	j.close(']')
}

func (p *patch) write(ctx context.Context, j *jsonWriter, key string) error {
	var content io.Reader = strings.NewReader("")
	if p.file != "" {
		file, err := os.Open(p.file)
		if err != nil {
			return brokenFile(err)
		}
		defer file.Close()
		defer context.AfterFunc(ctx, func() { _ = file.Close() })()
		content = file
	}
	paths := make([]string, len(p.pairs))
	for i, pair := range p.pairs {
		paths[i] = pair.path
	}
	j.open(key, '{')
	writePaths(j, paths)
	err := j.content(p.measure, content)
	j.close('}')
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// writeUntracked reads each file twice, since its length and hash come before its content.
func (s *Snapshot) writeUntracked(ctx context.Context, j *jsonWriter) error {
	files := slices.SortedFunc(slices.Values(s.work.untracked), func(a, b edit) int { return comparePaths(a.path, b.path) })
	var ids []string
	for _, file := range files {
		id := blobID(file.blob)
		if id == "" {
			id = s.store.format.emptyTree() // a nested repository has no content here
		}
		ids = append(ids, id, id)
	}
	var m *measure
	buffer := make([]byte, 32<<10)
	j.open("untrackedFiles", '[')
	defer j.close(']')
	return s.store.git.eachObject(ctx, ids, func(i int, _ object, body io.Reader) error {
		if i%2 == 0 {
			m = newMeasure()
			_, err := io.CopyBuffer(m, body, buffer)
			return err
		}
		file := files[i/2]
		j.open("", '{')
		defer j.close('}')
		j.text("path", spell(file.path))
		j.raw("mode", strconv.Itoa(int(s.work.permissions[file.path])))
		switch file.blob.Mode {
		case gate.ModeSymlink:
			j.text("entryType", "symlink")
		case gate.ModeSubmodule:
			j.text("entryType", "repository")
		}
		return j.content(m, body)
	})
}

func writePaths(j *jsonWriter, paths []string) {
	j.open("paths", '[')
	for _, path := range sortedPaths(paths) {
		j.text("", spell(path))
	}
	j.close(']')
}

// spell quotes, as git does, a name that JSON cannot hold.
func spell(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return cQuote(name)
}

func sortedPaths(paths []string) []string {
	return slices.SortedFunc(slices.Values(paths), comparePaths)
}

// comparePaths orders by UTF-16 code unit, as JavaScript does.
func comparePaths(a, b string) int {
	a, b = spell(a), spell(b)
	if isBelowSurrogates(a) && isBelowSurrogates(b) {
		return strings.Compare(a, b)
	}
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}

// isBelowSurrogates holds for text whose order is the same in UTF-8 and UTF-16.
func isBelowSurrogates(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= 0xD800 })
}
