// Package action is the GitHub entrance: it turns a workflow's event into a
// review, and the review into a status, check runs and comments.
package action

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/github"
)

// grace is how long a cancelled run may still talk to GitHub. The runner sends SIGTERM after 7.5 seconds.
const grace = 5 * time.Second

// step is one run of the gate in a job.
type step struct {
	*runner
	inputs
	client *github.Client

	eventName  string
	event      github.Event
	repository string
	url        string // of this attempt of the workflow run
	isRerun    bool

	closing context.Context // outlasts a cancellation by the grace
	passed  *target         // where it has posted success
}

// Run answers the event that the environment describes, and returns the step's exit status.
func Run(ctx context.Context, environ []string, log io.Writer) int {
	closing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })()

	s := &step{runner: newRunner(environ, log), closing: closing}
	s.inputs = s.readInputs()
	o := s.answer(ctx)
	if err := s.conclude(o); err != nil {
		o = o.spoiledBy(err)
		s.announce(o)
		if s.passed != nil {
			s.post(*s.passed, o, statusLink{})
		}
	}
	switch {
	case o.cancelled:
		return exitCancelled
	case s.advisory:
		return 0
	default:
		return o.decision.exitCode()
	}
}

func (s *step) answer(ctx context.Context) outcome {
	if err := s.connect(); err != nil {
		return failure(err)
	}
	switch {
	case s.followsPlan():
		return s.followPlan(ctx)
	case s.event.Queue != nil:
		return s.answerQueue(ctx)
	default:
		return s.answerPull(ctx)
	}
}

func (s *step) connect() error {
	job, err := s.actions.Context()
	if err != nil {
		return fmt.Errorf("the runner's variables are unreadable: %w\nhint: run this command as a step of a GitHub Actions job", err)
	}
	payload, err := os.ReadFile(job.EventPath)
	if err != nil {
		return fmt.Errorf("no event in GITHUB_EVENT_PATH: %w\nhint: this command is for GitHub Actions; elsewhere use gtwy-gate run", err)
	}
	s.eventName, s.repository, s.isRerun = job.EventName, job.Repository, job.RunAttempt > 1
	if s.event, err = github.ParseEvent(job.EventName, payload); err != nil {
		return err
	}
	if s.token == "" {
		return errNoToken
	}
	s.client, err = github.New(github.Config{
		ServerURL: job.ServerURL, APIURL: job.APIURL, GraphQLURL: job.GraphqlURL, Repository: job.Repository, Token: s.token, Clock: github.WallClock{},
		Waiting: func(wait time.Duration, cause error) { s.logf("Trying again in %s: %v", wait, cause) },
	})
	if err == nil {
		s.url = fmt.Sprintf("%s/actions/runs/%d/attempts/%d", s.client.URL(), job.RunID, cmp.Or(job.RunAttempt, 1))
	}
	return err
}

// conclude tells the runner how the step ended.
func (s *step) conclude(o outcome) error {
	s.announce(o)
	return s.writeFiles(o.markdown(maxJobSummary, "this step's log"), append([]output{
		{"decision", string(o.decision)}, {"identity", o.identity}, {"receipt", o.receipt},
	}, o.outputs...))
}

func (s *step) announce(o outcome) {
	if o.result != nil {
		s.logResult(*o.result)
	}
	if o.decision.exitCode() == 0 {
		s.logf("%s", o.sentence())
	} else {
		s.annotate(s.level(), o.sentence(), nil)
	}
}

// level is how loudly the step objects.
func (s *step) level() string {
	if s.advisory {
		return "warning"
	}
	return "error"
}
