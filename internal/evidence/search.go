package evidence

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// Query is a search for lines.
type Query struct {
	Pattern    string
	Regexp     bool // RE2 syntax; otherwise the pattern is literal
	IgnoreCase bool
	Folder     string // or one file; "" for all
	Skip       int    // matches to pass over
	Limit      int    // 0 for no limit
}

// Match is one line that a Query found, without its line break.
type Match struct {
	Path string
	Line int
	At   int // where in Text the first match starts
	Text string

	Redacted bool // Text holds the replacement for a credential
}

// Search finds lines in all files that Read gives as text, in the order of List.
// It matches the redacted text, so that no pattern can test a guess at a credential.
// It is not `git grep`, which takes a file with a NUL for binary and a missing object for no match.
func (s *Snapshot) Search(ctx context.Context, side gate.Side, q Query) (matches []Match, more bool, err error) {
	find, err := q.compile()
	if err != nil {
		return nil, false, err
	}
	files, err := s.filesBelow(ctx, side, q.Folder)
	if err != nil {
		return nil, false, err
	}
	files = slices.DeleteFunc(files, func(file edit) bool { return file.blob.Mode == gate.ModeSubmodule })
	ids := make([]string, len(files))
	for i, file := range files {
		ids[i] = file.blob.ID
	}
	search := &search{Query: q, find: find, otherPaths: s.mapRenamedPaths(side)}
	err = s.store.git.eachObject(ctx, ids, func(i int, o object, body io.Reader) error { return search.file(files[i].path, o.size, body) })
	if err != nil {
		return nil, false, err
	}
	return search.matches, search.more, nil
}

// compile returns the function that gives the offset of the first match in a line, or -1.
func (q Query) compile() (func(line string) int, error) {
	const maxPattern = 4096
	if q.Pattern == "" || len(q.Pattern) > maxPattern {
		return nil, invalid("", "a pattern has 1 to %d bytes", maxPattern)
	}
	pattern := q.Pattern
	if !q.Regexp && !q.IgnoreCase {
		return func(line string) int { return strings.Index(line, pattern) }, nil
	}
	if !q.Regexp {
		pattern = regexp.QuoteMeta(pattern)
	}
	if q.IgnoreCase {
		pattern = "(?i)" + pattern
	}
	expression, err := regexp.Compile(pattern)
	if err != nil {
		return nil, invalid("use RE2 syntax, or search for literal text", "%v", err)
	}
	return func(line string) int {
		if at := expression.FindStringIndex(line); at != nil {
			return at[0]
		}
		return -1
	}, nil
}

type search struct {
	Query
	find       func(line string) int
	otherPaths map[string]string // see mapRenamedPaths

	matches []Match
	more    bool
}

func (s *search) file(path string, size int64, body io.Reader) error {
	_, err := readChunks(body, size, func(c chunk) error {
		if !c.isText {
			return nil
		}
		text, number := secret.RedactRenamedFile(path, s.otherPaths[path], c.text), c.firstLine
		isRedacted := text != c.text
		for line := range strings.Lines(text) {
			line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
			switch at := s.find(line); {
			case at < 0:
			case s.Skip > 0:
				s.Skip--
			case s.Limit > 0 && len(s.matches) == s.Limit:
				s.more = true
				return errEnough
			default:
				s.matches = append(s.matches, Match{Path: path, Line: number, At: at, Text: strings.Clone(line), Redacted: isRedacted && secret.IsRedacted(line)})
			}
			number++
		}
		return nil
	})
	return err
}
