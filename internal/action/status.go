package action

import (
	"context"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
)

// target is one status of one commit.
type target struct{ commit, name string }

// targetOf gives each base a status of its own. A status belongs to a commit,
// so with one name a pull request onto a lenient base would turn another green.
func (s *step) targetOf(commit, base, defaultBranch string) target {
	name := "gtwy-gate"
	if s.advisory {
		name += "-advisory"
	}
	if base != defaultBranch {
		name += "/" + base
	}
	return target{commit, name}
}

// postPending returns the login that the token acts as.
func (s *step) postPending(ctx context.Context, t target, link statusLink) (string, error) {
	return s.client.PostStatus(ctx, t.commit, github.Status{Context: t.name, State: github.Pending, Description: "Reviewing", URL: link.encode(s.url)})
}

// post sets the final status, and returns what is left of the outcome if that fails.
func (s *step) post(t target, o outcome, link statusLink) outcome {
	if link.identity = ""; o.decision == approved {
		link.identity = o.identity
	}
	status := github.Status{Context: t.name, State: o.decision.state(), Description: s.redact(o.title), URL: link.encode(s.url)}
	if s.advisory {
		status.State = github.Success // any other state is a mark against the pull request
	}
	_, err := s.client.PostStatus(s.closing, t.commit, status)
	switch {
	case err != nil && o.decision.passes():
		return s.post(t, o.spoiledBy(err), link) // the success may have landed all the same
	case err != nil:
		s.warn(err)
	case o.decision.passes():
		s.passed = &t
	}
	return o
}

// statuses are all that one target has had, newest first. Unlike comments, they can't be edited or deleted.
type statuses []github.Status

func (all statuses) anchors() []ledger.Anchor {
	var anchors []ledger.Anchor
	for _, status := range all {
		if anchor := parseStatusLink(status).anchor; anchor != (ledger.Anchor{}) {
			anchors = append(anchors, anchor)
		}
	}
	return anchors
}

const overriddenBy = "Overridden by "

// override returns the newest override that the gate itself has posted, or nil.
func (all statuses) override(self string) *gate.Override {
	for _, status := range all {
		if rest, found := strings.CutPrefix(status.Description, overriddenBy); found && status.State == github.Success && status.Creator == self {
			by, reason, _ := strings.Cut(rest, ": ")
			return &gate.Override{By: by, Reason: reason}
		}
	}
	return nil
}

func runOf(status github.Status) string {
	run, _, _ := strings.Cut(status.URL, "?")
	return run
}

// approvesDespite reports whether the last word is an approval, given before any status told of an anchor's objections.
func (all statuses) approvesDespite(anchor ledger.Anchor) bool {
	return len(all) > 0 && parseStatusLink(all[0]).identity != "" && !slices.ContainsFunc(all.anchors(), anchor.SameObjections)
}

// contested reports whether another run has started and not yet finished.
func (all statuses) contested(own string) bool {
	seen := map[string]bool{own: true}
	return slices.ContainsFunc(all, func(status github.Status) bool {
		latest := !seen[runOf(status)]
		seen[runOf(status)] = true
		return latest && status.State == github.Pending
	})
}

// superseded reports whether another run has had the last word.
func (all statuses) superseded(own string) bool { return len(all) > 0 && runOf(all[0]) != own }
