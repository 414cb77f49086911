package action_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

const (
	approved    = string(gate.DecisionApproved)
	rejected    = string(gate.DecisionChangesRequired)
	blocked     = string(gate.DecisionBlocked)
	overridden  = "OVERRIDDEN"
	notReviewed = "NOT_REVIEWED"
	notAsked    = "NOT_ASKED"
	failed      = "ERROR"

	roster = "reviewers = [\"ann\", \"bob\"]\n"
)

type files = fakegithub.Files

var (
	code = files{"a.go": "package a\n\nfunc A() int {\n\treturn 1\n}\n"}
	fix  = files{"a.go": "package a\n\nfunc A() int {\n\treturn 2\n}\n"}
	bug  = e2e.Finding("a.go", 4, "It returns the wrong number.")
)

// fixture is a repository whose policy names two reviewers, who approve until they are told otherwise.
type fixture struct {
	*workflow.Repo
	ann, bob *e2e.Reviewer
	t        *testing.T
}

func setUp(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	f := fixture{Repo: workflow.New(t), t: t}
	f.ann, f.bob = f.Gate.Reviewer("ann", e2e.Approve), f.Gate.Reviewer("bob", e2e.Approve)
	f.Policy(roster)
	return f
}

func (f fixture) open() *fakegithub.Pull { return f.Open(fakegithub.Pull{}, code) }

// rejectedOnce returns a pull request that ann has rejected, and would approve if she were asked again.
func (f fixture) rejectedOnce() *fakegithub.Pull {
	f.t.Helper()
	f.ann.Follow(e2e.Steps(e2e.Reject(bug), e2e.Approve))
	pull := f.open()
	f.Run(pull.Event("opened"), rejected)
	f.wantCalls(1, 1)
	return pull
}

func (f fixture) wantStatus(commit, state, description string) {
	f.t.Helper()
	if got := f.Hub.Status(commit, "gtwy-gate"); got.State != state || !strings.Contains(got.Description, description) {
		f.t.Errorf("the status is %+v, want %q with %q", got, state, description)
	}
}

func (f fixture) wantNeverGreen(commit string) {
	f.t.Helper()
	for _, status := range f.Hub.Statuses(commit) {
		if status.State == "success" {
			f.t.Errorf("the commit has had the status %+v", status)
		}
	}
}

func (f fixture) wantCalls(ann, bob int) {
	f.t.Helper()
	if a, b := len(f.ann.Take()), len(f.bob.Take()); a != ann || b != bob {
		f.t.Errorf("the reviewers were asked %d and %d times, want %d and %d", a, b, ann, bob)
	}
}

// summary returns the one summary comment.
func (f fixture) summary(pull *fakegithub.Pull) fakegithub.Comment {
	f.t.Helper()
	var found []fakegithub.Comment
	for _, c := range pull.Comments() {
		if c.Author == fakegithub.Bot && strings.HasPrefix(c.Body, "<!-- gtwy-gate summary") {
			found = append(found, c)
		}
	}
	if len(found) != 1 {
		f.t.Fatalf("there are %d summary comments", len(found))
	}
	return found[0]
}

func (f fixture) wantText(text string, phrases ...string) {
	f.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			f.t.Errorf("no %q in:\n%.3000s", phrase, text)
		}
	}
}

// pause holds a reviewer's first call until resume, and then lets the script answer.
func pause(reviewer *e2e.Reviewer, script e2e.Script) (reached <-chan struct{}, resume func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	reviewer.Follow(e2e.Steps(func(c e2e.Call) e2e.Reply {
		close(arrived)
		select {
		case <-released:
		case <-c.Done():
		}
		return script(c)
	}, e2e.Approve))
	return arrived, func() { close(released) }
}

func manyFiles(n, lines int) files {
	many := files{}
	for i := range n {
		many[fmt.Sprintf("pkg%02d/file%04d.go", i%50, i)] = strings.Repeat(fmt.Sprintf("// one of the lines of file %d\n", i), lines)
	}
	return many
}
