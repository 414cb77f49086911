package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Call is one prompt as a reviewer got it.
type Call struct {
	Prompt string
	Model  string
	view   string
	ctx    context.Context
}

// Reply is what the reviewer's process prints and how it ends.
type Reply struct {
	Stdout string
	Stderr string // one line
	Exit   int
}

// Script decides each reply. It may be called concurrently.
type Script func(Call) Reply

// Reviewer is a command reviewer that follows a Script.
type Reviewer struct {
	mu     sync.Mutex
	script Script
	calls  []Call
}

// Reviewer defines a command reviewer in config.toml.
func (g *Gate) Reviewer(name string, script Script) *Reviewer {
	g.t.Helper()
	r := &Reviewer{script: script}
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	g.t.Cleanup(server.Close)
	g.Configure(fmt.Sprintf("[providers.%s]\ncommand = [%q, %q]", name, Tool(g.t, "relay"), server.URL))
	return r
}

func (r *Reviewer) serve(w http.ResponseWriter, request *http.Request) {
	prompt, err := io.ReadAll(request.Body)
	if err != nil {
		return // the gate has ended the process
	}
	call := Call{Prompt: string(prompt), Model: request.Header.Get("Model"), view: request.Header.Get("View"), ctx: request.Context()}
	r.mu.Lock()
	r.calls = append(r.calls, call)
	script := r.script
	r.mu.Unlock()
	reply := script(call)
	w.Header().Set("Exit", strconv.Itoa(reply.Exit))
	w.Header().Set("Stderr", reply.Stderr)
	_, _ = io.WriteString(w, reply.Stdout) // likewise
}

// Follow replaces the script.
func (r *Reviewer) Follow(script Script) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.script = script
}

// Take returns the calls since the last Take.
func (r *Reviewer) Take() []Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := r.calls
	r.calls = nil
	return calls
}

// Done is closed when the reviewer's process is gone.
func (c Call) Done() <-chan struct{} { return c.ctx.Done() }

// Token is the prompt's review token.
func (c Call) Token() string {
	return strings.TrimSpace(c.Prompt[strings.LastIndexByte(strings.TrimSpace(c.Prompt), ' ')+1:])
}

var earlierFinding = regexp.MustCompile(`(?m)^=== Earlier finding, id (\w+)`)

// Open lists the ids of the earlier findings that the answer has to mark.
func (c Call) Open() []string {
	var ids []string
	for _, match := range earlierFinding.FindAllStringSubmatch(c.Prompt, -1) {
		ids = append(ids, match[1])
	}
	return slices.Compact(ids)
}

// View calls one of the view's tools with JSON arguments, and returns its text.
func (c Call) View(tool, arguments string) (string, error) {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	request, err := http.NewRequestWithContext(c.ctx, http.MethodPost, c.view, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var reply struct {
		Result struct {
			Content []struct{ Text string }
			IsError bool
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || len(reply.Result.Content) == 0 || reply.Result.IsError {
		return "", fmt.Errorf("%s: %s: %+v: %w", tool, response.Status, reply, err)
	}
	return reply.Result.Content[0].Text, nil
}

// Answer is a valid answer that gives every earlier finding the same status, and raises the given findings.
func (c Call) Answer(earlier gate.Status, findings ...gate.Finding) Reply {
	answer := struct {
		gate.Answer
		Findings   []gate.Finding `json:"findings"`
		Conditions []string       `json:"conditions"`
		Token      string         `json:"review_token"`
	}{
		Answer:   gate.Answer{Verdict: gate.Approved, Inspected: []string{"the diff"}, Summary: "A scripted summary."},
		Findings: append([]gate.Finding{}, findings...), Conditions: []string{}, Token: c.Token(),
	}
	for _, id := range c.Open() {
		answer.Previous = append(answer.Previous, gate.Resolution{ID: id, Status: earlier, Reason: "A scripted reason."})
	}
	if len(findings) > 0 || (earlier == gate.Open && len(answer.Previous) > 0) {
		answer.Verdict = gate.ChangesRequired
	}
	text, _ := json.Marshal(answer) // these types always encode
	return Reply{Stdout: string(text)}
}

// Finding is a major finding.
func Finding(path string, line int, issue string) gate.Finding {
	return gate.Finding{Severity: gate.Major, Path: path, Line: line, Issue: issue, Evidence: "See the line.", RequiredAction: "Fix it."}
}

// Approve approves, and calls every earlier finding fixed.
func Approve(c Call) Reply { return c.Answer(gate.Fixed) }

// Reject raises the findings, and keeps every earlier one open.
func Reject(findings ...gate.Finding) Script {
	return func(c Call) Reply { return c.Answer(gate.Open, findings...) }
}

// Fail exits with status 1 and a message on stderr.
func Fail(stderr string) Script {
	return func(Call) Reply { return Reply{Stderr: stderr, Exit: 1} }
}

// Hang says nothing until its process is ended.
func Hang(c Call) Reply {
	<-c.Done()
	return Reply{Exit: 1}
}

// Steps gives the first call to the first script, and so on. The last script takes all the rest.
func Steps(scripts ...Script) Script {
	var mu sync.Mutex
	return func(c Call) Reply {
		mu.Lock()
		script := scripts[0]
		scripts = scripts[min(1, len(scripts)-1):]
		mu.Unlock()
		return script(c)
	}
}
