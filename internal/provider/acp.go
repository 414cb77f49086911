package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

// acpAuthRequired is the protocol's error code for a missing login.
const acpAuthRequired = -32000

// acpPlan is what the gate asks of an agent over the Agent Client Protocol. It offers it no files and no terminal.
type acpPlan struct {
	prompt  string
	meta    acp.Meta // of the prompt
	servers []acp.McpServer
	session Session
	// tuning is set as options of the session, for an agent that has no flags for it.
	tuning gate.Tuning
	// permits answers the agent's requests for permission.
	permits func(acpCall) bool
}

// acpClient is the gate's side of one connection.
type acpClient struct {
	acpPlan
	cwd  string
	conn *acp.Connection

	mu       sync.Mutex // guards the rest: lines, requests and answers each have a goroutine
	t        *transcript
	calls    map[acp.ToolCallId]acpCall
	refused  string // the title of the last call that the gate refused
	prompted bool   // until then, updates only replay an earlier conversation
}

// speakACP has the launch talk ACP on its stdin and stdout.
func (a *attempt) speakACP(plan acpPlan) {
	c := &acpClient{acpPlan: plan, cwd: a.startDir(), t: a.transcript, calls: map[acp.ToolCallId]acpCall{}}
	incoming, forward := io.Pipe()
	// The SDK drops a connection whose updates outrun it, as a long replay does. So they are read here, as they come.
	a.read = func(_ *transcript, line []byte) {
		if !c.readUpdate(line) {
			_, _ = forward.Write(slices.Concat(line, []byte("\n"))) // it fails only once the connection is over
		}
	}
	hear := a.cmd.Line
	a.cmd.StdoutFile, a.cmd.Line = false, func(line []byte) { c.locked(func() { hear(line) }) }
	a.cmd.Talk = func(running context.Context, stdin io.Writer) {
		c.conn = acp.NewConnection(c.handle, stdin, incoming)
		c.conn.SetLogger(slog.New(slog.DiscardHandler))
		context.AfterFunc(running, func() { forward.Close() })
		go func() {
			<-c.conn.Done()
			incoming.Close() // the SDK reads no more, and a line that waits for it holds the lock
		}()
		c.talk()
	}
}

func (a *attempt) startDir() string { return cmp.Or(a.cmd.Dir, a.cmd.Folder.Work) }

func (c *acpClient) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func (c *acpClient) talk() {
	end, err := c.converse()
	c.locked(func() {
		if err == nil {
			c.conclude(end)
		} else {
			c.explain(err)
		}
	})
}

// acpAsk sends one request. It needs no context: it returns when the agent has ended.
func acpAsk[Response any](c *acpClient, method string, request any) (Response, error) {
	return acp.SendRequest[Response](c.conn, context.Background(), method, request)
}

func (c *acpClient) converse() (end acp.PromptResponse, err error) {
	agent, err := acpAsk[acp.InitializeResponse](c, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber, ClientInfo: &acp.Implementation{Name: "gtwy-gate", Version: version.String()},
	})
	if err != nil {
		return end, err
	}
	if agent.ProtocolVersion != acp.ProtocolVersionNumber {
		return end, fmt.Errorf("it speaks version %d of ACP, and the gate speaks version %d", agent.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	session, err := c.open(agent.AgentCapabilities)
	if err == nil {
		err = c.tune(session)
	}
	if err != nil {
		return end, err
	}
	c.locked(func() {
		c.prompted, c.t.Session = true, string(session.SessionId)
		if agent.AgentInfo != nil {
			c.t.Version = agent.AgentInfo.Version
		}
		c.t.report(Thinking)
	})
	return acpAsk[acp.PromptResponse](c, acp.AgentMethodSessionPrompt, acp.PromptRequest{
		Meta: c.meta, SessionId: session.SessionId, Prompt: []acp.ContentBlock{acp.TextBlock(c.prompt)},
	})
}

// open starts a conversation, or continues the planned one.
func (c *acpClient) open(can acp.AgentCapabilities) (session acp.NewSessionResponse, err error) {
	servers := append([]acp.McpServer{}, c.servers...)
	if !c.session.Resumes() {
		return acpAsk[acp.NewSessionResponse](c, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: c.cwd, McpServers: servers})
	}
	id := acp.SessionId(c.session.ID)
	if c.session.Latest {
		if id, err = c.latest(can); err != nil {
			return session, err
		}
	}
	method := acp.AgentMethodSessionLoad
	if can.SessionCapabilities.Resume != nil {
		method = acp.AgentMethodSessionResume // the same, without the replay
	}
	loaded, err := acpAsk[acp.LoadSessionResponse](c, method, acp.LoadSessionRequest{SessionId: id, Cwd: c.cwd, McpServers: servers})
	if refusal, ok := errors.AsType[*acp.RequestError](err); ok && refusal.Code != acpAuthRequired && !isDisconnection(refusal) {
		err = &Failure{Kind: Refused, Cause: fmt.Sprintf("it could not load the conversation %s: %s", id, acpWords(err))}
	}
	return acp.NewSessionResponse{SessionId: id, ConfigOptions: loaded.ConfigOptions}, err
}

