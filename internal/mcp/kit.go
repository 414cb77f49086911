package mcp

import (
	"context"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/kit"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

func addKitTools(s *Server) {
	if !s.settings.Kit.Enabled {
		return
	}
	addTool(s, tool{
		name: "explain_effective_config", readOnly: true,
		description: "The instructions that the Kit would put before a request in a folder, with their sources and digest.",
		parameters:  []parameter{text("workingDir", "Absolute path"), text("workspace", "A registered alias"), text("requestInstructions", "")},
	}, explainKit)
}

func explainKit(ctx context.Context, c *call, args struct{ WorkingDir, Workspace, RequestInstructions string }) (reply, error) {
	if c.remote {
		return reply{}, refuse(forbidden, "%v", kit.ErrRemote)
	}
	dir, err := c.folder(ctx, args.WorkingDir, args.Workspace)
	if err != nil {
		return reply{}, err
	}
	compiled, err := kit.Compile(ctx, c.server.settings.Kit, dir, args.RequestInstructions)
	return reply{body: compiled}, invalid(err)
}

// kitContext applies the Kit's rules to a request in dir, and only then reads anything.
func (c *call) kitContext(ctx context.Context, seat provider.Seat, args requestArgs, dir string) (kit.Context, error) {
	byPath := strings.TrimSpace(args.WorkingDir) != ""
	request := kit.Request{Provider: seat.Name, Remote: c.remote, WorkingDir: byPath, Workspace: !byPath && dir != ""}
	if err := kit.Admit(c.server.settings.Persistence, request); err != nil {
		return kit.Context{}, err
	}
	return kit.Compile(ctx, c.server.settings.Kit, dir, args.RequestInstructions)
}
