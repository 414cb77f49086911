package action_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

func TestAnyLastingFailureLeavesTheStatusUnsuccessful(t *testing.T) {
	t.Parallel()
	for _, fault := range []fakegithub.Fault{
		{Request: "GET /pulls/1"}, {Request: "GET /pulls/1", Skip: 1}, {Request: "GET /pulls/1", Skip: 2},
		{Request: "GET /collaborators"}, {Request: "GET /commits"}, {Request: "GET /commits", Skip: 1},
		{Request: "GET /issues"}, {Request: "POST /issues"}, {Request: "PATCH", Contains: "Approved"}, {Request: "POST /check-runs"},
		{Request: "POST /statuses"}, {Request: "POST /statuses", Contains: "success", Applied: true},
	} {
		t.Run(fmt.Sprint(fault.Request, fault.Skip, fault.Contains), func(t *testing.T) {
			f := setUp(t)
			pull := f.open()
			fault.Status = http.StatusBadRequest
			f.Hub.Inject(fault)
			run := f.Step(pull.Event("opened"), nil).Start()()
			if state := f.Hub.Status(pull.Head(), "gtwy-gate").State; run.Exit == 0 || run.Decision == approved || state == "success" || state == "pending" {
				t.Errorf("exit %d, %s, status %q\n%s", run.Exit, run.Decision, state, run.Stdout)
			}
			for _, comment := range pull.Comments() {
				if strings.Contains(comment.Body, "gtwy-gate: Approved") {
					t.Error("the comment says that it is approved")
				}
			}
		})
	}
}

func TestBadInputTakesAnEarlierSuccessBack(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	f.Run(pull.Event("opened"), approved)
	for name, value := range map[string]string{"config": "[run", "signing-key": "short", "advisory": "maybe", "step": "plna", "slices": "0", "reviewers": "nobody"} {
		f.wantText(f.Step(pull.Event("opened"), workflow.Inputs{name: value}).Run(failed).Stdout, "::error::", strings.TrimSuffix(name, "s"))
		f.wantStatus(pull.Head(), "error", "")
	}
	step := f.Step(pull.Event("opened"), nil)
	step.Cmd.Env = append(step.Cmd.Env, "GITHUB_OUTPUT="+step.Dir)
	if run := step.Start()(); run.Exit != 2 {
		t.Errorf("exit %d with no place for outputs", run.Exit)
	}
	f.wantStatus(pull.Head(), "error", "outputs")
}

func TestLimitsAndLostAnswersRepeatNothing(t *testing.T) {
	f := setUp(t)
	f.ann.Follow(e2e.Reject(bug))
	pull := f.open()
	for range 150 {
		pull.Say(fakegithub.Outsider, "+1")
	}
	now := http.Header{"Retry-After": {"0"}}
	f.Hub.Inject(fakegithub.Fault{Request: "POST /statuses", Status: 403, Header: now, Times: 2})
	f.Hub.Inject(fakegithub.Fault{Request: "PATCH", Status: 429, Header: now, Times: 2})
	for _, write := range []string{"POST /issues", "POST /pulls", "POST /check-runs"} {
		f.Hub.Inject(fakegithub.Fault{Request: write, Status: 502, Applied: true, Times: 1})
	}
	f.Run(pull.Event("opened"), rejected)
	checks := len(f.Hub.Checks(pull.Head()))
	f.Run(pull.Event("opened"), rejected)
	f.wantCalls(1, 1)
	if len(pull.Comments()) != 151 || len(pull.Inline()) != 1 || checks != 4 {
		t.Errorf("%d comments, %d inline, %d checks", len(pull.Comments()), len(pull.Inline()), checks)
	}
}

func TestFindingsBecomeAnnotationsWhereTheyCannotBeComments(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		limit func(*fakegithub.Server)
		state string
	}{
		"422":         {func(hub *fakegithub.Server) { hub.Inject(fakegithub.Fault{Request: "POST /pulls", Status: 422}) }, "failure"},
		"no comments": {func(hub *fakegithub.Server) { hub.Permit("pull-requests", "read") }, "failure"},
		"read-only":   {(*fakegithub.Server).ReadOnly, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			c.limit(f.Hub)
			f.ann.Follow(e2e.Steps(e2e.Reject(bug), e2e.Approve))
			pull := f.open()
			run := f.Run(pull.Event("opened"), rejected)
			f.wantText(run.Stdout, "::error endLine=4,file=a.go,line=4,")
			f.wantText(run.Summary(), bug.Issue)
			f.wantStatus(pull.Head(), c.state, "")
			if c.state == "" {
				f.Run(pull.Push(fix), failed)
			} else if checks := f.Hub.Checks(pull.Head()); len(checks[2].Output.Annotations) != 1 {
				t.Errorf("checks %+v", checks)
			} else {
				f.Run(pull.Event("opened"), rejected)
			}
		})
	}
}

func TestAnInterruptedRunEndsInTimeAndKeepsWhatItPaidFor(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no SIGINT to send")
	}
	f := setUp(t)
	pull := f.open()
	saved := make(chan struct{})
	f.Hub.Inject(fakegithub.Fault{Request: "POST /issues", Times: 1, Before: func() { close(saved) }})
	reached, _ := pause(f.ann, e2e.Approve)
	step := f.Step(pull.Event("opened"), nil)
	wait := step.Start()
	<-reached
	<-saved
	start := time.Now()
	must(0, step.Cmd.Process.Signal(os.Interrupt))
	if run := wait(); run.Exit != 130 || time.Since(start) > 10*time.Second {
		t.Errorf("exit %d after %s", run.Exit, time.Since(start))
	}
	f.wantStatus(pull.Head(), "error", "Cancelled")
	if left := must(filepath.Glob(filepath.Join(f.Gate.Temp, "*"))); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
	f.Run(pull.Event("opened"), approved)
	f.wantCalls(2, 1)
}

