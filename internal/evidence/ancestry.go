package evidence

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxAncestorCount bounds the commits and the reflog entries that ListPredecessors reads.
const maxAncestorCount = 250

// HasCommit reports whether the repository holds the commit with the given id.
func (r *Repo) HasCommit(ctx context.Context, id string) (bool, error) {
	if !isHex(id) {
		return false, nil
	}
	o, _, err := r.objects.read(ctx, id, 0)
	if errors.Is(err, errMissingObject) {
		return false, nil
	}
	return o.kind == "commit", err
}

// EmptyTree returns the id that Change.Base has before the first commit.
func (r *Repo) EmptyTree() string { return r.format.emptyTree() }

// FindRoot returns the first commit on the default branch's first-parent line, which every complete clone shares.
// It is empty in a shallow clone and before the first commit. The first call reads that whole line.
func (r *Repo) FindRoot(ctx context.Context) (string, error) {
	branch, _, err := r.DefaultBranch(ctx)
	if err != nil || r.isShallow() {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.root == "" {
		var out string
		out, err = r.git.output(ctx, "", "rev-list", "--first-parent", "--max-parents=0", "--ignore-missing", cmp.Or(branch.Commit, "HEAD"), "--")
		r.root = strings.TrimSpace(out)
	}
	return r.root, err
}

// ListPredecessors returns as commits those from head back to base along first parents, and those that were amended or
// rebased into them, according to the reflogs of HEAD, of branch and of each of branchTips that points at one of them.
// resetCommits are the earlier ones beyond a reset.
func (r *Repo) ListPredecessors(ctx context.Context, base, head, branch string, branchTips map[string]string) (commits, resetCommits []string, err error) {
	if head == "" {
		return nil, nil, nil
	}
	for commit := head; commit != "" && commit != base && len(commits) < maxAncestorCount; {
		commits = append(commits, commit)
		if commit, err = r.readFirstParent(ctx, commit); err != nil && !errors.Is(err, errMissingObject) {
			return nil, nil, err
		}
	}
	tips := map[string]string{"HEAD": head}
	for name, tip := range branchTips {
		if slices.Contains(commits, tip) {
			tips["refs/heads/"+name] = tip
		}
	}
	if branch != "" {
		tips["refs/heads/"+branch] = head
	}
	refs := slices.Sorted(maps.Keys(tips))
	out, err := r.git.output(ctx, "", slices.Concat([]string{
		"log", "--walk-reflogs", "--no-show-signature", "--ignore-missing", "--max-count=" + strconv.Itoa(maxAncestorCount), "--format=%gD %H %gs",
	}, refs, []string{"--"})...)
	for _, ref := range refs {
		direct, beyondReset := followReflog(parseReflog(out, ref), tips[ref], base)
		commits, resetCommits = append(commits, direct...), append(resetCommits, beyondReset...)
	}
	return commits, resetCommits, err
}

// FindMerged returns those of commits that base contains. A commit that the repository lacks is not among them.
func (r *Repo) FindMerged(ctx context.Context, base string, commits []string) (map[string]bool, error) {
	merged := map[string]bool{}
	for _, commit := range commits {
		if present, err := r.HasCommit(ctx, commit); err != nil {
			return nil, err
		} else if present {
			merged[commit] = true
		}
	}
	if len(merged) == 0 || base == r.EmptyTree() {
		return nil, nil
	}
	out, err := r.git.output(ctx, onePerLine(append(slices.Collect(maps.Keys(merged)), "^"+base)), "rev-list", "--stdin")
	for _, commit := range records(out, "\n") {
		delete(merged, commit)
	}
	return merged, err
}

// readFirstParent reads the parent from the commit itself: in a shallow clone git would report none.
func (r *Repo) readFirstParent(ctx context.Context, commit string) (string, error) {
	const twoLines = 256 // "tree <id>" and the first "parent <id>"
	_, content, err := r.objects.read(ctx, commit, twoLines)
	_, rest, _ := strings.Cut(string(content), "\n")
	line, _, _ := strings.Cut(rest, "\n")
	if parent, found := strings.CutPrefix(line, "parent "); found {
		return parent, err
	}
	return "", err
}
