package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/approval"
	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/kit"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

// The approval strategies.
const (
	legacy  = "legacy"
	managed = "mcp_managed"
)

// refusedInRequests are parameters of other gateways that have a counterpart here.
var refusedInRequests = map[string]string{
	"fullAuto":      `pass the provider's permission setting, such as sandboxMode "workspace-write"`,
	"forceRefresh":  "leave it out: every request reaches the provider",
	"idleTimeoutMs": "leave it out: silence under [run] in config.toml sets this",
	"outputFormat":  "leave it out: the reply has the answer as text, and its details as structured content",
}

func addRequestTools(s *Server) {
	job.Handle(s.jobs, requestKind, s.runRequest)
	for _, seat := range s.requestSeats() {
		names, parameters := s.requestToolNames(seat), s.requestParameters(seat)
		about := fmt.Sprintf("Ask %s, outside any review.", seat.Name)
		if seat.Abilities.Files {
			about += fmt.Sprintf(" Read-only unless %s allows more.", seat.Abilities.PermissionParameter)
		}
		descriptions := []string{about, fmt.Sprintf("%s as a job; follow it with llm_job_watch.", names[0])}
		for i, name := range names {
			addTool(s, tool{name: name, description: descriptions[i], parameters: parameters, refused: refusedInRequests},
				func(ctx context.Context, c *call, given json.RawMessage) (reply, error) {
					args, err := readRequestArgs(given, seat.Abilities)
					if err != nil {
						return reply{}, err
					}
					return c.request(ctx, seat.Name, args, stamps{}, i == 0)
				})
		}
	}
}

// requestSeats are the providers that have request tools.
func (s *Server) requestSeats() []provider.Seat {
	var seats []provider.Seat
	for _, name := range s.providers.Names() {
		seat, err := s.providers.Lookup(name) // one that is ill defined says so in cli_versions
		if err == nil && (!s.settings.Kit.Enabled || kit.Serves(name) == nil) && (!s.remote || !seat.API) {
			seats = append(seats, seat)
		}
	}
	return seats
}

// requestToolNames has the synchronous tool first.
func (s *Server) requestToolNames(seat provider.Seat) []string {
	if !s.hasJobs() {
		return []string{seat.Name + "_request"}
	}
	return []string{seat.Name + "_request", seat.Name + "_request_async"}
}

func promptParameters(flat bool) []parameter {
	if flat {
		return []parameter{text("prompt", "").required()}
	}
	return []parameter{
		text("prompt", ""),
		object("promptParts", "In place of prompt; keep all but task stable, for caching",
			text("system", ""), text("tools", ""), text("context", ""), text("task", "").required()),
	}
}

// requestParameters follow from what the provider can do, and from what is configured.
func (s *Server) requestParameters(seat provider.Seat) []parameter {
	can := seat.Abilities
	parameters := append(promptParameters(can.FlatPrompt), text("model", ""), text("correlationId", ""))
	add := func(offered bool, more ...parameter) {
		if offered {
			parameters = append(parameters, more...)
		}
	}
	workspace := text("workspace", "A registered alias")
	if can.Workspace {
		workspace.Description = "Its own saved workspace, .code-workspace file or folder; or a registered alias"
	}
	add(can.AnyEffort || len(can.Efforts) > 0, choice("effort", "", can.Efforts...))
	add(can.Files, text("workingDir", "Absolute path"), workspace)
	add(can.ExtraDirsParameter != "", texts(can.ExtraDirsParameter, ""))
	add(len(can.Permissions) > 0, choice(can.PermissionParameter, "", can.PermissionNames()...))
	add(len(can.Tools) > 0, texts("tools", "Only these of its own"))
	add(can.Sessions, text("sessionId", "From an earlier reply"), flag(latestParameter(seat), ""), flag("createNewSession", ""))
	add(can.ACP, choice("transport", "", string(provider.TransportCLI), string(provider.TransportACP)))
	manageable := can.Approvals && s.settings.Approval.Enabled
	add(manageable, choice("approvalStrategy", "", legacy, managed), choice("approvalPolicy", "For "+managed, words(approval.Policies)...))
	add(!manageable, text("approvalStrategy", "Only "+legacy))
	add(s.settings.Kit.Enabled, text("requestInstructions", "Layered over the Kit's"))
	return parameters
}

// latestParameter has the name that clients of Claude know.
func latestParameter(seat provider.Seat) string {
	if seat.Name == "claude" {
		return "continueSession"
	}
	return "resumeLatest"
}

func words[Word ~string](list []Word) []string {
	plain := make([]string, len(list))
	for i, word := range list {
		plain[i] = string(word)
	}
	return plain
}

type promptArgs struct {
	Prompt      *string
	PromptParts *struct{ System, Tools, Context, Task string }
}

// join returns the whole prompt, and the start of it that is meant to stay the same between requests.
func (p promptArgs) join() (prompt, stable string, err error) {
	switch parts := p.PromptParts; {
	case (p.Prompt == nil) == (parts == nil):
		return "", "", refuse(invalidInput, "a request needs exactly one of prompt and promptParts\nhint: pass one")
	case parts == nil:
		prompt = *p.Prompt
	default:
		for _, part := range []string{parts.System, parts.Tools, parts.Context} {
			if part != "" {
				stable += part + "\n\n"
			}
		}
		prompt = stable + parts.Task
	}
	if strings.TrimSpace(prompt) == "" {
		return "", "", refuse(invalidInput, "the prompt is empty\nhint: say what it should do")
	}
	return prompt, stable, nil
}

type requestArgs struct {
	promptArgs
	Model, Effort, CorrelationID, WorkingDir, Workspace, SessionID string
	ResumeLatest, ContinueSession, CreateNewSession                bool
	Tools                                                          []string
	Transport                                                      provider.Transport
	ApprovalStrategy, RequestInstructions                          string
	ApprovalPolicy                                                 approval.Policy

	// Each provider has its own names for these.
	permission string
	extraDirs  []string
}

func readRequestArgs(given json.RawMessage, can provider.Abilities) (args requestArgs, err error) {
	var byName map[string]json.RawMessage
	err = errors.Join(json.Unmarshal(given, &args), json.Unmarshal(given, &byName))
	if value, found := byName[can.PermissionParameter]; found {
		err = errors.Join(err, json.Unmarshal(value, &args.permission))
	}
	if value, found := byName[can.ExtraDirsParameter]; found {
		err = errors.Join(err, json.Unmarshal(value, &args.extraDirs))
	}
	return args, err
}
