package action

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/report/markdown"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// concerns reports whether an event may be for the gate, as far as its payload tells.
func concerns(e github.Event) bool {
	if e.Comment == nil {
		return e.Retargeted || slices.Contains([]string{"opened", "synchronize", "reopened", "ready_for_review"}, e.Action)
	}
	_, isCommand := parseCommand(e.Comment.Body)
	// Only new comments count: anyone with write access can edit an admin's.
	return e.Action == "created" && e.Number > 0 && !e.Comment.Bot && isCommand
}

// obey sets the order that a comment gives. If it gives none, the refusal says why, and no status is touched.
func (p *pullRun) obey(ctx context.Context, comment github.Comment) (refusal string, err error) {
	order, _ := parseCommand(comment.Body)
	permission, err := p.permission(ctx, comment.Author)
	if err != nil {
		return "", err
	}
	mayOverride := order.verb == verbOverride && (permission.IsAdmin() || p.isOverrider(ctx, comment.Author))
	if !permission.CanWrite() && !mayOverride {
		return comment.Author + " has no write permission. A rebuttal by the pull request's author counts at the next review.", nil
	}

	head, usage := p.pull.Head, ""
	switch {
	case order.verb == verbOverride && !mayOverride:
		refusal = "Only a repository admin, or someone whom the policy names under `overriders`, can override."
	// An author could prepare two commits that start alike, so an override takes the whole id.
	case order.verb == verbOverride && (order.target != head || order.text == ""):
		refusal, usage = "An override takes the whole id of the newest commit, and a reason.", "override "+head+" REASON"
	case order.verb == verbReview && !order.abbreviates(head):
		refusal, usage = "A review has to name the newest commit, so that nothing pushed in between is reviewed unasked.", "review "+head
	case order.verb == verbRebut:
		if refusal, err = p.checkRebutCommand(ctx, comment); err != nil {
			return "", err
		}
		usage = "rebut ID TEXT"
	case order.verb != verbReview && order.verb != verbOverride:
		refusal, usage = "There are three commands.", "review "+head+"\nrebut ID TEXT\noverride "+head+" REASON"
	}
	if refusal == "" {
		p.order = order
		return "", nil
	}
	reply := markdown.Join("**gtwy-gate:** " + markdown.Text(p.redact(refusal)))
	if usage != "" {
		reply = markdown.Join(reply, markdown.Fence("", commandPrefix+" "+strings.ReplaceAll(usage, "\n", "\n"+commandPrefix+" ")))
	}
	_, err = p.client.PostComment(ctx, p.pull.Number, reply)
	return refusal, p.tolerateDenial(err)
}

// isOverrider is false when the policy can't be read: admins are the way out of that.
func (p *pullRun) isOverrider(ctx context.Context, login string) bool {
	c, _ := p.fetched(ctx)
	return c.policy.PullRequests.Overriders.Has(login)
}

func (p *pullRun) permission(ctx context.Context, login string) (permission github.Permission, err error) {
	if permission = p.permissions[login]; permission == "" {
		permission, err = p.client.Permission(ctx, login)
		p.permissions[login] = permission
	}
	return permission, err
}

// withoutSecrets reports an event for which GitHub withholds the repository's secrets and write token.
func (p *pullRun) withoutSecrets() bool {
	fromBranch := p.eventName == "pull_request" || p.eventName == "pull_request_review_comment"
	return fromBranch && (p.pull.Fork || p.actions.Getenv("GITHUB_ACTOR") == "dependabot[bot]")
}

// hesitation says why a review must not start by itself, or is empty.
func (p *pullRun) hesitation(ctx context.Context, policy gate.PullRequests, round *review.Round) (string, error) {
	plan := round.Plan()
	_, begun := p.board.history().Last(func(e gate.Entry) bool { return e.Identity == plan.Identity && e.Reviewer != "" })
	begun = begun || slices.ContainsFunc(p.state.anchors, p.concernedBy)
	if p.order.verb == verbReview || (begun && (p.order.verb == verbRebut || calls(plan) == 0)) {
		return "", nil
	}
	if p.pull.Draft && !policy.Drafts {
		return "it is a draft", nil
	}
	if !policy.TrustedAuthors.Has(p.pull.Author) {
		if permission, err := p.permission(ctx, p.pull.Author); err != nil || !permission.CanWrite() {
			return "its author has no write permission", err
		}
	}
	var size uint64
	for _, diff := range round.Diffs() {
		size += uint64(len(diff.Hunks))
	}
	if limit := uint64(max(policy.AutoMaxBytes, 0)); size > limit {
		return fmt.Sprintf("its diff of %s is above the policy's %s", humanize.IBytes(size), humanize.IBytes(limit)), nil
	}
	return "", nil
}

func calls(plan gate.Plan) (n int) {
	for _, seat := range plan.Seats {
		n += seat.Calls
	}
	return n
}
