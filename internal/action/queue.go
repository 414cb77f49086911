package action

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// answerQueue calls no model. An entry passes as its pull request did, if the queue added nothing to the merge
// and the policy requires nothing that the approval lacks.
func (s *step) answerQueue(ctx context.Context) outcome {
	entry := s.event.Queue
	if s.event.Action != "checks_requested" {
		return ignored("The merge queue asks for no check.")
	}
	t := s.targetOf(entry.Head, entry.Base, entry.DefaultBranch)
	o, err := s.checkQueue(ctx, t, *entry)
	if err != nil || ctx.Err() != nil {
		o = stopped(ctx, err)
	}
	return s.post(t, o, statusLink{})
}

func (s *step) checkQueue(ctx context.Context, t target, entry github.QueueEntry) (outcome, error) {
	self, err := s.postPending(ctx, t, statusLink{})
	if err != nil {
		return outcome{}, err
	}
	pull, err := s.client.Pull(ctx, s.event.Number)
	if err != nil {
		return outcome{}, err
	}
	all, err := s.client.Statuses(ctx, pull.Head, t.name)
	if err != nil {
		return outcome{}, err
	}
	if len(all) == 0 || all[0].State != github.Success || all[0].Creator != self || pull.Base != entry.Base {
		detail := fmt.Sprintf("The newest commit of pull request %d has no successful status from the gate. Get it one, and queue it again.", pull.Number)
		return outcome{decision: blocked, title: "Blocked: the pull request has not passed", detail: detail}, nil
	}
	merge, err := s.examineMerge(ctx, entry, pull.Head)
	if err != nil || !merge.mechanical {
		detail := "Update the pull request from its base, have it reviewed, and queue it again."
		return outcome{decision: blocked, title: "Blocked: the queue's commit is not the plain merge of what passed", detail: detail}, err
	}
	if override := statuses(all[:1]).override(self); override != nil {
		return overriding(override), nil
	}
	approval := parseStatusLink(all[0])
	// Once the base holds some of the head's commits, the same head is another change: it may undo them.
	if merge.identity != approval.identity && !s.advisory {
		return outcome{
			decision: blocked, title: "Blocked: the pull request would merge another change than the one that passed",
			detail:  "That happens when the base gets some of its commits. Once those are merged, comment on the pull request, and queue it again:",
			command: reviewCommand(pull.Head),
		}, nil
	}
	for _, policy := range merge.policies {
		required, err := s.digestRequirements(policy, merge.paths)
		if err != nil {
			return outcome{}, err
		}
		if !meetsRequirements(approval.requirements, required) && !s.advisory {
			return outcome{
				decision: blocked, title: "Blocked: the pull request has not passed under the current policy",
				detail:  "The policy requires another reviewer, model or option than the approval records. Comment on the pull request, and queue it again:",
				command: reviewCommand(pull.Head),
			}, nil
		}
	}
	o := outcome{decision: approved, title: all[0].Description, detail: fmt.Sprintf("This is the plain merge of pull request %d, as it passed.", pull.Number)}
	switch {
	case o.title == noChangesTitle:
		o.decision = noChanges
	case s.advisory: // its status is successful whatever was decided
		o.decision = notReviewed
	}
	return o, nil
}

// merged is what a queue's entry would add to its base.
type merged struct {
	mechanical bool   // the entry is the plain merge of the head
	identity   string // of the head's change from where it now forks; empty if there is none
	paths      []string
	policies   []review.Policy // at the base's tip, and after the entries ahead in the queue
}

func (s *step) examineMerge(ctx context.Context, entry github.QueueEntry, head string) (m merged, err error) {
	dir, err := process.TempDir("mirror")
	if err != nil {
		return m, err
	}
	defer process.RemoveAll(dir) //nolint:errcheck // what resists goes when the gate exits
	mirror, err := s.client.Fetch(ctx, dir, github.Wanted{Head: head, Base: entry.Parent, Branches: slices.Compact([]string{entry.Base, entry.DefaultBranch}), Others: []string{entry.Head}})
	if err != nil {
		return m, err
	}
	if m.mechanical, err = mirror.IsMerge(ctx, entry.Head, entry.Parent, head); err != nil || !m.mechanical {
		return m, err
	}
	repo, err := evidence.Open(ctx, dir)
	if err != nil {
		return m, err
	}
	defer repo.Close()
	snapshot, err := repo.Capture(ctx, evidence.Selection{Scope: evidence.Branch, Base: entry.Parent, Head: head}, filepath.Join(dir, "captured"))
	if errors.Is(err, evidence.ErrNothingToReview) {
		return m, nil
	} else if err != nil {
		return m, err
	}
	defer snapshot.Close()
	m.identity, m.paths = snapshot.Identity, snapshot.Paths()
	queuedTips := maps.Clone(mirror.Tips)
	queuedTips[entry.Base] = entry.Parent
	for _, tips := range []map[string]string{mirror.Tips, queuedTips} {
		m.policies = append(m.policies, loadPolicy(ctx, repo, tips, entry.Base, entry.DefaultBranch))
	}
	return m, nil
}
