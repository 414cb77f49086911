package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

const noChangesTitle = "No changes"

// workflowBot is whom a workflow's own token acts as.
const workflowBot = "github-actions[bot]"

// pullRun is a step at work on one commit of one pull request.
type pullRun struct {
	*step
	pull    github.Pull
	target  target
	order   command // the zero command when no comment asked for this run
	board   *board
	planned *plan // in the later steps of a matrix run

	denied          error    // why the token can't post a status
	earlierStatuses statuses // on the commit as the run began
	state           statusState
	resolvedGapIDs  []string // by this run
	override        *gate.Override
	change          *change
	identity        string
	hunks           map[string]string // by path

	introduced bool   // its pending status has shown whom the token acts as
	contested  bool   // another run is at work on the commit
	spoiled    bool   // something could not be posted
	shown      string // the title of the outcome in the summary comment

	inline      []github.Comment
	inlineRead  bool
	permissions map[string]github.Permission
}

func (s *step) newPullRun(pull github.Pull) *pullRun {
	return &pullRun{
		step: s, pull: pull, target: s.targetOf(pull.Head, pull.Base, pull.DefaultBranch),
		board: s.newBoard(pull.Number, anyone), permissions: map[string]github.Permission{},
	}
}

func (s *step) answerPull(ctx context.Context) outcome {
	if !concerns(s.event) {
		return ignored("This event neither changes the pull request's code or base, nor gives the gate a command.")
	}
	// A re-run replays an old event.
	pull, err := s.client.Pull(ctx, s.event.Number)
	then := s.event.Pull
	switch {
	case err != nil && then != nil:
		return s.post(s.targetOf(then.Head, then.Base, then.DefaultBranch), stopped(ctx, err), statusLink{})
	case err != nil:
		return stopped(ctx, err)
	case then != nil && then.Head != pull.Head:
		return overtaken()
	case !pull.Open && s.event.Comment == nil: // where the job is the required check, ending well would pass the commit
		return outcome{decision: notReviewed, title: "Not reviewed: the pull request is closed", detail: "Reopen it to have it reviewed."}
	case !pull.Open:
		return ignored("The pull request is closed.")
	}
	p := s.newPullRun(pull)
	defer p.close()
	if comment := s.event.Comment; comment != nil {
		if refusal, err := p.obey(ctx, *comment); err != nil {
			return stopped(ctx, err)
		} else if refusal != "" {
			return ignored(refusal)
		}
	}
	return p.conduct(ctx, p.review)
}

func stopped(ctx context.Context, err error) outcome {
	if ctx.Err() != nil {
		return cancellation()
	}
	return failure(err)
}

// conduct takes the commit's status from pending to the outcome of decide, unless an override settles it.
func (p *pullRun) conduct(ctx context.Context, decide func(context.Context) (outcome, error)) outcome {
	var o outcome
	err := p.begin(ctx)
	switch {
	case err != nil:
	case p.override != nil && p.order.verb != verbReview:
		o = p.overridden(ctx)
	default:
		o, err = decide(ctx)
	}
	if err != nil {
		o = failure(err)
		o.command = p.overrideCommand()
	}
	o = p.withholdApproval(o)
	if o.identity = p.identity; o.decision == underWay {
		return o
	}
	return p.publish(ctx, o)
}

// begin posts the pending status, and reads what earlier runs have left.
func (p *pullRun) begin(ctx context.Context) error {
	p.board.self = workflowBot
	var link statusLink
	if p.planned != nil {
		link.planID = p.planned.getID()
	}
	self, err := p.postPending(ctx, p.target, link)
	if errors.Is(err, github.ErrDenied) {
		p.denied = err // findings can still reach the job summary
	} else if err != nil {
		return err
	}
	p.board.self, p.introduced = cmp.Or(self, p.board.self), err == nil
	earlier, err := p.statuses(ctx)
	if err != nil {
		return err
	}
	p.earlierStatuses, p.state, p.override = earlier, earlier.readState(p.board.self), earlier.override(p.board.self)
	p.acknowledgeGaps()
	if p.order.verb == verbOverride {
		p.override = &gate.Override{By: p.event.Comment.Author, Reason: p.redact(p.order.text)}
	}
	return p.board.open(ctx)
}

