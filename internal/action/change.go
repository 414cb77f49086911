package action

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// change is a pull request, fetched into a repository of the gate's own.
type change struct {
	dir      string
	mirror   *github.Mirror
	repo     *evidence.Repo
	snapshot *evidence.Snapshot
	tips     map[string]string // of the base and the default branch

	policy       review.Policy
	proposed     *review.Policy // nil unless the pull request changes the policy
	place        gate.Change
	paths        []string
	requirements []string // of policy; see digestRequirements
	err          error
}

// fetched fetches the change on first use.
func (p *pullRun) fetched(ctx context.Context) (*change, error) {
	if p.change == nil {
		p.change = &change{}
		p.change.err = p.fetch(ctx, p.change)
	}
	return p.change, p.change.err
}

func (p *pullRun) fetch(ctx context.Context, c *change) (err error) {
	if c.dir, err = process.TempDir("mirror"); err != nil {
		return err
	}
	pull := p.pull
	want := github.Wanted{Head: pull.Head, Branches: slices.Compact([]string{pull.Base, pull.DefaultBranch})}
	if p.planned != nil { // the branches may have moved since
		c.tips = p.planned.Tips
		want.Base, want.Others = c.tips[pull.Base], []string{c.tips[pull.DefaultBranch]}
	}
	if c.mirror, err = p.client.Fetch(ctx, c.dir, want); err != nil {
		return err
	}
	if c.tips == nil {
		c.tips = c.mirror.Tips
	}
	if err := refuseNamesake(ctx, c.mirror, pull.Base, pull.DefaultBranch); err != nil {
		return err
	}
	if c.repo, err = evidence.Open(ctx, c.dir); err != nil {
		return err
	}
	c.policy = loadPolicy(ctx, c.repo, c.tips, pull.Base, pull.DefaultBranch)

	snapshot, err := c.repo.Capture(ctx, p.selection(c), filepath.Join(c.dir, "captured"))
	if err != nil {
		return err
	}
	c.snapshot = snapshot
	p.identity, c.place = snapshot.Identity, snapshot.Change
	c.place.Target = pull.Base
	c.paths = snapshot.Paths()
	c.requirements, _ = p.digestRequirements(c.policy, c.paths) // examine or the engine reports the error
	if slices.Contains(c.paths, gate.PolicyFile) {
		proposed, _ := review.LoadPolicy(ctx, c.repo, evidence.Ref{Name: pull.Head[:12], Commit: pull.Head})
		c.proposed = &proposed
	}
	return nil
}

// refuseNamesake keeps two branches from sharing a status: GitHub ignores the letter case of its name.
func refuseNamesake(ctx context.Context, mirror *github.Mirror, base, defaultBranch string) error {
	if base == defaultBranch {
		return nil
	}
	other, err := mirror.Namesake(ctx, base)
	if other != "" {
		return fmt.Errorf("the branches %s and %s would share one status\nhint: rename or delete one of them", base, other)
	}
	return err
}

func (p *pullRun) selection(c *change) evidence.Selection {
	return evidence.Selection{Scope: evidence.Branch, Base: c.tips[p.pull.Base], Head: p.pull.Head}
}

func (p *pullRun) close() {
	if c := p.change; c != nil {
		if c.snapshot != nil {
			c.snapshot.Close()
		}
		if c.repo != nil {
			c.repo.Close()
		}
		_ = process.RemoveAll(c.dir) // what resists goes when the gate exits
	}
}

// prepare makes the same request of the engine that a local run makes.
func (p *pullRun) prepare(ctx context.Context, c *change, memory review.Memory) (*review.Round, error) {
	history, err := memory.Load(ctx, review.Thread{}, p.identity, nil)
	if err != nil {
		return nil, err
	}
	p.fetchLastRounds(ctx, c, history)
	runAs, err := p.reviewerUser()
	if err != nil {
		return nil, err
	}
	engine := review.Engine{Providers: provider.NewRegistry(p.config, provider.Options{RunAs: runAs}), Memory: memory}
	request := review.Request{
		Repo: c.repo, Selection: p.selection(c), Target: p.pull.Base, Policy: c.policy, AddReviewers: p.reviewers,
		Published: true, DeferJudge: p.override != nil && p.order.verb != verbReview,
	}
	if c.policy.PullRequests.Description {
		request.Description = strings.TrimSpace(p.pull.Title + "\n\n" + p.pull.Body)
	}
	round, err := engine.Prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	p.hunks = map[string]string{}
	for _, diff := range round.Diffs() {
		p.hunks[diff.Path] = diff.Hunks
	}
	return round, nil
}

// fetchLastRounds gets what each reviewer last saw, so that it can be shown what changed since.
func (p *pullRun) fetchLastRounds(ctx context.Context, c *change, history gate.History) {
	var trees, bases []string
	seen := map[string]bool{}
	for _, e := range slices.Backward(history) {
		if e.Conclusion == nil || e.Unverified || seen[e.Reviewer] {
			continue
		}
		earlier := e.Conclusion.Change
		baseMoved := earlier.Base != c.place.Base && len(e.Conclusion.Review.Opened) > 0
		if seen[e.Reviewer] = true; e.Identity != p.identity || baseMoved {
			trees, bases = append(trees, earlier.Tree), append(bases, earlier.Base)
		}
	}
	if err := c.mirror.AddSnapshots(ctx, trees, bases); err != nil {
		p.logf("Reviewers are not shown what changed since their last round: %v", err)
	}
}