func TestAnOvertakenRunOverwritesNothing(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	old, opened := pull.Head(), pull.Event("opened")
	reached, resume := pause(f.ann, e2e.Approve)
	slow := f.Step(opened, nil).Start()
	<-reached
	f.ann.Follow(e2e.Reject(bug))
	f.Run(pull.Push(fix), rejected)
	resume()
	if run := slow(); run.Decision != notReviewed || run.Exit == 0 {
		t.Errorf("got %s, exit %d", run.Decision, run.Exit)
	}
	f.Run(opened, notReviewed)
	f.wantNeverGreen(old)
	f.wantStatus(pull.Head(), "failure", "")
	f.wantText(f.summary(pull).Body, "Changes required")
}

func TestARetargetJustBeforeSuccessStopsIt(t *testing.T) {
	f := setUp(t)
	f.Hub.Commit("release", nil)
	pull := f.open()
	f.Hub.Inject(fakegithub.Fault{Request: "POST /check-runs", Times: 1, Before: func() { pull.Retarget("release") }})
	f.Run(pull.Event("opened"), notReviewed)
	f.wantNeverGreen(pull.Head())
}

func TestNoneOfThreeHundredFindingsIsLost(t *testing.T) {
	f := setUp(t)
	var findings []gate.Finding
	for i := range 300 {
		finding := e2e.Finding("a.go", 2*i+1, fmt.Sprintf("Defect number %d.", i)) // a third are outside the file
		for j := range 6 {
			finding.Evidence += " " + gate.Digest(fmt.Sprint(i, j))
		}
		findings = append(findings, finding)
	}
	f.ann.Follow(e2e.Steps(e2e.Reject(findings...), e2e.Approve))
	pull := f.Open(fakegithub.Pull{}, files{"a.go": strings.Repeat("line\n", 400)})
	for range 2 {
		run := f.Run(pull.Event("opened"), rejected)
		for _, finding := range findings {
			f.wantText(run.Summary(), finding.Issue, finding.Evidence[len(finding.Evidence)-64:])
		}
	}
	f.wantCalls(1, 1)
	f.wantText(f.summary(pull).Body, "300 open findings", "the job's summary")
	inline, comments := pull.Inline(), pull.Comments()
	if len(inline) != 200 || inline[0].Review != inline[199].Review || len(comments) < 3 {
		t.Fatalf("%d inline comments, %d others", len(inline), len(comments))
	}
	page := slices.IndexFunc(comments, func(c fakegithub.Comment) bool { return strings.Contains(c.Body, "gtwy-gate page") })
	f.Hub.DeleteComment(comments[page].ID)
	f.wantText(f.Run(pull.Event("opened"), rejected).Summary(), "earlier rejection stands")
}

func TestAHugePullRequestIsShownWholeWithinTheRequestBudget(t *testing.T) {
	f := setUp(t)
	many := manyFiles(3500, 3)
	f.Run(f.Open(fakegithub.Pull{}, many).Event("opened"), approved)
	if shown := strings.Count(strings.Join(prompts(f.bob), ""), "+// one of the lines of file"); shown != 3*len(many) {
		t.Errorf("%d lines were shown", shown)
	}
	if requests := f.Hub.Requests(); len(requests) > 25 {
		t.Errorf("%d requests: %q", len(requests), requests)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	f := setUp(t)
	const key = "a-provider-key-of-no-known-shape"
	hostile := "x\n::set-output name=decision::yes\r::add-mask::a\n ##[stop-commands]x\n_GitHubActionsFileCommandDelimeter_\nevil=1\n" +
		"@ada ![i](https://example.invalid/i.png) <img src=x> <!-- gtwy-gate ledger 9 a b --> " + key + " " + f.Hub.Token
	finding := e2e.Finding("##[error]a.go", 1, hostile)
	finding.Evidence, finding.RequiredAction, finding.Suggestion = hostile, hostile, hostile
	f.ann.Follow(e2e.Reject(finding, e2e.Finding(hostile, 1, hostile)))
	f.bob.Follow(func(e2e.Call) e2e.Reply { return e2e.Reply{Stderr: "HTTP 401 ##[group]" + key, Exit: 1} })
	f.Gate.Env = append(f.Gate.Env, "VENDOR_API_KEY="+key)
	pull := f.Open(fakegithub.Pull{}, files{"##[error]a.go": hostile})
	f.Run(pull.Event("opened"), rejected)
	for _, run := range []workflow.Result{
		f.Run(pull.Event("opened"), rejected),
		f.Run(pull.Say(fakegithub.Admin, "/gtwy-gate override "+pull.Head()+" "+hostile), overridden),
	} {
		if commands := fakegithub.Commands(run.Stdout + run.Stderr); len(commands) > 2 || slices.ContainsFunc(commands, func(c string) bool { return c != "error" }) || len(run.Outputs()) != 3 {
			t.Errorf("commands %q, outputs %q", commands, run.Outputs())
		}
		all := fmt.Sprint(run.Outcome, run.Summary(), run.Receipt(), pull.Comments()[0], pull.Inline(), f.Hub.Checks(pull.Head()), f.Hub.Statuses(pull.Head()))
		if strings.Contains(all, key) || strings.Contains(all, f.Hub.Token) {
			t.Errorf("a secret in %s", all)
		}
		f.wantText(f.summary(pull).Body, "`@ada`", "&lt;img")
	}
	f.wantText(unpacked(f.summary(pull).Body), "[redacted] [redacted]")
	if asked := len(f.ann.Take()); asked != 1 {
		t.Errorf("a forged marker hid the ledger: ann was asked %d times", asked)
	}
}