func (p *pullRun) statuses(ctx context.Context) (statuses, error) {
	return p.client.Statuses(ctx, p.target.commit, p.target.name)
}

func (p *pullRun) review(ctx context.Context) (outcome, error) {
	if p.withoutSecrets() && (p.pull.Fork || p.denied != nil) {
		return waiting("GitHub gives this run no secrets", p.pull.Head), nil
	}
	c, o, err := p.examine(ctx)
	if c == nil {
		return o, err
	}
	round, err := p.prepareWithRebuttals(ctx, c)
	if err != nil {
		return outcome{}, err
	}
	defer round.Close()
	if reason, err := p.hesitation(ctx, c.policy.PullRequests, round); err != nil || reason != "" {
		return waiting(reason, p.pull.Head), err
	}
	if p.matrixStep == stepPlan && calls(round.Plan()) > 0 {
		return p.plan(ctx, round)
	}
	live := report.NewLive(p.log, rosterOf(round))
	defer live.Close()
	result, err := round.Run(ctx, live.Update)
	if err != nil {
		return outcome{}, err
	}
	return p.judged(result)
}

// examine returns the change, or else the outcome of a commit that needs no reviewer.
func (p *pullRun) examine(ctx context.Context) (*change, outcome, error) {
	if p.invalid != nil {
		return nil, outcome{}, p.invalid
	}
	c, err := p.fetched(ctx)
	if errors.Is(err, evidence.ErrNothingToReview) {
		o, err := p.checkEmptyChange(ctx, c)
		return nil, o, err
	}
	if err != nil {
		return nil, outcome{}, err
	}
	if c.policy.Broken != nil {
		return nil, outcome{}, fmt.Errorf("%w\nhint: fix it in a pull request, and have an admin override that one", c.policy.Broken)
	}
	if c.proposed != nil && c.proposed.Broken != nil {
		detail := fmt.Sprintf("Once merged, it would stop every pull request.\n%v", c.proposed.Broken)
		return nil, outcome{decision: changesRequired, title: "Changes required: the new policy is invalid", detail: detail}, nil //nolint:nilerr // it is the change's fault
	}
	if lost, err := p.recoverFindings(ctx, c); err != nil {
		return nil, outcome{}, err
	} else if lost != nil {
		return nil, p.lostRejection(lost), nil
	}
	return c, outcome{}, nil
}

func (p *pullRun) concernedBy(a ledger.Anchor) bool { return a.Concerns(p.pull.Head, p.identity) }

func rosterOf(round *review.Round) (roster []string) {
	for _, seat := range round.Plan().Seats {
		roster = append(roster, seat.Name)
	}
	return roster
}

// judged is the outcome of a review.
func (p *pullRun) judged(result gate.Result) (outcome, error) {
	result.Notices = slices.Clone(result.Notices)
	if p.change.proposed != nil {
		result.Notices = append(result.Notices, "This pull request changes the policy. It was judged by the old one; the new one applies once it is merged.")
	}
	if p.advisory {
		result.Notices = append(result.Notices, "The gate is in advisory mode, so this blocks nothing.")
	}
	result, err := redacted(p.runner, result)
	o := outcomeOf(result)
	if o.decision == blocked && p.withoutSecrets() {
		o.command = reviewCommand(p.pull.Head)
	}
	return o, err
}

// tolerateDenial lets a run go on without what its token is not allowed to do.
func (s *step) tolerateDenial(err error) error {
	if errors.Is(err, github.ErrDenied) {
		s.warn(err)
		return nil
	}
	return err
}

// checkEmptyChange passes a pull request that changes no file, unless merging it would put a credential into the base's history.
func (p *pullRun) checkEmptyChange(ctx context.Context, c *change) (outcome, error) {
	credentials, err := review.FindCredentialsInCommits(ctx, c.repo, p.selection(c), c.policy.NotSecret)
	switch {
	case err != nil:
		return outcome{}, err
	case len(credentials) > 0:
		return outcome{
			decision: changesRequired, title: "Changes required: a commit " + review.DescribeCredentials(credentials),
			detail: credentials[0].Issue + " " + credentials[0].RequiredAction, command: p.overrideCommand(),
		}, nil
	}
	return outcome{decision: noChanges, title: noChangesTitle, detail: "This pull request changes no file, so nobody reviewed it."}, nil
}
