package fix

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// open copies the selected change to a new worktree and branch, and says where that change was.
func (l Loop) open(ctx context.Context) (*worktree, gate.Change, error) {
	repo, selection := l.Request.Repo, l.Request.Selection
	if l.Task != "" && selection.Scope == evidence.Auto {
		selection.Scope = evidence.Branch // new work doesn't take in the last commit of a clean default branch
	}
	objects, err := process.TempDir("objects")
	if err != nil {
		return nil, gate.Change{}, err
	}
	defer os.RemoveAll(objects)
	change, err := l.capture(ctx, selection, objects)
	if errors.Is(err, evidence.ErrNothingToReview) && l.Task != "" {
		change, err = l.emptyChange(ctx, selection)
	}
	if err != nil {
		return nil, change, err
	}
	if follows, err := repo.IsAncestor(ctx, change.Base, cmp.Or(change.Head, change.Base)); err != nil || !follows {
		return nil, change, cmp.Or(err, errors.New("this change does not grow from a commit, so no branch can continue it\nhint: make a first commit, or name an earlier one with --base"))
	}

	w, err := addWorktree(ctx, repo, "gtwy-fix/"+strings.ToLower(rand.Text()[:8]), change.Head)
	if err != nil {
		return nil, change, err
	}
	if err = w.publish(ctx); err == nil && change.Dirty {
		err = w.adopt(ctx, change.Tree, objects, "Copy the uncommitted work on "+cmp.Or(change.Branch, "HEAD")+"\n")
	}
	if err != nil {
		w.close()
		return nil, change, err
	}
	return w, change, nil
}

// capture first has the engine refuse what it would refuse later, above all a credential, before any of it is copied.
func (l Loop) capture(ctx context.Context, selection evidence.Selection, objects string) (gate.Change, error) {
	request := l.Request
	request.Selection = selection
	round, err := l.Engine.Prepare(ctx, request)
	if err != nil {
		return gate.Change{}, err
	}
	defer round.Close()
	if err := review.RefuseCredentials(round.Credentials()); err != nil {
		return gate.Change{}, err
	}
	snapshot, err := request.Repo.Capture(ctx, selection, objects)
	if err != nil {
		return gate.Change{}, err
	}
	defer snapshot.Close()
	if snapshot.Change.Tree != round.Snapshot().Change.Tree {
		return gate.Change{}, errors.New("the files changed while they were being copied\nhint: run again")
	}
	return snapshot.Change, nil
}

// emptyChange starts at the head, for a task that has no earlier work to continue.
func (l Loop) emptyChange(ctx context.Context, selection evidence.Selection) (gate.Change, error) {
	for _, name := range l.Request.Reviewers {
		if name, err := gate.ParseReviewer(name); err != nil {
			return gate.Change{}, err
		} else if _, err := l.Engine.Providers.Lookup(name); err != nil && name != gate.Preflight {
			return gate.Change{}, err
		}
	}
	head, err := l.Request.Repo.LastLanded(ctx, cmp.Or(selection.Head, "HEAD"), 1)
	if err != nil {
		return gate.Change{}, err
	}
	return gate.Change{Base: head[0].Commit, Head: head[0].Commit}, nil
}
