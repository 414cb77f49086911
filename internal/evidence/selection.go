package evidence

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// Scope says where a change starts and ends.
type Scope string

// The scopes. The empty Scope means Auto.
const (
	Auto        Scope = "auto"        // the first of Branch, Uncommitted and Commit that has something
	Branch      Scope = "branch"      // from the merge base to the working tree
	Uncommitted Scope = "uncommitted" // from HEAD to the working tree
	Commit      Scope = "commit"      // from HEAD's first parent to HEAD
)

// ParseScope reads a scope as a user writes it.
func ParseScope(text string) (Scope, error) {
	if strings.TrimSpace(text) == "" {
		return Auto, nil
	}
	scope, err := spelling.Choose("scope", text, Auto, Branch, Uncommitted, Commit)
	if err != nil {
		return "", invalid("", "%v", err)
	}
	return scope, nil
}

// Selection says which change to capture.
type Selection struct {
	Scope Scope
	Base  string   // replaces the default branch, or in the other scopes the base itself
	Head  string   // replaces HEAD, and leaves the working tree out
	Paths []string // literal files or folders, from the root; none means all
	// AllowEmpty captures a change that alters no file, which is otherwise ErrNothingToReview.
	AllowEmpty bool `json:"-"`
}

// normalized checks the selection and gives it one spelling.
func (s Selection) normalized(root string) (Selection, error) {
	var err error
	if s.Scope, err = ParseScope(string(s.Scope)); err != nil {
		return s, err
	}
	s.Base, s.Head = strings.TrimSpace(s.Base), strings.TrimSpace(s.Head)
	for _, revision := range []string{s.Base, s.Head} {
		if err := checkRevision(revision); revision != "" && err != nil {
			return s, err
		}
	}
	if s.Scope == Uncommitted && s.Head != "" {
		return s, invalid("drop --head, or use --scope branch or commit", "a named head leaves out the working tree, so it has no uncommitted work")
	}
	s.Paths, err = newFilter(root, s.Paths)
	return s, err
}

func checkRevision(revision string) error {
	const maxLength = 512
	if revision == "" || len(revision) > maxLength || revision[0] == '-' || revision[0] == '^' || strings.ContainsAny(revision, "\x00\r\n") {
		return invalid("name a branch, tag or commit; write a branch that begins with a dash as refs/heads/NAME", "%.80q is not a revision", revision)
	}
	return nil
}

// filter is a sorted list of files and folders. An empty one keeps everything.
type filter []string

func newFilter(root string, paths []string) (filter, error) {
	var f filter
	for _, given := range paths {
		name := given
		if relative, err := filepath.Rel(root, name); err == nil && filepath.IsAbs(name) {
			name = relative
		}
		name, err := cleanPath(filepath.ToSlash(name))
		if err != nil || given == "" {
			return nil, invalid("give a file or folder from the repository's root", "the path %q is not inside the repository", given)
		}
		f = append(f, name)
	}
	if slices.Contains(f, "") {
		return nil, nil
	}
	slices.Sort(f)
	return slices.Compact(f), nil
}

// cleanPath spells a path as git does, and the root as "".
func cleanPath(name string) (string, error) {
	clean := path.Clean(name)
	if clean == ".." || strings.HasPrefix(clean, "../") || path.IsAbs(clean) || strings.Contains(clean, "\x00") {
		return "", invalid("give a path from the repository's root", "the path %q is not inside the repository", name)
	}
	if clean == "." {
		return "", nil
	}
	return clean, nil
}

func (f filter) keeps(name string) bool { return len(f) == 0 || len(f.covering(name)) > 0 }

// covering returns the entries that are name or a folder above it.
func (f filter) covering(name string) (entries []string) {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if _, found := slices.BinarySearch(f, name[:end]); found {
			entries = append(entries, name[:end])
		}
	}
	return entries
}
