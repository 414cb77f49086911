package evidence

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Snapshot is a captured change. It is immutable and safe for concurrent use.
//
// Under a path filter, every tree of it has the base's content outside the filter.
type Snapshot struct {
	Change   gate.Change
	Identity string
	LeftOut  []string // changed paths that the filter dropped
	Notices  []string // what the user should know, a sentence each

	selection Selection
	span      span
	work      work
	store     *store
	editor    *editor // only during the capture
	differ    *differ

	// The trees of the layers. The last one is Change.Tree.
	baseTree, headTree, indexTree string
	// The artifact's patches: base to head, head to index, index to the tracked files of the working tree.
	committed, staged, unstaged *patch

	committedPairs []pair
	finalPairs     []pair // from base to the final tree
	paths          set
}

// Capture takes a snapshot of the selected change. What is not in the repository goes to the folder
// objects, which must not be shared. After Close it exists only if it holds something; the caller deletes it.
func (r *Repo) Capture(ctx context.Context, selection Selection, objects string) (*Snapshot, error) {
	return r.CaptureWithin(ctx, selection, objects, Limits{MaxBytes: math.MaxInt64})
}

// CaptureWithin is Capture for a caller who will ask for Diffs under these limits.
// It refuses untracked text that is far past them before it copies any.
func (r *Repo) CaptureWithin(ctx context.Context, selection Selection, objects string, limits Limits) (*Snapshot, error) {
	selection, err := selection.normalized(r.Root)
	if err != nil {
		return nil, err
	}
	if r.bare && selection.Scope == Uncommitted {
		return nil, invalid("use --scope branch or commit, or run it in a work tree", "%q has no working tree", r.Root)
	}
	st, err := newStore(objects, r.format, filepath.Join(r.CommonDir, "objects"))
	if err != nil {
		return nil, err
	}
	s := &Snapshot{selection: selection, store: st, editor: newEditor(r.objects, st), work: noWork()}
	if err := s.capture(ctx, r, limits); err != nil {
		s.Close()
		return nil, err
	}
	s.editor = nil
	return s, nil
}

// Close ends the snapshot's processes and removes its temporary files.
func (s *Snapshot) Close() { s.store.close() }

// Paths returns every path that any layer changes, with both names of a rename, sorted.
func (s *Snapshot) Paths() []string { return s.paths.sorted() }

func (s *Snapshot) capture(ctx context.Context, r *Repo, limits Limits) error {
	// Both run to their end, so that the same repository always gives the same error.
	var scanning errgroup.Group
	scans := !r.bare && s.selection.Head == "" && s.selection.Scope != Commit
	if scans {
		scanning.Go(func() (err error) {
			s.work, err = r.workTree(s.store).capture(ctx, s.selection.Paths, limits)
			return err
		})
	}
	var err error
	if s.span, err = r.resolveSpan(ctx, s.selection); err == nil && s.span.scope != Auto {
		err = s.captureCommitted(ctx, r)
	}
	if err := cmp.Or(scanning.Wait(), err); err != nil {
		return err
	}
	if scans {
		if s.span.branch = s.work.branch; s.work.head != s.span.head {
			return changedMeanwhile("HEAD")
		}
	}
	if s.span.scope == Auto {
		if err := s.settleScope(ctx, r); err != nil {
			return err
		}
	}
	if err := s.captureLayers(ctx); err != nil {
		return err
	}
	return s.checkNotEmpty()
}

// settleScope chooses for a head that has no commits of its own.
func (s *Snapshot) settleScope(ctx context.Context, r *Repo) (err error) {
	s.span.scope = Uncommitted
	if s.work.isClean() {
		if s.span, err = r.lastCommit(ctx, s.span); err != nil {
			return err
		}
	}
	return s.captureCommitted(ctx, r)
}

func (s *Snapshot) captureCommitted(ctx context.Context, r *Repo) (err error) {
	if s.baseTree, err = r.objects.treeOf(ctx, s.span.base); err != nil {
		return err
	}
	if s.headTree, err = r.objects.treeOf(ctx, cmp.Or(s.span.head, s.span.base)); err != nil {
		return err
	}
	if len(s.selection.Paths) > 0 {
		if err := s.filterHead(ctx); err != nil {
			return err
		}
	}
	s.committed = s.store.startPatch(s.baseTree, s.headTree, findRenames)
	s.committedPairs, err = s.store.git.compare(ctx, s.baseTree, s.headTree, findRenames)
	return err
}

func (s *Snapshot) filterHead(ctx context.Context) error {
	pairs, err := s.store.git.compare(ctx, s.baseTree, s.headTree, noRenames)
	if err != nil {
		return err
	}
	var kept []edit
	for _, p := range pairs {
		if filter(s.selection.Paths).keeps(p.path) {
			kept = append(kept, edit{p.path, p.after})
		} else {
			s.LeftOut = append(s.LeftOut, p.path)
		}
	}
	s.headTree, err = s.editor.apply(ctx, s.baseTree, kept)
	return err
}

func (s *Snapshot) captureLayers(ctx context.Context) (err error) {
	if s.indexTree, err = s.editor.apply(ctx, s.headTree, s.work.staged); err != nil {
		return err
	}
	s.staged = s.store.startPatch(s.headTree, s.indexTree, findRenames)
	tracked, err := s.editor.apply(ctx, s.indexTree, s.work.unstaged)
	if err != nil {
		return err
	}
	s.unstaged = s.store.startPatch(s.indexTree, tracked, findRenames)
	final, err := s.editor.apply(ctx, tracked, s.work.untracked)
	if err != nil {
		return err
	}
	if s.finalPairs = s.committedPairs; final != s.headTree {
		if s.finalPairs, err = s.store.git.compare(ctx, s.baseTree, final, findRenames); err != nil {
			return err
		}
	}
	s.describe(final)
	return nil
}

func (s *Snapshot) describe(final string) {
	s.Change = gate.Change{
		Scope: string(s.span.scope), Branch: s.span.branch, Target: s.span.target,
		Base: s.span.base, Head: s.span.head, Tree: final,
		Dirty: final != s.headTree || s.indexTree != s.headTree,
	}
	s.Identity = gate.Identity(deltas(s.finalPairs))
	s.LeftOut = setOf(slices.Concat(s.LeftOut, s.work.leftOut)).sorted()
	s.Notices = s.work.notices
	s.differ = newDiffer(s.store, s.committed, s.staged, s.unstaged)
	s.paths = pathsOf(s.work.layers()...).addPaths(s.committedPairs).addPaths(s.finalPairs)
}

func pathsOf(layers ...[]edit) set {
	paths := set{}
	for _, edits := range layers {
		for _, e := range edits {
			paths.add(e.path)
		}
	}
	return paths
}

// checkNotEmpty refuses a change without content, and a filter entry that selects nothing, which is likely a slip.
func (s *Snapshot) checkNotEmpty() error {
	if s.baseTree == s.headTree && !s.Change.Dirty && len(s.LeftOut) == 0 && !s.selection.AllowEmpty {
		return &Error{
			Category: InvalidInput, err: ErrNothingToReview,
			Cause: fmt.Sprintf("nothing to review: the scope %q holds no change", s.span.scope),
			Hint:  "choose another change with --scope or --base",
		}
	}
	used := set{}
	for path := range s.paths {
		for _, entry := range filter(s.selection.Paths).covering(path) {
			used.add(entry)
		}
	}
	for _, entry := range s.selection.Paths {
		if !used.has(entry) {
			return invalid("name changed files or their folders, from the repository's root and without wildcards", "the path %q matches no changed file", entry)
		}
	}
	return nil
}
