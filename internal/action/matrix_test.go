package action_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

const underWay = "UNDER_WAY"

// matrix does what the documented workflow does, with a map for its artifacts.
type matrix struct {
	fixture
	event     fakegithub.Event
	outputs   map[string]string
	artifacts map[string][]byte
}

func (f fixture) plan(event fakegithub.Event) *matrix {
	f.t.Helper()
	run := f.Step(event, workflow.Inputs{"step": "plan", "slices": "2"}).Run(underWay)
	m := &matrix{f, event, run.Outputs(), map[string][]byte{}}
	m.upload("plan", run)
	return m
}

func (m *matrix) upload(name string, run workflow.Result) {
	m.artifacts[name] = must(os.ReadFile(filepath.Join(run.Cmd.Dir, "gtwy-gate-share.json")))
}

func (m *matrix) step(inputs workflow.Inputs) *workflow.Step {
	inputs["plan"] = m.outputs["plan"]
	step := m.Step(m.event, inputs)
	for name, content := range m.artifacts {
		folder := filepath.Join(step.Cmd.Dir, "gtwy-gate-shares", m.outputs["plan"], name)
		must(0, os.MkdirAll(folder, 0o755))
		must(0, os.WriteFile(filepath.Join(folder, "gtwy-gate-share.json"), content, 0o644))
	}
	return step
}

func (m *matrix) review() *matrix {
	m.t.Helper()
	m.Hub.Requests()
	for _, list := range []string{"parts", "seats"} {
		var jobs []struct{ Job string }
		must(0, json.Unmarshal([]byte(m.outputs[list]), &jobs))
		for _, j := range jobs {
			m.upload(j.Job, m.step(workflow.Inputs{"step": "review", "job": j.Job, "signing-key": ""}).Run(underWay))
		}
	}
	if requests := m.Hub.Requests(); len(requests) > 0 {
		m.t.Errorf("review jobs used the API: %q", requests)
	}
	return m
}

func (m *matrix) decide(want string) workflow.Result {
	m.t.Helper()
	return m.step(workflow.Inputs{"step": "decide"}).Run(want)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func prompts(reviewer *e2e.Reviewer) (texts []string) {
	for _, call := range reviewer.Take() {
		texts = append(texts, call.Prompt)
	}
	return slices.Sorted(slices.Values(texts))
}

func TestAMatrixRunEqualsASingleJob(t *testing.T) {
	f := setUp(t)
	f.ann.Follow(func(c e2e.Call) e2e.Reply {
		if strings.Contains(c.Prompt, "+// one of the lines of file 7\n") {
			return c.Answer(gate.Open, e2e.Finding("pkg07/file0007.go", 1, "It says nothing."))
		}
		return e2e.Approve(c)
	})
	large := manyFiles(40, 300)
	pull := f.Open(fakegithub.Pull{}, large)
	m := f.plan(pull.Event("opened"))
	f.wantStatus(pull.Head(), "pending", "")
	f.wantText(m.outputs["parts"], `"job":"bob+2","reviewer":"bob"`)
	f.Policy(`reviewers = ["bob"]`) // too late for this run
	spread, spreadPrompts := m.review().decide(rejected).Receipt(), prompts(f.ann)
	f.wantStatus(pull.Head(), "failure", "1 open finding")
	f.bob.Take()

	f.Policy(roster)
	f.Step(pull.Event("opened"), workflow.Inputs{"step": "plan"}).Run(rejected)
	f.wantCalls(0, 0)

	// A second pull request would inherit the rejection, so the list of pull requests is denied to the single job.
	f.Hub.Git("branch", "twin", "feature~")
	f.Hub.Inject(fakegithub.Fault{Request: "GET /pulls", Skip: 1, Times: 1, Status: http.StatusForbidden})
	single := f.Run(f.Open(fakegithub.Pull{Branch: "twin"}, large).Event("opened"), rejected).Receipt()
	for _, r := range []*gate.Receipt{&spread, &single} {
		r.Issuance, r.ID, r.Change.Head, r.EvidenceSHA256 = gate.Issuance{}, "", "", ""
		for i := range r.Reviewers {
			r.Reviewers[i].Milliseconds = 0
		}
	}
	if len(spreadPrompts) < 4 || !slices.Equal(spreadPrompts, prompts(f.ann)) || !reflect.DeepEqual(spread, single) {
		t.Errorf("after %d prompts, the prompts or receipts differ:\n%+v\n%+v", len(spreadPrompts), spread, single)
	}

	f.plan(pull.Push(files{"pkg07/file0007.go": fakegithub.Deleted})).review().decide(approved)
	if asked := len(f.ann.Take()); asked >= len(spreadPrompts) {
		t.Errorf("%d prompts after a small fix", asked)
	}
}

func TestAMissingDuplicateOrForeignResultBlocks(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*matrix)
		want  string
	}{
		"missing":   {func(m *matrix) { delete(m.artifacts, "ann+verdict") }, "left no result"},
		"duplicate": {func(m *matrix) { m.artifacts["again"] = m.artifacts["ann+verdict"] }, "has 2 results"},
		"of another run": {func(m *matrix) {
			m.artifacts["ann+verdict"] = m.plan(m.event).review().artifacts["ann+verdict"]
		}, "not the result of a job"},
		"of another reviewer": {func(m *matrix) {
			m.artifacts["ann+verdict"] = bytes.ReplaceAll(m.artifacts["bob+verdict"], []byte("bob+"), []byte("ann+"))
		}, "not the result of a job"},
		"a bare claim": {func(m *matrix) {
			m.artifacts["ann+verdict"] = []byte(`{"Plan":"` + m.outputs["plan"] + `","Job":"ann+verdict","Review":{"verdict":"` + approved + `"}}`)
		}, "no verdict on this change"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			pull := f.open()
			m := f.plan(pull.Event("opened")).review()
			c.spoil(m)
			f.wantText(m.decide(blocked).Summary(), c.want)
			f.wantText(f.plan(m.event).outputs["seats"], "ann+verdict")
			f.wantNeverGreen(pull.Head())
		})
	}
}

func TestAMatrixRunNeedsItsOwnPlanAndRoster(t *testing.T) {
	f := setUp(t)
	f.Policy(`reviewers = ["bob"]`)
	f.Inputs["reviewers"] = "ann"
	f.ann.Follow(e2e.Fail("HTTP 401"))
	pull := f.open()
	m := f.plan(pull.Event("opened")).review()
	f.wantText(m.decide(blocked).Summary(), "HTTP 401")
	f.wantText(m.step(workflow.Inputs{"step": "decide", "reviewers": ""}).Run(failed).Summary(), "same reviewers")
	m.artifacts["plan"] = bytes.ReplaceAll(m.artifacts["plan"], []byte("ann"), []byte("bob"))
	f.wantText(m.decide(failed).Summary(), "could not read the plan")
	f.wantNeverGreen(pull.Head())
}
