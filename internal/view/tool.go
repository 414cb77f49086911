package view

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// Tool is what a model is told about one tool.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

type tool struct {
	name        string
	description string
	parameters  []parameter
	run         func(context.Context, *evidence.Snapshot, arguments) (answer, error)
}

// parameter keeps to the keywords that Anthropic, OpenAI and Gemini all accept in a schema.
type parameter struct {
	name     string
	required bool

	Type        string   `json:"type"`
	Description string   `json:"description"`
	Enum        []string `json:"enum,omitempty"`
}

// The names share a prefix because Gemini CLI silently drops a tool called read_file.
func tools() []tool { return []tool{readTool(), searchTool(), listTool(), diffTool()} }

func sideParameter() parameter {
	return parameter{
		name: "side", Type: "string", Enum: []string{string(gate.Head), string(gate.Base)},
		Description: "head (the default) is the repository with the change, base is without it.",
	}
}

// resumeParameters are those of a tool that pages through lines.
func resumeParameters() []parameter {
	return []parameter{
		{name: "start_line", Type: "integer", Description: "First line to return, from 1."},
		{name: "start_byte", Type: "integer", Description: "Only to continue a very long line, as a result tells you to."},
	}
}

func (t tool) describe() Tool {
	schema := struct {
		Type       string               `json:"type"`
		Properties map[string]parameter `json:"properties"`
		Required   []string             `json:"required,omitempty"`
	}{Type: "object", Properties: map[string]parameter{}}
	for _, p := range t.parameters {
		schema.Properties[p.name] = p
		if p.required {
			schema.Required = append(schema.Required, p.name)
		}
	}
	encoded, _ := json.Marshal(schema) // strings alone always encode
	return Tool{Name: t.name, Description: t.description, Schema: encoded}
}

func callTool(ctx context.Context, snapshot *evidence.Snapshot, name string, raw json.RawMessage) (answer, error) {
	all := tools()
	i := slices.IndexFunc(all, func(t tool) bool { return t.name == name })
	if i < 0 {
		names := make([]string, len(all))
		for i, t := range all {
			names[i] = t.name
		}
		return answer{}, mistake(fmt.Sprintf("unknown tool %s: %s", quote(name), spelling.Advice(plain.Shorten(name, maxQuoteBytes), names)))
	}
	args, err := parseArguments(raw, all[i].parameters)
	if err != nil {
		return answer{}, err
	}
	result, err := all[i].run(ctx, snapshot, args)
	result.ignored = args.ignored
	return result, err
}
