package evidence

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Git's modes for what is no gate.Blob.
const (
	modeTree   = "040000"
	modeAbsent = "000000"
)

func newBlob(mode, id string) gate.Blob {
	if mode == modeAbsent {
		return gate.Blob{}
	}
	return gate.Blob{Mode: mode, ID: id}
}

func absent(b gate.Blob) bool { return b == gate.Blob{} }

// pair is one file that differs between two trees.
type pair struct {
	path, oldPath string // equal except for a rename
	before, after gate.Blob
}

func (p pair) renamed() bool { return p.path != p.oldPath }

func (p pair) status() string {
	switch {
	case p.renamed():
		return "renamed"
	case absent(p.before):
		return "added"
	case absent(p.after):
		return "deleted"
	}
	return "modified"
}

// The two ways of pairing files.
const (
	noRenames   = "--no-renames"
	findRenames = "--find-renames"
)

func diffTree(from, to, renames string, options ...string) []string {
	// Comparing every deleted file with every added one takes quadratic time, so this is git's usual limit.
	// Past it git still finds files that kept their content or their base name; the rest are deleted and added.
	const renameLimit = "-l1000"
	return slices.Concat([]string{"diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none", renames, renameLimit}, options, []string{from, to, "--"})
}

// compare lists the files that differ between two commits or trees.
func (g git) compare(ctx context.Context, from, to, renames string) (pairs []pair, err error) {
	if from == to {
		return nil, nil
	}
	err = g.stream(ctx, "", func(out *bufio.Reader) (err error) {
		pairs, err = readPairs(out)
		return err
	}, diffTree(from, to, renames)...)
	return pairs, err
}

// readPairs reads the records of `git diff-tree --raw -z`, up to the end or the patch that follows them.
func readPairs(out *bufio.Reader) (pairs []pair, err error) {
	field := func() string {
		var text string
		if err == nil {
			text, err = out.ReadString(0)
		}
		return strings.TrimSuffix(text, "\x00")
	}
	for {
		header := field()
		if header == "" && (err == nil || errors.Is(err, io.EOF)) {
			return pairs, nil
		}
		fields := strings.Fields(strings.TrimPrefix(header, ":"))
		p := pair{oldPath: field()}
		if err != nil {
			return nil, err
		} else if len(fields) != 5 {
			return nil, malformed("diff-tree")
		}
		p.path, p.before, p.after = p.oldPath, newBlob(fields[0], fields[2]), newBlob(fields[1], fields[3])
		if fields[4][0] == 'R' {
			if p.path = field(); err != nil {
				return nil, err
			}
		}
		if len(pairs) == maxFiles {
			return nil, errTooManyFiles
		}
		pairs = append(pairs, p)
	}
}

// deltas takes renames apart again.
func deltas(pairs []pair) []gate.Delta {
	all := make([]gate.Delta, 0, len(pairs))
	for _, p := range pairs {
		if p.renamed() {
			all = append(all, gate.Delta{Path: p.oldPath, Before: p.before}, gate.Delta{Path: p.path, After: p.after})
		} else {
			all = append(all, gate.Delta{Path: p.path, Before: p.before, After: p.after})
		}
	}
	return all
}

type set map[string]struct{}

func setOf(members []string) set {
	s := make(set, len(members))
	for _, member := range members {
		s.add(member)
	}
	return s
}

func (s set) add(member string) { s[member] = struct{}{} }

func (s set) has(member string) bool {
	_, ok := s[member]
	return ok
}

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// addPaths adds both names of every pair.
func (s set) addPaths(pairs []pair) set {
	for _, p := range pairs {
		s.add(p.oldPath)
		s.add(p.path)
	}
	return s
}

// touching returns the pairs that have a name in the set. The result may be pairs itself.
func (s set) touching(pairs []pair) (kept []pair) {
	misses := func(p pair) bool { return !s.has(p.path) && !s.has(p.oldPath) }
	if !slices.ContainsFunc(pairs, misses) {
		return pairs
	}
	for _, p := range pairs {
		if !misses(p) {
			kept = append(kept, p)
		}
	}
	return kept
}
