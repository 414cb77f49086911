package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// span is a selection resolved against the history.
type span struct {
	scope          Scope  // Auto until the working tree has decided between Uncommitted and Commit
	baseRef        string // what the base was found from, if from a name
	baseTip        string
	base           string // a commit, or the empty tree
	head           string // "" before the first commit
	branch, target string
}

// resolveSpan finds both ends of the selected change.
func (r *Repo) resolveSpan(ctx context.Context, sel Selection) (span, error) {
	b, err := r.loadBranches(ctx)
	if err != nil {
		return span{}, err
	}
	head, err := r.resolveHead(ctx, b, sel.Head)
	if err != nil {
		return span{}, err
	}
	s := span{scope: sel.Scope, head: head.Commit, branch: head.Branch, target: b.byDefault.Branch}
	if s.head == "" && (s.scope == Branch || s.scope == Commit || sel.Base != "" || r.bare) {
		return s, &Error{Category: HeadNotFound, Cause: "HEAD has no commit yet", Hint: "use --scope uncommitted without --base, or name a commit with --head"}
	}
	switch {
	case sel.Base != "":
		return r.spanFromBase(ctx, b, s, sel.Base)
	case s.scope == Commit:
		return r.lastCommit(ctx, s)
	case s.scope == Uncommitted || s.head == "":
		s.scope, s.base = Uncommitted, cmp.Or(s.head, r.format.emptyTree())
		return s, nil
	}
	return r.spanFromDefault(ctx, b, s)
}

func (r *Repo) spanFromBase(ctx context.Context, b *branches, s span, name string) (span, error) {
	tip, err := r.resolve(ctx, b, name, BaseNotFound)
	if err != nil {
		return s, err
	}
	if tip.Branch != "" && tip.Branch != s.branch {
		s.target = tip.Branch
	}
	s.baseRef, s.baseTip, s.base = name, tip.Commit, tip.Commit
	if s.scope == Auto || s.scope == Branch {
		s.scope = Branch
		s.base, err = r.mergeBase(ctx, tip, s.head)
	}
	return s, err
}

func (r *Repo) spanFromDefault(ctx context.Context, b *branches, s span) (span, error) {
	if b.byDefault == (Ref{}) {
		return s, r.noDefaultBranch(b)
	}
	var err error
	s.base, err = r.mergeBase(ctx, b.byDefault, s.head)
	if s.scope == Branch || s.base != s.head {
		s.scope, s.baseRef, s.baseTip = Branch, b.byDefault.Name, b.byDefault.Commit
	}
	return s, err
}

func (r *Repo) noDefaultBranch(b *branches) error {
	hint := "name the branch that this change is for with --base"
	if remote := b.remoteName(); remote != "" {
		fetch := "git fetch"
		if r.isShallow() {
			fetch += " --unshallow"
		}
		hint = fmt.Sprintf("run: git remote set-branches %[1]s '*' && %[2]s %[1]s && git remote set-head %[1]s --auto; or %[3]s", remote, fetch, hint)
	}
	return &Error{Category: DefaultBranchNotFound, Cause: "cannot tell where this change starts: no default branch is known here", Hint: hint}
}

func (r *Repo) lastCommit(ctx context.Context, s span) (span, error) {
	parent, err := r.readFirstParent(ctx, s.head)
	if err != nil {
		return s, err
	}
	s.scope, s.base = Commit, r.format.emptyTree()
	if parent != "" {
		s.base = parent
		if _, _, err = r.objects.read(ctx, parent, 0); errors.Is(err, errMissingObject) {
			err = &Error{Category: BaseNotFound, Cause: "the last commit's parent is missing: the clone is shallow", Hint: "run: git fetch --deepen=1"}
		}
	}
	return s, err
}

// resolveHead returns the zero Commit only for a HEAD that has no commit yet.
func (r *Repo) resolveHead(ctx context.Context, b *branches, name string) (Ref, error) {
	if name != "" {
		return r.resolve(ctx, b, name, HeadNotFound)
	}
	o, _, err := r.objects.read(ctx, "HEAD", 0)
	if errors.Is(err, errMissingObject) && b.current == "" {
		err = nil
	}
	return Ref{Branch: b.current, Commit: o.id}, err
}

// resolve finds the commit that a user names. Unlike git, it prefers a branch to a tag of the same name.
func (r *Repo) resolve(ctx context.Context, b *branches, name, category string) (Ref, error) {
	isID := len(name) == len(r.format.emptyTree()) && isHex(name) // no branch may pose as a commit id
	if ref := b.named(name); ref != (Ref{}) && !isID {
		return ref, nil
	}
	commit, err := r.commitOf(ctx, name, isID)
	if err == nil {
		ref := Ref{Name: name, Commit: commit}
		if name == "HEAD" {
			ref.Branch = b.current
		}
		return ref, nil
	} else if ctx.Err() != nil {
		return Ref{}, err
	}
	if ref := b.published(name); ref != (Ref{}) && !isID {
		return ref, nil
	}
	return Ref{}, &Error{Category: category, Cause: fmt.Sprintf("%q names no commit in this repository", name), Hint: b.advice(name)}
}

func (r *Repo) commitOf(ctx context.Context, name string, isID bool) (string, error) {
	if !isID {
		out, err := r.git.output(ctx, "", "rev-parse", "--verify", "--quiet", name)
		if err != nil {
			return "", err
		}
		name = strings.TrimSpace(out)
	}
	o, _, err := r.objects.read(ctx, name+"^{commit}", 0)
	return o.id, err
}

func (b *branches) advice(name string) string {
	var names []string
	for _, ref := range slices.Concat(b.local, b.remote) {
		names = append(names, ref.Name)
	}
	if advice := spelling.Advice(name, names); strings.HasSuffix(advice, "?") {
		return advice
	}
	return "check the name with `git branch --all`, or get it with `git fetch`"
}

func isHex(text string) bool { return text != "" && strings.Trim(text, "0123456789abcdefABCDEF") == "" }
