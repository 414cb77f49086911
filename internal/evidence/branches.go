package evidence

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Ref is the tip of a branch.
type Ref struct {
	Branch string // "main"
	Name   string // "origin/main", or "main" for a local branch
	Commit string
}

func (r Ref) remote() string { return strings.TrimSuffix(strings.TrimSuffix(r.Name, r.Branch), "/") }

// branches lists a repository's branches by full ref name, so that no tag can stand in for one.
type branches struct {
	local, remote []Ref             // origin's come first
	remoteHeads   []string          // the names that each remote's HEAD points to
	upstreams     map[string]string // by local branch
	current       string
	byDefault     Ref // zero when there is none
}

// DefaultBranch returns the branch that changes are normally merged into,
// as a remote-tracking branch where there is one.
func (r *Repo) DefaultBranch(ctx context.Context) (Ref, bool, error) {
	b, err := r.loadBranches(ctx)
	if err != nil {
		return Ref{}, false, err
	}
	return b.byDefault, b.byDefault != Ref{}, nil
}

// ListBranchTips returns the head of each local branch, by name.
func (r *Repo) ListBranchTips(ctx context.Context) (map[string]string, error) {
	b, err := r.loadBranches(ctx)
	if err != nil {
		return nil, err
	}
	tips := make(map[string]string, len(b.local))
	for _, ref := range b.local {
		tips[ref.Branch] = ref.Commit
	}
	return tips, nil
}

// Published returns a branch as a remote has it, or else its local copy. It is zero if there is neither.
func (r *Repo) Published(ctx context.Context, branch string) (Ref, error) {
	b, err := r.loadBranches(ctx)
	if err != nil {
		return Ref{}, err
	}
	return b.published(strings.TrimPrefix(branch, "refs/heads/")), nil
}

func (r *Repo) loadBranches(ctx context.Context) (*branches, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.branches != nil {
		return r.branches, nil
	}
	out, err := r.git.output(ctx, "", "for-each-ref", "--format=%(refname) %(objectname) %(symref) %(upstream) %(HEAD)", "refs/heads/", "refs/remotes/")
	if err != nil {
		return nil, err
	}
	b := parseBranches(out)
	if b.byDefault, err = r.findDefault(ctx, b); err != nil {
		return nil, err
	}
	r.branches = b
	return b, nil
}

func parseBranches(out string) *branches {
	b := &branches{upstreams: map[string]string{}}
	for _, line := range records(out, "\n") {
		fields := strings.SplitN(line, " ", 5)
		if len(fields) < 5 {
			continue
		}
		name, isRemote := strings.CutPrefix(fields[0], "refs/remotes/")
		commit, pointsTo, upstream, isCurrent := fields[1], fields[2], fields[3], fields[4] == "*"
		switch _, branch, _ := strings.Cut(name, "/"); {
		case isRemote && branch == "HEAD":
			b.remoteHeads = append(b.remoteHeads, strings.TrimPrefix(pointsTo, "refs/remotes/"))
		case isRemote && branch != "":
			b.remote = append(b.remote, Ref{Branch: branch, Name: name, Commit: commit})
		case !isRemote:
			name = strings.TrimPrefix(name, "refs/heads/")
			b.local = append(b.local, Ref{Branch: name, Name: name, Commit: commit})
			b.upstreams[name] = strings.TrimPrefix(upstream, "refs/remotes/")
			if isCurrent {
				b.current = name
			}
		}
	}
	slices.SortStableFunc(b.remote, func(x, y Ref) int { return remoteRank(x.Name) - remoteRank(y.Name) })
	slices.SortStableFunc(b.remoteHeads, func(x, y string) int { return remoteRank(x) - remoteRank(y) })
	return b
}

func remoteRank(name string) int {
	return slices.IndexFunc([]string{"origin/", "upstream/", ""}, func(remote string) bool { return strings.HasPrefix(name, remote) })
}

func (r *Repo) findDefault(ctx context.Context, b *branches) (Ref, error) {
	var candidates []Ref
	for _, name := range b.remoteHeads {
		if head := withName(b.remote, name); head != (Ref{}) {
			// In a fork, the local branch may track another remote than the one that was cloned.
			candidates = append(candidates, cmp.Or(withName(b.onRemotes(head.Branch), b.upstreams[head.Branch]), head))
		}
	}
	if r.bare && r.gitDir == r.CommonDir && !strings.HasSuffix(r.gitDir, "/.git") {
		candidates = append(candidates, b.published(b.current))
	}
	for _, name := range []string{"main", "master", "trunk", "develop"} {
		candidates = append(candidates, b.published(name))
	}
	if len(b.local) == 1 && len(b.remote) == 0 {
		candidates = append(candidates, b.local[0])
	}
	if found := cmp.Or(candidates...); found != (Ref{}) || len(b.local) == 0 {
		return found, nil
	}
	return r.firstBranch(ctx, b)
}

// firstBranch is the branch that git starts repositories on, or else the one that got this repository's first commit.
func (r *Repo) firstBranch(ctx context.Context, b *branches) (Ref, error) {
	configured, err := r.git.output(ctx, "", "config", "--default=", "init.defaultBranch")
	if ref := b.published(strings.TrimSpace(configured)); err != nil || ref != (Ref{}) {
		return ref, err
	}
	out, err := r.git.output(ctx, "", "log", "--no-show-signature", "--encoding=UTF-8", "--walk-reflogs", "--branches", "--max-parents=0",
		"--fixed-strings", "--grep-reflog=commit (initial)", "--format=%gD")
	if lines := records(out, "\n"); len(lines) == 1 { // "<branch>@{n}"
		name, _, _ := strings.Cut(lines[0], "@{")
		return b.published(strings.TrimPrefix(name, "refs/heads/")), nil
	}
	return Ref{}, err
}

// published prefers the branch's copy on a remote, which local work cannot have changed.
func (b *branches) published(branch string) Ref {
	copies := b.onRemotes(branch)
	return cmp.Or(withName(copies, b.upstreams[branch]), cmp.Or(copies...), withName(b.local, branch))
}

func (b *branches) onRemotes(branch string) (copies []Ref) {
	for _, ref := range b.remote {
		if ref.Branch == branch {
			copies = append(copies, ref)
		}
	}
	return copies
}

// named finds the branch that a user means by name.
func (b *branches) named(name string) Ref {
	if local, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		return withName(b.local, local)
	}
	return cmp.Or(withName(b.local, name), withName(b.remote, strings.TrimPrefix(name, "refs/remotes/")))
}

func withName(refs []Ref, name string) Ref {
	if i := slices.IndexFunc(refs, func(r Ref) bool { return r.Name == name }); i >= 0 {
		return refs[i]
	}
	return Ref{}
}

// remoteName is the remote to name in advice, or "" in a repository without any.
func (b *branches) remoteName() string { return cmp.Or(b.remote...).remote() }
