package packaging_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

// metadata is the part of an action.yml that the runner acts on.
type metadata struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Description string }
	Runs    struct {
		Image string
		Args  []string
	}
}

func parseMetadata(t *testing.T, text string) (m metadata) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(text), &m))
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// source returns a file of this checkout.
func source(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(e2e.Root(), path))
	must(t, err)
	return string(data)
}

// namesInCode finds the first argument of each call of input, and the first field of each output literal.
func namesInCode(t *testing.T) (inputs, outputs []string) {
	first := func(values []ast.Expr) []string {
		if len(values) == 0 || !strings.HasPrefix(types.ExprString(values[0]), `"`) {
			return nil
		}
		return []string{strings.Trim(types.ExprString(values[0]), `"`)}
	}
	visit := func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			if strings.HasSuffix(types.ExprString(node.Fun), ".input") {
				inputs = append(inputs, first(node.Args)...)
			}
		case *ast.CompositeLit:
			if node.Type == nil || strings.TrimPrefix(types.ExprString(node.Type), "[]") != "output" {
				break
			}
			outputs = append(outputs, first(node.Elts)...)
			for _, element := range node.Elts {
				if literal, ok := element.(*ast.CompositeLit); ok {
					outputs = append(outputs, first(literal.Elts)...)
				}
			}
		}
		return true
	}
	files, _ := filepath.Glob(filepath.Join(e2e.Root(), "internal", "action", "*.go"))
	for _, path := range slices.DeleteFunc(files, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		must(t, err)
		ast.Inspect(file, visit)
	}
	slices.Sort(inputs)
	slices.Sort(outputs)
	return slices.Compact(inputs), slices.Compact(outputs)
}

func TestActionYMLAndTheCodeAgree(t *testing.T) {
	action := parseMetadata(t, source(t, "action.yml"))
	inputs, outputs := namesInCode(t)
	if declared := slices.Sorted(maps.Keys(action.Inputs)); !slices.Equal(declared, inputs) {
		t.Errorf("action.yml has the inputs %q, and the code reads %q", declared, inputs)
	}
	if declared := slices.Sorted(maps.Keys(action.Outputs)); !slices.Equal(declared, outputs) {
		t.Errorf("action.yml has the outputs %q, and the code writes %q", declared, outputs)
	}
	if outcome := e2e.New(t).Run(t.TempDir(), action.Runs.Args...); !strings.Contains(outcome.Stdout, "GITHUB_EVENT_PATH") {
		t.Errorf("the arguments %q do not start the Action: %+v", action.Runs.Args, outcome)
	}
}
