package review

import (
	"context"
	"fmt"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/lineage"
)

// loadAncestry reads what relates this change to earlier ones by its commits. It needs no diff.
func (r *Round) loadAncestry(ctx context.Context) (err error) {
	repo, change := r.request.Repo, r.plan.Change
	thread := Thread{Repository: Repository{Path: repo.CommonDir}, WorkTree: repo.Root, Target: change.Target, Branch: change.Branch}
	if r.engine.Identify != nil {
		if thread.Repository, err = r.engine.Identify(ctx, repo); err != nil {
			return fmt.Errorf("reading earlier rounds: %w", err)
		}
	}
	r.journal = &journal{memory: r.engine.Memory, thread: thread, identity: r.plan.Identity}
	r.work = gate.Work{Identity: r.plan.Identity, Origin: gate.Origin{Root: thread.Repository.Root, Base: change.Base, Head: change.Head}}
	if r.engine.Memory == nil || r.request.Published {
		return nil
	}
	origin := &r.work.Origin
	origin.Branch, origin.Checkout, origin.Dirty = change.Branch, gate.Digest(repo.Root)[:12], change.Dirty
	r.journal.selectEntries = r.selectEntries
	if r.work.BranchTips, err = repo.ListBranchTips(ctx); err != nil {
		return err
	}
	delete(r.work.BranchTips, change.Target)
	r.work.Commits, r.work.ResetCommits, err = repo.ListPredecessors(ctx, change.Base, change.Head, change.Branch, r.work.BranchTips)
	return err
}

// loadHistory loads the entries that apply to this change. It follows loadAncestry, and needs r.diffs.
func (r *Round) loadHistory(ctx context.Context) error {
	origin := &r.work.Origin
	if r.engine.Memory != nil {
		origin.Lines, origin.Sites = lineage.Footprint(r.diffs)
	}
	r.lineIndex = lineage.NewIndex(r.diffs, origin.Lines, origin.Sites)
	r.work.ContainsLines = r.lineIndex.ContainsLines
	r.journal.origin, r.journal.keys = origin.Sample(), r.work.Keys(r.plan.Evidence.Files)
	return r.journal.refresh(ctx)
}

func (r *Round) selectEntries(ctx context.Context, candidates gate.History) (gate.History, error) {
	work := r.work
	var own gate.History
	var heads []string
	for _, e := range candidates {
		if o := e.Origin; o != nil {
			if shared, err := r.sharesHistory(ctx, *o); err != nil {
				return nil, err
			} else if !shared {
				continue
			}
			// A merge moves the base, so a version on this base is not merged.
			if o.Base != work.Origin.Base && o.HasCommits() && e.Identity != work.Identity && work.Continues(*o) {
				heads = append(heads, o.Head)
			}
		}
		own = append(own, e)
	}
	var err error
	work.Merged, err = r.request.Repo.FindMerged(ctx, work.Origin.Base, slices.Compact(heads))
	return own.Select(work), err
}

// sharesHistory reports whether the version at earlier belongs to this repository or to a clone of it.
func (r *Round) sharesHistory(ctx context.Context, earlier gate.Origin) (bool, error) {
	repo, current := r.request.Repo, r.work.Origin
	switch {
	case earlier.Base == "" || (earlier.Root != "" && earlier.Root == current.Root):
		return true, nil // without a base it is from store schema 3, which matches by path
	case earlier.Base != repo.EmptyTree():
		return repo.HasCommit(ctx, earlier.Base)
	case earlier.Head != "":
		return repo.HasCommit(ctx, earlier.Head)
	}
	return earlier.Base == current.Base && (earlier.Checkout == "" || earlier.Checkout == current.Checkout), nil
}

// listFindings returns every finding as it stands on this change. An open one has its Location in this change.
func (r *Round) listFindings(ctx context.Context) []gate.Standing {
	position := r.shown.position()
	position.Lines, position.Sites, position.HasExactLines = r.work.Origin.Lines, r.work.Origin.Sites, r.lineIndex.HasExactLines
	position.Authority = r.getAuthority()
	standings := slices.DeleteFunc(r.journal.entries().Findings(position), func(s gate.Standing) bool {
		return !s.Settled && r.isFilteredOut(s.Locate().Path)
	})
	for i, s := range standings {
		if s.RaisedOn == r.plan.Identity {
			standings[i].Location = nil
		} else if s.Finding.Status == gate.Open {
			standings[i].Location = r.locate(ctx, s.Mark)
		}
	}
	return standings
}

// isFilteredOut reports whether the path filter hides a changed file, which then looks as if its edits were reverted.
func (r *Round) isFilteredOut(path string) bool {
	_, found := slices.BinarySearch(r.snapshot.LeftOut, path)
	return found
}

func (r *Round) getAuthority() gate.Authority {
	return gate.Authority{Target: r.plan.Change.Target, Policy: r.request.Policy.SHA256}
}

// locate returns where the code of a mark's finding is in this change, or nil if it has not moved.
func (r *Round) locate(ctx context.Context, m gate.Mark) *gate.Location {
	r.locationsMu.Lock()
	defer r.locationsMu.Unlock()
	location, known := r.locations[m.Finding.ID]
	if known {
		return location
	}
	raised := m.Finding
	f := r.withSource(ctx, r.lineIndex.Relocate(m, func(side gate.Side, path string) (string, bool) {
		content, err := r.snapshot.Read(ctx, side, path)
		return content.Text, err == nil
	}), contextLines)
	if f.Path != raised.Path || f.Line != raised.Line || (f.Source != nil && !slices.Equal(f.Source, raised.Source)) {
		location = &gate.Location{Path: f.Path, Line: f.Line, EndLine: f.EndLine, Source: f.Source}
	}
	r.locations[raised.ID] = location
	return location
}
