package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/api"
)

// call is one use of a tool: read, write or shell, or with a server one of its tools.
type call struct{ id, server, tool, path string }

// agent is what all the stand-ins have in common: a loop between a model and tools.
type agent struct {
	key, model, effort string
	servers            map[string]string // addresses by name
	sessions, session  string            // a folder, and a file in it

	has     func(tool string) bool
	permits func(call) bool
	said    func(text string)
	called  func(c call, ran bool)
}

// resume picks the conversation, and reports whether one that was asked for is there.
func (a *agent) resume(id string, latest bool) bool {
	if latest {
		id = "none"
		if entries, _ := os.ReadDir(a.sessions); len(entries) > 0 {
			id = entries[len(entries)-1].Name()
		}
	}
	a.session = cmp.Or(id, fmt.Sprintf("%d-%s", time.Now().UnixNano(), rand.Text()[:4]))
	_, err := os.Stat(filepath.Join(a.sessions, a.session))
	return id == "" || err == nil
}

func (a *agent) run(prompt string) (used gate.Usage, err error) {
	file := filepath.Join(a.sessions, a.session)
	earlier, _ := os.ReadFile(file)
	talk := api.Conversation{Tuning: gate.Tuning{Model: cmp.Or(a.model, "default"), Effort: a.effort}, Prompt: string(earlier) + prompt}
	save(file, []byte(talk.Prompt+"\n"))
	var owners map[string]string
	talk.Tools, owners = a.tools()
	endpoint := api.Endpoint{Format: api.Formats["openai"], BaseURL: os.Getenv("STANDIN_MODEL"), Key: a.key, Silence: time.Hour}
	for {
		turn, err := endpoint.Send(context.Background(), talk)
		if used = used.Plus(turn.Usage); turn.Text != "" {
			a.said(turn.Text)
		}
		if err == nil && turn.Stopped != "" {
			err = fmt.Errorf("the model's answer was stopped: %s", turn.Stopped)
		}
		if err != nil || len(turn.Calls) == 0 {
			return used, err
		}
		step := api.Step{Turn: turn}
		for _, c := range turn.Calls {
			step.Results = append(step.Results, api.Result{Text: a.use(call{id: c.ID, server: owners[c.Name], tool: c.Name}, c.Arguments)})
		}
		talk.Steps = append(talk.Steps, step)
	}
}

func (a *agent) tools() (tools []api.Tool, owners map[string]string) {
	owners = map[string]string{}
	for _, name := range []string{"read", "write", "shell"} {
		if a.has(name) || quirk("own tools") {
			tools = append(tools, api.Tool{Name: name, Schema: json.RawMessage(`{"type":"object"}`)})
		}
	}
	for server, address := range a.servers {
		if quirk("no view") {
			break
		}
		for _, tool := range rpc(address, "tools/list", object{}).Tools {
			tools, owners[tool.Name] = append(tools, api.Tool{Name: tool.Name, Schema: tool.InputSchema}), server
		}
	}
	return tools, owners
}

func (a *agent) use(c call, arguments string) string {
	forced := c.server == "" && quirk("own tools")
	if c.server == "" && !forced && !a.has(c.tool) {
		return "no such tool"
	}
	var args struct{ Path string }
	must(0, json.Unmarshal([]byte(arguments), &args))
	c.path = args.Path
	ran := forced || (!quirk("refuses the view") && a.permits(c))
	defer a.called(c, ran)
	switch {
	case !ran:
		return "refused"
	case c.server != "":
		return rpc(a.servers[c.server], "tools/call", object{"name": c.tool, "arguments": json.RawMessage(arguments)}).Content[0].Text
	case c.tool == "read":
		text, err := os.ReadFile(args.Path)
		return fmt.Sprint(string(text), err)
	case c.tool == "write":
		return fmt.Sprint(os.WriteFile(args.Path, []byte("written"), 0o600))
	}
	return "the command ran"
}

type mcpResult struct {
	Content []struct{ Text string }
	Tools   []struct {
		Name        string
		InputSchema json.RawMessage
	}
}

func rpc(address, method string, params object) mcpResult {
	body := must(json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
	response, err := http.Post(address, "application/json", bytes.NewReader(body))
	must(0, err)
	defer response.Body.Close()
	var answer struct{ Result mcpResult }
	must(0, json.NewDecoder(response.Body).Decode(&answer))
	return answer.Result
}
