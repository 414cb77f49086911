package provider

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// isPermitted reports whether access allows the call. dirs[0] is the agent's working directory.
func (c acpCall) isPermitted(access Access, dirs []string) bool {
	if access == Full {
		return true
	}
	isInside := !slices.ContainsFunc(c.Locations, func(location acpLocation) bool { return !location.isInside(dirs) })
	switch c.Kind {
	case acp.ToolKindRead, acp.ToolKindSearch, acp.ToolKindThink:
		return isInside
	case acp.ToolKindEdit, acp.ToolKindDelete, acp.ToolKindMove:
		return access == Edit && len(c.Locations) > 0 && isInside
	}
	return false
}

// isInside reports whether the location resolves to a path in one of dirs and outside any .git.
func (l acpLocation) isInside(dirs []string) bool {
	path := l.Path
	if path == "" || strings.HasPrefix(path, "~") { // an agent may expand ~
		return false
	}
	if !filepath.IsAbs(path) {
		path = dirs[0] + string(filepath.Separator) + path // filepath.Join would remove ".." components
	}
	components, inside := process.ResolveInside(dirs, path)
	return inside && !slices.ContainsFunc(components, func(name string) bool { return strings.EqualFold(name, ".git") })
}
