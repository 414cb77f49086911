package mcp

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/manual"
)

func TestTheManualHasEveryToolAndTheMainParameters(t *testing.T) {
	var pages string
	for _, name := range []string{"mcp", "remote-mcp", "requests", "reason"} {
		pages += manual.Page(t, name)
	}
	var names []string
	for field := range reflect.TypeFor[config.Remote]().Fields() {
		names = append(names, field.Tag.Get("toml"))
	}
	snapshots, err := filepath.Glob("testdata/tools/*.json")
	check(t, err)
	for _, file := range snapshots {
		tool := strings.TrimSuffix(filepath.Base(file), ".json")
		isRequest := strings.Contains(tool, "_request")
		if !isRequest {
			names = append(names, tool)
		}
		if isRequest || tool == "review_changes" || tool == "multi_gpt_start" {
			schema, err := os.ReadFile(file)
			check(t, err)
			for name := range parse(schema).at("inputSchema.properties").value.(map[string]any) {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if !strings.Contains(pages, "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
}
