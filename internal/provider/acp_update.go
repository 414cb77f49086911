package provider

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/coder/acp-go-sdk"
)

// acpCall is what an agent has told of one tool call.
type acpCall struct {
	ID          acp.ToolCallId `json:"toolCallId"`
	Kind        acp.ToolKind
	Name, Title string
	Input       json.RawMessage `json:"rawInput"`
	Locations   []acpLocation
}

type acpLocation struct{ Path string }

// acpTask is the plan for a task, in which the gate permits what the task's access allows.
func acpTask(a *attempt, task Task) acpPlan {
	dirs := append([]string{a.startDir()}, task.ExtraDirs...)
	return acpPlan{prompt: task.Prompt, session: task.Session, permits: func(call acpCall) bool { return call.isPermitted(task.Access, dirs) }}
}

// acpReview is the plan for a review. Without full access, it permits only the calls that isView knows as the view's.
func acpReview(a *attempt, isView func(acpCall) bool) acpPlan {
	plan := acpPlan{prompt: escapeMentions(a.Prompt), permits: func(call acpCall) bool { return a.FullAccess != "" || isView(call) }}
	if a.View != nil {
		plan.servers = []acp.McpServer{{Http: &acp.McpServerHttpInline{Type: "http", Name: viewName, Url: a.View.URL()}}}
	}
	return plan
}

// readUpdate takes a line if it is an update, or no message at all. The caller holds the lock.
func (c *acpClient) readUpdate(line []byte) (taken bool) {
	message := decode[struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Update struct {
				acpCall
				Type    string `json:"sessionUpdate"`
				Content struct{ Text string }
			}
		}
	}](line)
	if message.ID != nil {
		return false
	}
	if message.Method != acp.ClientMethodSessionUpdate || !c.prompted {
		return true
	}
	switch update := message.Params.Update; update.Type {
	case "agent_message_chunk":
		c.t.write(update.Content.Text)
	case "agent_thought_chunk":
		c.t.report(Thinking)
	case "tool_call", "tool_call_update":
		c.note(update.acpCall)
	case "compaction_update":
		c.t.compacted()
	}
	return true
}

// note adds what is new about a call to what is known, and returns it all. The caller holds the lock.
func (c *acpClient) note(news acpCall) acpCall {
	call, known := c.calls[news.ID]
	if !known {
		c.t.useTool()
		c.t.report(UsingTool)
	}
	call.Kind, call.Name, call.Title = cmp.Or(news.Kind, call.Kind), cmp.Or(news.Name, call.Name), cmp.Or(news.Title, call.Title)
	if isObject(news.Input) {
		call.Input = news.Input
	}
	if len(news.Locations) > 0 {
		call.Locations = news.Locations
	}
	c.calls[news.ID] = call
	return call
}

// noteForbidden records the calls that the gate would not have permitted, whether or not it was asked.
func (c *acpClient) noteForbidden() {
	for _, call := range c.calls {
		if !c.permits(call) {
			c.t.usedOwn(cmp.Or(call.Name, call.Title))
		}
	}
}

// handle answers the agent's requests. It grants one call at a time, so that the agent saves no lasting rule.
func (c *acpClient) handle(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	request := decode[struct {
		ToolCall acpCall
		Options  []acp.PermissionOption
	}](params)
	wanted := acp.PermissionOptionKindRejectOnce
	c.locked(func() {
		if call := c.note(request.ToolCall); c.permits(call) {
			wanted = acp.PermissionOptionKindAllowOnce
		} else {
			c.refused = call.Title
		}
	})
	for _, option := range request.Options {
		if option.Kind == wanted {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}
