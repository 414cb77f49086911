package evidence

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// commitDetails is one commit of a change, with the files that differ from all of its parents.
type commitDetails struct {
	id, message string
	versions    []fileVersion
}

// fileVersion is a file as a layer or a commit leaves it.
type fileVersion struct {
	path, oldPath string // equal except for a rename
	blob          gate.Blob
	previous      []gate.Blob // one for each parent that has the file
	layer, commit string      // both empty for the final tree
}

// Commits are the commits of a change, as FindCredentials scans them.
type Commits []commitDetails

// ListCommits returns, oldest first, the commits from the base to the head that excluded, a commit or "", does not have.
// A commit that equals the committed layer is returned without versions, which needs no git process.
func (s *Snapshot) ListCommits(ctx context.Context, r *Repo, excluded string) (Commits, error) {
	base, head := s.span.base, s.span.head
	if head == "" || head == base || head == excluded {
		return nil, nil
	}
	if excluded == "" || excluded == base || excluded == s.span.baseTip && s.span.scope == Branch {
		_, content, err := r.objects.read(ctx, head, maxText)
		if err != nil {
			return nil, err
		}
		header, message, _ := strings.Cut(string(content), "\n\n")
		if len(s.selection.Paths) == 0 && strings.Count(header, "\nparent ") == 1 && strings.Contains(header, "\nparent "+base+"\n") {
			return []commitDetails{{id: head, message: message}}, nil
		}
	}
	args := []string{"log", "--reverse", "--topo-order", "-z", "--format=%H%x00%B", "--raw", "--no-abbrev", "-c", "--root", findRenames, "-l1000", head}
	for _, id := range []string{base, excluded} {
		if id != "" && id != r.format.emptyTree() {
			args = append(args, "^"+id)
		}
	}
	var commits []commitDetails
	err := s.store.git.stream(ctx, "", func(out *bufio.Reader) (err error) {
		commits, err = readCommits(out)
		return err
	}, append(args, "--")...)
	if failure, ok := errors.AsType[*Error](err); ok && r.isShallow() {
		failure.Hint = "run: git fetch --unshallow"
	}
	return commits, err
}

// readCommits parses the NUL-terminated fields of ListCommits: an id, a message, then raw records with their paths.
func readCommits(out *bufio.Reader) (commits []commitDetails, err error) {
	readField := func() (field string) {
		if err == nil {
			field, err = out.ReadString(0)
		}
		return strings.TrimSuffix(field, "\x00")
	}
	for err == nil {
		field := strings.TrimLeft(readField(), "\n")
		record := strings.TrimLeft(field, ":")
		parentCount, words := len(field)-len(record), strings.Fields(record)
		switch {
		case field == "" && errors.Is(err, io.EOF):
			return commits, nil
		case field == "":
		case isHex(field):
			commits = append(commits, commitDetails{id: field, message: readField()})
		case len(commits) == 0 || parentCount == 0 || len(words) != 2*parentCount+3:
			return nil, malformed("log")
		default:
			commit := &commits[len(commits)-1]
			modes, ids, status := words[:parentCount+1], words[parentCount+1:], words[len(words)-1]
			version := fileVersion{oldPath: readField(), blob: newBlob(modes[parentCount], ids[parentCount]), commit: commit.id}
			if version.path = version.oldPath; parentCount == 1 && status[0] == 'R' {
				version.path = readField()
			}
			for i := range parentCount {
				if modes[i] != modeAbsent {
					version.previous = append(version.previous, newBlob(modes[i], ids[i]))
				}
			}
			commit.versions = append(commit.versions, version)
		}
	}
	return nil, err
}
