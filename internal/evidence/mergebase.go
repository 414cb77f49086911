package evidence

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// mergeBase returns the commit from which head's diff shows all that merging it into tip would bring.
func (r *Repo) mergeBase(ctx context.Context, tip Ref, head string) (string, error) {
	if tip.Commit == head {
		return head, nil
	}
	bases, err := r.commonAncestors(ctx, tip.Commit, head)
	if err != nil {
		return "", err
	}
	if len(bases) == 1 && (bases[0] == tip.Commit || bases[0] == head) {
		return bases[0], nil // no missing history could hold a later one
	}
	switch cut, err := r.historyIsCut(ctx, tip.Commit, head, bases); {
	case err != nil:
		return "", err
	case cut:
		return "", &Error{Category: BaseNotFound, Cause: fmt.Sprintf("cannot find the merge base with %q: the clone is shallow", tip.Name), Hint: "run: git fetch --unshallow"}
	case len(bases) == 0:
		return "", &Error{Category: BaseNotFound, Cause: fmt.Sprintf("this change shares no history with %q", tip.Name), Hint: "name its target with --base, or compare the two directly with --scope commit --base"}
	}
	return r.soundBase(ctx, tip, head, bases)
}

// IsAncestor reports whether descendant is ancestor or follows from it. It is false when either is missing.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error) {
	commits := []string{ancestor, descendant}
	for i, name := range commits {
		if err := checkRevision(name); err != nil {
			return false, err
		}
		o, _, err := r.objects.read(ctx, name+"^{commit}", 0)
		if errors.Is(err, errMissingObject) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		commits[i] = o.id
	}
	if commits[0] == commits[1] {
		return true, nil
	}
	_, err := r.git.output(ctx, "", "merge-base", "--is-ancestor", commits[0], commits[1])
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

func (r *Repo) commonAncestors(ctx context.Context, a, b string) ([]string, error) {
	out, err := r.git.output(ctx, "", "merge-base", "--all", a, b)
	if saidNo(err) {
		return nil, nil
	}
	return records(out, "\n"), err
}

func (r *Repo) shallowFile() string { return filepath.Join(r.CommonDir, "shallow") }

func (r *Repo) isShallow() bool { return exists(r.shallowFile()) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// historyIsCut reports whether either side runs into the edge of a shallow clone
// before it reaches the bases, so that a later merge base may be hidden there.
func (r *Repo) historyIsCut(ctx context.Context, tip, head string, bases []string) (bool, error) {
	content, err := os.ReadFile(r.shallowFile())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	out, err := r.git.output(ctx, "", slices.Concat([]string{"rev-list", tip, head, "--not"}, bases, []string{"--"})...)
	edges := setOf(records(string(content), "\n"))
	return slices.ContainsFunc(records(out, "\n"), edges.has), err
}

// soundBase chooses among the merge bases of criss-cross merges. A diff from one
// of them cannot show that head undoes work which arrived through another.
func (r *Repo) soundBase(ctx context.Context, tip Ref, head string, bases []string) (string, error) {
candidates:
	for _, base := range bases {
		for _, other := range bases {
			if other == base {
				continue
			}
			if hides, err := r.hidesWorkOf(ctx, base, other, tip.Commit, head); err != nil {
				return "", err
			} else if hides {
				continue candidates
			}
		}
		return base, nil
	}
	return "", &Error{
		Category: BaseNotFound,
		Cause:    fmt.Sprintf("this change has %d merge bases with %q, and none of them shows all of it", len(bases), tip.Name),
		Hint:     "merge the target into this branch, or rebase onto it",
	}
}

// hidesWorkOf reports a file that other changed apart from base, that head has changed since, and that tip has differently.
func (r *Repo) hidesWorkOf(ctx context.Context, base, other, tip, head string) (bool, error) {
	forks, err := r.commonAncestors(ctx, base, other)
	if err != nil {
		return false, err
	}
	comparisons := [][2]string{{base, other}, {other, head}, {tip, head}}
	if len(forks) == 1 {
		comparisons = append(comparisons, [2]string{forks[0], other})
	}
	differs := map[string]int{}
	for _, ends := range comparisons {
		pairs, err := r.git.compare(ctx, ends[0], ends[1], noRenames)
		if err != nil {
			return false, err
		}
		for _, p := range pairs {
			if differs[p.path]++; differs[p.path] == len(comparisons) {
				return true, nil
			}
		}
	}
	return false, nil
}
