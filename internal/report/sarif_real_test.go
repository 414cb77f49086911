//go:build real

package report

import (
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func TestRealSARIFSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(os.Getenv("SARIF_SCHEMA"))
	if err != nil {
		t.Fatalf("%v\nhint: .ci/run sets SARIF_SCHEMA", err)
	}
	validate := func(text string) error {
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			return err
		}
		return schema.Validate(log)
	}
	cases := results()
	cases["empty"], cases["no files"] = gate.Result{}, gate.Result{Findings: []gate.Finding{{Severity: gate.Major}}}
	for _, text := range []string{"", "c:\\dir\\a b#1?%zz.go", "//host/../é\xff\x1b", "[a](b) {0}"} {
		cases["saying "+text] = saying(text)
	}
	for name, result := range cases {
		if err := validate(render(t, SARIF, result)); err != nil {
			t.Errorf("%q: %v", name, err)
		}
	}
	if validate(strings.Replace(render(t, SARIF, rejected()), `"startLine": 99`, `"startLine": 0`, 1)) == nil {
		t.Error("the schema takes line 0, so it checks nothing")
	}
}
