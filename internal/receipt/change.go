package receipt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// Claim is the change that a receipt is offered for.
type Claim struct {
	Base   string   // the branch that it must be meant for, and be all that is new to; empty to accept the receipt's own
	Head   string   // empty for HEAD, and for a receipt of uncommitted work also the working tree
	Ignore []string // paths that came after the review, such as the receipt itself
}

// Match recomputes the identity from a repository, and returns the change there that the receipt is for.
func Match(ctx context.Context, repo *evidence.Repo, r gate.Receipt, claim Claim) (gate.Change, error) {
	var failure error
	compared := false
	for _, selection := range claim.readings(r.Change) {
		change, identity, err := identify(ctx, repo, selection, claim.Ignore)
		switch {
		case err == nil && identity == r.Identity && claim.Base != "" && change.Target != r.Change.Target:
			return gate.Change{}, fmt.Errorf("it is for a change onto %q, not %q\nhint: review it with gtwy-gate run --base %s", r.Change.Target, change.Target, claim.Base)
		case err == nil && identity == r.Identity:
			return change, nil
		case err == nil || errors.Is(err, evidence.ErrNothingToReview):
			compared = true
		default:
			failure = cmp.Or(failure, err)
		}
	}
	if !compared {
		return gate.Change{}, failure
	}
	hint := "review this change, or check the commit that was reviewed with --head " + r.Change.Head
	switch {
	case len(r.LeftOut) > 0:
		hint = "it is from a partial review; review the whole change"
	case claim.Base != "":
		hint = "review all of it with gtwy-gate run --base " + claim.Base
	case r.Change.Dirty:
		hint = "it covered uncommitted work; review again, or name the commit that holds exactly that work with --head"
	}
	return gate.Change{}, fmt.Errorf("it is for another change than the one at %s\nhint: %s", cmp.Or(claim.Head, "HEAD"), hint)
}

// readings lists where the reviewed change can be now: still on its base, or rebased or squashed onto another.
func (c Claim) readings(reviewed gate.Change) []evidence.Selection {
	head, workTree := cmp.Or(c.Head, "HEAD"), c.Head == "" && reviewed.Dirty
	if c.Base != "" && workTree {
		return []evidence.Selection{{Base: c.Base, Head: head}, {Base: c.Base}}
	} else if c.Base != "" {
		return []evidence.Selection{{Base: c.Base, Head: head}}
	}
	readings := []evidence.Selection{{Head: head}, {Scope: evidence.Commit, Base: reviewed.Base, Head: head}}
	if workTree {
		readings = append(readings, evidence.Selection{}, evidence.Selection{Scope: evidence.Uncommitted, Base: reviewed.Base})
	}
	return readings
}

func identify(ctx context.Context, repo *evidence.Repo, selection evidence.Selection, ignore []string) (gate.Change, string, error) {
	objects, err := process.TempDir("objects")
	if err != nil {
		return gate.Change{}, "", err
	}
	defer os.RemoveAll(objects)
	snapshot, err := repo.Capture(ctx, selection, objects)
	if err != nil {
		return gate.Change{}, "", err
	}
	defer snapshot.Close()
	kept := slices.DeleteFunc(snapshot.Paths(), func(path string) bool { return slices.Contains(ignore, path) })
	if selection.Head == "" && len(kept) > 0 && len(kept) < len(snapshot.Paths()) {
		selection.Paths = kept
		return identify(ctx, repo, selection, nil)
	}
	return snapshot.Change, snapshot.Identity, nil
}
