package mcp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

func addDiscoveryTools(s *Server) {
	one := []parameter{text("cli", "One provider; default all")}
	addTool(s, tool{
		name: "provider_tool_capabilities", parameters: one, readOnly: true,
		description: "Each provider's request tools, their parameters, and the access that each permission value gives.",
	}, describeSeats(capabilitiesOf))
	addTool(s, tool{
		name: "list_models", description: "Each provider's configured model and known model names.", parameters: one, readOnly: true,
	}, describeSeats(modelsOf))
	addTool(s, tool{
		name: "cli_versions", description: "Which providers are installed and logged in, and how to fix the others.", parameters: one, readOnly: true,
	}, cliVersions)
}

type discoveryArgs struct{ CLI string }

func (a discoveryArgs) narrow(names []string) ([]string, error) {
	if strings.TrimSpace(a.CLI) == "" {
		return names, nil
	}
	name, err := spelling.Choose("cli", a.CLI[:min(len(a.CLI), 80)], names...)
	return []string{name}, invalid(err)
}

// describeSeats makes a tool that answers with one description for each provider, by name.
func describeSeats[Description any](describe func(*Server, provider.Seat) Description) func(context.Context, *call, discoveryArgs) (reply, error) {
	return func(_ context.Context, c *call, args discoveryArgs) (reply, error) {
		seats := c.server.requestSeats()
		var names []string
		for _, seat := range seats {
			names = append(names, seat.Name)
		}
		names, err := args.narrow(names)
		described := map[string]Description{}
		for _, seat := range seats {
			if slices.Contains(names, seat.Name) {
				described[seat.Name] = describe(c.server, seat)
			}
		}
		return reply{body: described}, err
	}
}

type capabilities struct {
	CLI          string            `json:"cli"`
	Kind         string            `json:"providerKind"`
	Installed    bool              `json:"installed"`
	RequestTools []string          `json:"gatewayRequestTools"`
	Parameters   []string          `json:"parameters"`
	Permission   string            `json:"permissionParameter,omitempty"`
	Access       map[string]string `json:"accessByPermission,omitempty"`
	Efforts      []string          `json:"efforts,omitempty"`
	Features     features          `json:"features"`
}

type features struct {
	Files       bool           `json:"workingDir"`
	PromptParts bool           `json:"promptParts"`
	Sessions    bool           `json:"sessionResume"`
	ACP         bool           `json:"acp"`
	Managed     bool           `json:"mcpManaged"`
	Progress    job.Capability `json:"progress"`
}

func kindOf(seat provider.Seat) string {
	if seat.API {
		return "api"
	}
	return "cli"
}

func capabilitiesOf(s *Server, seat provider.Seat) capabilities {
	can := seat.Abilities
	described := capabilities{
		CLI: seat.Name, Kind: kindOf(seat), Installed: seat.Installed() == nil, RequestTools: s.requestToolNames(seat),
		Permission: can.PermissionParameter, Access: map[string]string{}, Efforts: can.Efforts,
		Features: features{
			Files: can.Files, PromptParts: !can.FlatPrompt, Sessions: can.Sessions, ACP: can.ACP,
			Managed: can.Approvals && s.settings.Approval.Enabled, Progress: capabilityOf(can),
		},
	}
	for _, p := range s.requestParameters(seat) {
		described.Parameters = append(described.Parameters, p.name)
	}
	for _, permission := range can.Permissions {
		described.Access[permission.Name] = permission.Access.String()
	}
	return described
}

type models struct {
	Kind    string   `json:"providerKind"`
	Default string   `json:"defaultModel,omitempty"` // empty where the provider chooses
	Models  []string `json:"models"`                 // from the user's configuration
	Hints   []string `json:"unverifiedModelHints,omitempty"`
}

func modelsOf(s *Server, seat provider.Seat) models {
	configured := []string{seat.Tuning.Model}
	for _, priced := range s.settings.Routing.Models {
		if priced.Provider == seat.Name && !slices.Contains(configured, priced.Model) {
			configured = append(configured, priced.Model)
		}
	}
	configured = slices.DeleteFunc(configured, func(name string) bool { return name == "" })
	return models{Kind: kindOf(seat), Default: seat.Tuning.Model, Models: configured, Hints: seat.Abilities.Models}
}

type cliVersion struct {
	CLI       string `json:"cli"`
	Command   string `json:"command,omitempty"`
	Installed bool   `json:"installed"`
	Version   string `json:"version,omitempty"`
	Tested    string `json:"testedVersion,omitempty"`
	Login     string `json:"loginStatus"` // present, missing or unknown; only a request shows that it is valid
	Guidance  string `json:"loginGuidance,omitempty"`
}

func cliVersions(ctx context.Context, c *call, args discoveryArgs) (reply, error) {
	names, err := args.narrow(c.server.providers.Names())
	if err != nil {
		return reply{}, err
	}
	var body struct {
		Versions []cliVersion `json:"versions"`
	}
	body.Versions = make([]cliVersion, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		checks.Go(func() { body.Versions[i] = c.versionOf(ctx, name) })
	}
	checks.Wait()
	return reply{body: body}, nil
}

func (c *call) versionOf(ctx context.Context, name string) cliVersion {
	status := c.server.providers.Inspect(ctx, name)
	seat, err := c.server.providers.Lookup(name)
	v := cliVersion{CLI: name, Installed: err == nil && seat.Installed() == nil, Version: status.Version, Tested: status.Tested, Login: "unknown"}
	if failure, known := errors.AsType[*provider.Failure](status.Problem); known && failure.Kind == provider.NotLoggedIn {
		v.Login = "missing"
	} else if status.Problem == nil && (status.Builtin || seat.API) {
		v.Login = "present"
	}
	if c.remote {
		return v // the rest names paths
	}
	if v.Command = status.Path; status.Problem != nil {
		v.Guidance = status.Problem.Error()
	}
	return v
}
