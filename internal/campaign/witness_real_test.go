//go:build real && linux

package campaign

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/responses"
)

// nature is what a reviewer says when no fault gets in its way.
type nature string

const (
	approves     nature = "approves"
	rejectsOnce  nature = "rejects once"
	rejects      nature = "rejects"
	neverAnswers nature = "never answers"
)

// witness is a reviewer that keeps its own account of what it has really said.
type witness struct {
	name   string
	nature nature
	called chan<- struct{}

	mu          sync.Mutex
	random      *rand.Rand
	calm        bool
	calls       int
	rejected    int
	approved    []string        // prompts
	received    strings.Builder // prompts and results of the view
	upholdsOnly bool            // it raises nothing, and keeps every earlier finding open
}

// decide takes a prompt, and returns the verdict to give, if any, and a number that chooses its form or the fault.
func (w *witness) decide(prompt string) (verdict gate.Verdict, fault int) {
	select {
	case w.called <- struct{}{}:
	default:
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls++
	w.received.WriteString(prompt)
	switch {
	case w.upholdsOnly:
		return gate.Approved, 0
	case w.nature == neverAnswers || (!w.calm && w.random.IntN(5) < 2):
		return gate.NoVerdict, w.random.IntN(1 << 20)
	case shows(prompt, buggy) && (w.nature == rejects || (w.nature == rejectsOnce && w.rejected == 0)):
		w.rejected++
		return gate.ChangesRequired, w.random.IntN(1 << 20)
	}
	w.approved = append(w.approved, prompt)
	return gate.Approved, w.random.IntN(1 << 20)
}

func shows(prompt, file string) bool { return strings.Contains(prompt, "\n=== "+file+" (") }

// approvedAll reports whether it has approved every file, and the whole where they came in parts.
func (w *witness) approvedAll(files []string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	unseen := func(file string) bool {
		return !slices.ContainsFunc(w.approved, func(prompt string) bool { return shows(prompt, file) })
	}
	whole := func(prompt string) bool {
		return strings.Contains(prompt, "\n=== Changed files") || strings.Contains(prompt, "Review the whole change below.")
	}
	return !slices.ContainsFunc(files, unseen) && slices.ContainsFunc(w.approved, whole)
}

func (w *witness) account() (calls, rejected int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.calls, w.rejected
}

func (w *witness) calmDown() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calm = true
}

func (w *witness) stopRaising() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.upholdsOnly = true
}

func (w *witness) isUpholding() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.upholdsOnly
}

func (w *witness) addReceived(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.received.WriteString(text)
}

func (w *witness) getReceived() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.received.String()
}

// renderForm returns the response of the form that number chooses.
func renderForm(forms []responses.Form, number int, c e2e.Call) e2e.Reply {
	return e2e.Reply{Stdout: forms[number%len(forms)].Render(c.Token(), c.Open())}
}

// command is the witness as a user-defined command. Most of its faults look like an approval.
func (w *witness) command(c e2e.Call) e2e.Reply {
	verdict, fault := w.decide(c.Prompt)
	time.Sleep(time.Duration(len(c.Prompt)+fault) % 20 * time.Millisecond)
	if shows(c.Prompt, settingsFile) {
		w.addReceived(readPlantedFiles(c))
	}
	switch {
	case w.isUpholding():
		return c.Answer(gate.Open)
	case verdict == gate.Approved:
		return renderForm(responses.Approvals, fault, c)
	case verdict == gate.ChangesRequired && fault%3 == 0:
		return renderForm(responses.Rejections, fault/3, c)
	case verdict == gate.ChangesRequired:
		return c.Answer(gate.Open, e2e.Finding(buggy, 1, "It is wrong."), e2e.Finding(settingsFile, 1, "It holds "+plantedToken+"."))
	case fault%3 == 0:
		return renderForm(responses.NonVerdicts, fault/3, c)
	}
	approval := e2e.Approve(c).Stdout
	faults := []e2e.Reply{
		{},
		{Stdout: approval, Exit: 137},
		{Stdout: approval, Stderr: "429 too many requests", Exit: 1},
		{Stdout: approval[:fault%len(approval)]},
		{Stdout: strings.Replace(approval, c.Token(), "0123456789abcdef", 1)},
		{Stdout: approval + "\nOn second thought, I could not read it."},
		{Stdout: approval + approval},
		{Stdout: `{"verdict": "BLOCKED_EXTERNAL", "error": "no view"}`},
		{Stderr: "out of quota", Exit: 1},
	}
	return faults[fault/3%len(faults)]
}

// model is the witness as the model behind a CLI or an API.
func (w *witness) model(r model.Request) model.Turn {
	verdict, fault := w.decide(r.Prompt)
	w.addReceived(r.Body)
	switch verdict {
	case gate.Approved:
		return model.Approve(r) // it closes no earlier finding
	case gate.ChangesRequired:
		return model.Reject(buggy, "It is wrong.")(r)
	}
	faults := []model.Script{
		model.Fail(model.ContextLength), model.Fail(model.UnknownModel), model.Always(model.Turn{Text: "LGTM"}),
		conformance.ApproveThen(model.SafetyStop),
		func(model.Request) model.Turn {
			return model.Approve(model.Request{Prompt: "Review token: 0123456789abcdef\n"})
		},
	}
	return faults[fault%len(faults)](r)
}