func (c *acpClient) latest(can acp.AgentCapabilities) (acp.SessionId, error) {
	const hint = "pass the sessionId of an earlier reply"
	if can.SessionCapabilities.List == nil {
		return "", &Failure{Kind: Refused, Cause: "it does not list its conversations over ACP", Hint: hint}
	}
	list, err := acpAsk[acp.ListSessionsResponse](c, acp.AgentMethodSessionList, acp.ListSessionsRequest{Cwd: &c.cwd})
	if err != nil {
		return "", err
	}
	if len(list.Sessions) == 0 {
		return "", &Failure{Kind: Refused, Cause: "it has no earlier conversation in " + c.cwd, Hint: hint}
	}
	updated := func(s acp.SessionInfo) string { return *cmp.Or(s.UpdatedAt, new("")) }
	return slices.MaxFunc(list.Sessions, func(a, b acp.SessionInfo) int { return cmp.Compare(updated(a), updated(b)) }).SessionId, nil
}

// tune sets the model, and then the effort, whose levels depend on it.
func (c *acpClient) tune(session acp.NewSessionResponse) error {
	for _, option := range [][2]string{{"model", c.tuning.Model}, {"thought_level", c.tuning.Effort}} {
		if option[1] == "" {
			continue
		}
		_, err := acpAsk[json.RawMessage](c, acp.AgentMethodSessionSetConfigOption, acp.SetSessionConfigOptionValueId{
			SessionId: session.SessionId, ConfigId: acp.SessionConfigId(option[0]), Value: acp.SessionConfigValueId(option[1]),
		})
		if err != nil {
			return &Failure{Kind: Refused, Cause: fmt.Sprintf("it refused %q as its model or effort: %s", option[1], acpWords(err))}
		}
	}
	return nil
}

func (c *acpClient) conclude(end acp.PromptResponse) {
	c.noteForbidden()
	if used := cmp.Or(end.Usage, decode[*acp.Usage](end.Meta["usage"])); used != nil { // the second is where grok puts it
		c.t.count(gate.Usage{InputTokens: used.InputTokens, CachedTokens: *cmp.Or(used.CachedReadTokens, new(int64)), OutputTokens: used.OutputTokens})
	}
	switch {
	case end.StopReason == acp.StopReasonEndTurn:
		c.t.finished = true
	case end.StopReason == acp.StopReasonCancelled && c.refused != "":
		c.t.fail(Refused, "it stopped when the gate refused this: "+c.refused)
	default:
		c.t.fail(Refused, "it stopped before its answer: "+cmp.Or(string(end.StopReason), "no reason"))
	}
}

func (c *acpClient) explain(err error) {
	failure, ours := errors.AsType[*Failure](err)
	refusal, theirs := errors.AsType[*acp.RequestError](err)
	switch {
	case ours:
		c.t.fault = cmp.Or(c.t.fault, failure)
	case !theirs:
		c.t.fail(Refused, err.Error())
	case isDisconnection(refusal): // its exit status and stderr say more
	case refusal.Code == acpAuthRequired && classify(acpWords(err)) == Crashed:
		c.t.fail(NotLoggedIn, acpWords(err))
	default:
		c.t.fail(classifyStatus(refusal.Code, acpWords(err)), acpWords(err)) // some agents give the HTTP status as the code
	}
}

// isDisconnection tells the SDK's own errors, for an agent that is gone, from the agent's.
func isDisconnection(err *acp.RequestError) bool {
	words := decode[struct{ Error string }](err.Data).Error
	return strings.HasPrefix(words, "peer disconnected") || strings.HasPrefix(words, "write |")
}

func acpWords(err error) string {
	if refusal, ok := errors.AsType[*acp.RequestError](err); ok {
		return strings.TrimSpace(refusal.Message + " " + string(refusal.Data))
	}
	return err.Error()
}
