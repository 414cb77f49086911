package model

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Listed are the models that the server lists. grok takes no others.
var Listed = []string{"grok-4.6", "grok-scripted"}

// titleTool marks the side call in which grok asks for a conversation's title. It never reaches the script.
const titleTool = "session_title"

func listModels(w http.ResponseWriter, _ *http.Request) {
	var models []object
	for _, id := range Listed {
		models = append(models, object{"id": id, "object": "model", "supports_reasoning_effort": true})
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": models})
}

const useTool = "use_tool"

// throughUseTool calls a view tool the way that grok offers MCP tools.
func (r Request) throughUseTool(turn Turn) Turn {
	if strings.HasPrefix(turn.Tool, "pr_") && slices.Contains(r.Tools, useTool) {
		turn.Tool, turn.Args = useTool, fmt.Sprintf(`{"tool_name":"gate__%s","tool_input":%s}`, turn.Tool, turn.Args)
	}
	return turn
}
