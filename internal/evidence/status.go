package evidence

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// status is what one `git status` says of the index and the working tree, under a filter.
type status struct {
	head, branch string
	digest       string // of the records that the filter keeps
	staged       []edit
	removed      []edit // from the working tree
	touched      []workFile
	conflicts    []string
	leftOut      []string
	notices      []string

	filter filter
}

// workFile is a path whose content has to be read from the working tree.
type workFile struct {
	path       string
	indexed    gate.Blob
	size       int64 // of a regular file
	untracked  bool
	repository bool // a submodule or nested repository
}

var statusArgs = []string{
	"status", "--porcelain=v2", "-z", "--untracked-files=all", "--ignore-submodules=none",
	"--branch", "--no-ahead-behind",
}

func parseStatus(out string, f filter) (*status, error) {
	s := &status{filter: f}
	digest := sha256.New()
	for out != "" {
		record, rest, _ := strings.Cut(out, "\x00")
		var origin string
		if strings.HasPrefix(record, "2 ") {
			origin, rest, _ = strings.Cut(rest, "\x00")
		}
		path, err := s.add(record, origin)
		if err != nil {
			return nil, err
		}
		if path != "" && (f.keeps(path) || (origin != "" && f.keeps(origin))) {
			digest.Write([]byte(out[:len(out)-len(rest)]))
		}
		out = rest
	}
	s.digest = fmt.Sprintf("%x", digest.Sum(nil))
	return s, nil
}

// add takes in one record and returns its path, which a header lacks.
func (s *status) add(record, origin string) (string, error) {
	kind, rest, _ := strings.Cut(record, " ")
	count := map[string]int{"#": 2, "?": 1, "1": 8, "2": 9, "u": 10}[kind]
	fields := strings.SplitN(rest, " ", count)
	if count == 0 || len(fields) != count || ((kind == "1" || kind == "2") && (len(fields[0]) != 2 || len(fields[1]) != 4)) {
		return "", malformed("status")
	}
	last := fields[count-1]
	switch kind {
	case "#":
		s.addHeader(fields[0], last)
		return "", nil
	case "u":
		s.conflicts = append(s.conflicts, last)
	case "?":
		path, isRepository := strings.CutSuffix(last, "/")
		if s.keeps(path) {
			s.touched = append(s.touched, workFile{path: path, untracked: true, repository: isRepository})
		}
		return path, nil
	default:
		s.addTracked(fields, last, origin)
	}
	return last, nil
}

func (s *status) addHeader(name, value string) {
	switch {
	case name == "branch.oid" && value != "(initial)":
		s.head = value
	case name == "branch.head" && value != "(detached)":
		s.branch = value
	}
}

// addTracked reads the fields XY, submodule state, three modes (HEAD, index, working tree) and two ids (HEAD, index).
func (s *status) addTracked(fields []string, path, origin string) {
	inIndex, inWorkTree, submodule := fields[0][0], fields[0][1], fields[1]
	indexed := newBlob(fields[3], fields[6])
	if inIndex == 'R' && s.keeps(origin) {
		s.staged = append(s.staged, edit{path: origin})
	}
	if inWorkTree == 'R' { // to a file that is only intended to be added; the index's fields are the origin's
		indexed = gate.Blob{}
		if s.keeps(origin) {
			s.removed = append(s.removed, edit{path: origin})
		}
	}
	if inWorkTree == 'A' || inIndex == 'D' {
		indexed = gate.Blob{}
	}
	if !s.keeps(path) {
		return
	}
	if inIndex != '.' {
		s.staged = append(s.staged, edit{path, indexed})
	}
	if inWorkTree == 'D' {
		s.removed = append(s.removed, edit{path: path})
	} else if inWorkTree != '.' {
		s.touched = append(s.touched, workFile{path: path, indexed: indexed, repository: fields[4] == gate.ModeSubmodule})
	}
	if submodule[2:] != ".." {
		s.notices = append(s.notices, fmt.Sprintf("The submodule %s has uncommitted work of its own, which is not part of this change.", plain.Line(path)))
	}
}

// keeps asks the filter, and notes what it drops.
func (s *status) keeps(path string) bool {
	kept := s.filter.keeps(path)
	if !kept {
		s.leftOut = append(s.leftOut, path)
	}
	return kept
}
