package config

import "time"

// MCP is the [mcp] table.
type MCP struct {
	DeferAfter Duration `toml:"defer_after"` // before a synchronous call returns a job to come back for
}

// Several clients give a call up after a minute.
func defaultMCP() MCP { return MCP{DeferAfter: Duration{45 * time.Second}} }
