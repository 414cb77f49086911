package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/coder/acp-go-sdk"
)

// acpAgent serves an agent over ACP, and asks for permission for every call.
type acpAgent struct {
	*agent
	conn *acp.Connection
}

func serveACP(a *agent) {
	s := &acpAgent{agent: a}
	ready := make(chan struct{})
	s.conn = acp.NewConnection(func(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
		<-ready
		return s.handle(method, params)
	}, os.Stdout, os.Stdin)
	a.permits, a.called = s.ask, s.report
	a.said = func(text string) { s.update(acp.UpdateAgentMessageText(text)) }
	close(ready)
	<-s.conn.Done()
}

// valid reads a request by the protocol's own rules.
func valid[Request any, P interface {
	*Request
	Validate() error
}](params json.RawMessage) (request Request) {
	must(0, json.Unmarshal(params, &request))
	must(0, P(&request).Validate())
	return request
}

func (s *acpAgent) handle(method string, params json.RawMessage) (any, *acp.RequestError) {
	if method == acp.AgentMethodInitialize {
		can := acp.AgentCapabilities{LoadSession: true, SessionCapabilities: acp.SessionCapabilities{List: &acp.SessionListCapabilities{}}}
		return acp.InitializeResponse{ProtocolVersion: valid[acp.InitializeRequest](params).ProtocolVersion, AgentCapabilities: can}, nil
	}
	if s.key == "" {
		return nil, acp.NewAuthRequired(nil)
	}
	switch method {
	case acp.AgentMethodSessionNew:
		s.servers = map[string]string{}
		for _, server := range valid[acp.NewSessionRequest](params).McpServers {
			s.servers[server.Http.Name] = server.Http.Url
		}
		s.resume("", false)
		return acp.NewSessionResponse{SessionId: acp.SessionId(s.session)}, nil
	case acp.AgentMethodSessionList:
		var list acp.ListSessionsResponse
		if s.resume("", true) {
			list.Sessions = []acp.SessionInfo{{SessionId: acp.SessionId(s.session), Cwd: must(os.Getwd())}}
		}
		return list, nil
	case acp.AgentMethodSessionLoad:
		if !s.resume(string(valid[acp.LoadSessionRequest](params).SessionId), false) {
			return nil, acp.NewInvalidParams("session not found")
		}
		for range 3000 { // more than the SDK would queue
			s.said("Replayed. ")
		}
		return acp.LoadSessionResponse{}, nil
	case acp.AgentMethodSessionSetConfigOption:
		option := valid[acp.SetSessionConfigOptionRequest](params).ValueId
		if option.Value == "unknown" {
			return nil, acp.NewInvalidParams("no such value")
		}
		*map[acp.SessionConfigId]*string{"model": &s.model, "thought_level": &s.effort}[option.ConfigId] = string(option.Value)
		return acp.SetSessionConfigOptionResponse{}, nil
	case acp.AgentMethodSessionPrompt:
		return s.prompt(valid[acp.PromptRequest](params).Prompt[0].Text.Text)
	}
	return nil, acp.NewMethodNotFound(method)
}

func (s *acpAgent) prompt(text string) (any, *acp.RequestError) {
	used, err := s.run(text)
	switch {
	case err != nil:
		return nil, acp.NewInternalError(object{"details": err.Error()})
	case quirk("compacts"):
		s.update(object{"sessionUpdate": "compaction_update", "compactionId": "1", "status": "completed"})
	case quirk("new format"):
		return object{"ending": "end_turn"}, nil
	}
	return acp.PromptResponse{StopReason: acp.StopReasonEndTurn, Usage: &acp.Usage{InputTokens: used.InputTokens, OutputTokens: used.OutputTokens}}, nil
}

func (s *acpAgent) update(update any) {
	must(0, s.conn.SendNotification(context.Background(), acp.ClientMethodSessionUpdate, object{"sessionId": s.session, "update": update}))
}

// describe words a call as agy does.
func describe(c call) object {
	if c.server != "" {
		input := object{"ServerName": c.server, "ToolName": c.tool}
		return object{"toolCallId": c.id, "kind": "execute", "name": "call_mcp_tool", "title": "MCP Tool " + c.tool, "rawInput": input}
	}
	return object{
		"toolCallId": c.id, "title": c.tool, "locations": []object{{"path": c.path}},
		"kind": map[string]string{"read": "read", "write": "edit", "shell": "execute"}[c.tool],
		"name": map[string]string{"read": "view_file", "write": "write_to_file", "shell": "run_command"}[c.tool],
	}
}

func (s *acpAgent) ask(c call) bool {
	answer := must(acp.SendRequest[acp.RequestPermissionResponse](s.conn, context.Background(), acp.ClientMethodSessionRequestPermission, object{
		"sessionId": s.session, "toolCall": describe(c), "options": []acp.PermissionOption{
			{OptionId: "always", Kind: acp.PermissionOptionKindAllowAlways, Name: "Always"},
			{OptionId: "once", Kind: acp.PermissionOptionKindAllowOnce, Name: "Once"},
			{OptionId: "no", Kind: acp.PermissionOptionKindRejectOnce, Name: "No"},
		},
	}))
	return answer.Outcome.Selected != nil && answer.Outcome.Selected.OptionId == "once"
}

func (s *acpAgent) report(c call, ran bool) {
	update := describe(c)
	update["sessionUpdate"], update["status"] = "tool_call", map[bool]string{true: "completed", false: "failed"}[ran]
	s.update(update)
}
