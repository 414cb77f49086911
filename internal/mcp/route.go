package mcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/route"
)

func addRouteTool(s *Server) {
	if !s.settings.Routing.Enabled || s.settings.Kit.Enabled {
		return
	}
	addTool(s, tool{
		name: "route_request", description: "Send a read-only request to the cheapest configured model that meets a tier and a budget. Never for a review.",
		parameters: append(promptParameters(false),
			choice("minTier", fmt.Sprint("Default ", route.DefaultTier), words(config.Tiers)...),
			number("maxCostUsd", fmt.Sprint("Of the estimate; default ", route.DefaultBudgetUSD)),
			integer("expectedOutputTokens", fmt.Sprint("Default ", route.DefaultOutputTokens), 1, 0),
			text("workingDir", "Absolute path"), text("workspace", "A registered alias"), text("correlationId", "")),
	}, routeRequest)
}

type routeArgs struct {
	requestArgs
	MinTier              config.Tier
	MaxCostUSD           *float64
	ExpectedOutputTokens int
}

func routeRequest(ctx context.Context, c *call, args routeArgs) (reply, error) {
	prompt, _, err := args.join()
	if err != nil {
		return reply{}, err
	}
	need := route.Need{Prompt: prompt, MinTier: args.MinTier, MaxCostUSD: args.MaxCostUSD, OutputTokens: args.ExpectedOutputTokens}
	chosen, err := route.Choose(c.server.settings.Routing.Models, need, func(m config.PricedModel) error {
		seat, err := c.seat(m.Provider)
		switch {
		case err != nil:
			return err
		case seat.Installed() != nil:
			return fmt.Errorf("%s is not installed", seat.Name)
		case !seat.Abilities.Files && strings.TrimSpace(args.WorkingDir+args.Workspace) != "":
			return fmt.Errorf("%s cannot read a folder", seat.Name)
		}
		return nil
	})
	if err != nil {
		return reply{}, invalid(err)
	}
	args.Model = chosen.Chosen.Model
	return c.request(ctx, chosen.Chosen.Provider, args.requestArgs, stamps{Routing: &chosen}, true)
}
