// Package schemas_test keeps the JSON schemas of the settings files in step with the Go types.
package schemas_test

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/pelletier/go-toml/v2"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/manual"
	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

var update = flag.Bool("update", false, "bring the schemas' keys, types and defaults up to date")

const policySchema, configSchema = "policy.schema.json", "config.schema.json"

func load(t *testing.T, file string) (schema *jsonschema.Schema, text []byte) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	return schema, text
}

// refresh takes keys, types and defaults from a value. Descriptions, choices and bounds are edited in the schema itself.
func refresh(t *testing.T, s *jsonschema.Schema, value reflect.Value, key string) *jsonschema.Schema {
	s = cmp.Or(s, &jsonschema.Schema{})
	kind, plain := value.Kind(), value.Interface()
	if reflect.PointerTo(value.Type()).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		kind, plain = reflect.String, fmt.Sprint(plain)
	}
	if s.Default = nil; kind != reflect.Struct && !value.IsZero() {
		s.Default, _ = json.Marshal(plain)
	}
	switch kind {
	case reflect.String:
		s.Type = "string"
	case reflect.Bool:
		s.Type = "boolean"
	case reflect.Int, reflect.Int64:
		s.Type = "integer"
	case reflect.Float64:
		s.Type = "number"
	case reflect.Pointer:
		return refresh(t, s, reflect.Zero(value.Type().Elem()), key)
	case reflect.Slice:
		s.Type, s.Items = "array", refresh(t, s.Items, reflect.Zero(value.Type().Elem()), key)
	case reflect.Map:
		s.Type, s.AdditionalProperties = "object", refresh(t, s.AdditionalProperties, reflect.Zero(value.Type().Elem()), key)
	case reflect.Struct:
		earlier := s.Properties
		s.Type, s.Properties, s.AdditionalProperties = "object", map[string]*jsonschema.Schema{}, &jsonschema.Schema{Not: &jsonschema.Schema{}}
		for _, field := range tomlfile.Fields(value.Type()) {
			s.Properties[field.Key] = refresh(t, earlier[field.Key], value.FieldByIndex(field.Index), key+" "+field.Key)
			if s.Properties[field.Key].Description == "" {
				t.Errorf(`%s %s: give it a "description" in the schema`, key, field.Key)
			}
		}
	default:
		t.Errorf("%s: teach this test the type %s", key, value.Type())
	}
	return s
}

func TestSchemasMatchTheGoTypes(t *testing.T) {
	for file, defaults := range map[string]reflect.Value{policySchema: reflect.ValueOf(gate.DefaultPolicy()), configSchema: reflect.ValueOf(config.Default())} {
		schema, text := load(t, file)
		fresh, err := json.MarshalIndent(refresh(t, schema, defaults, file+":"), "", "  ")
		if fresh = append(fresh, '\n'); err == nil && *update {
			err = os.WriteFile(file, fresh, 0o644)
		} else if !bytes.Equal(fresh, text) {
			t.Errorf("%s is out of date\nhint: run: go test ./schemas -update", file)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Each TOML example of the manual has to be a policy or a configuration, to both the gate and the schema.
func TestTheManualsExamplesAreValid(t *testing.T) {
	for _, example := range manual.Examples(t, "toml") {
		_, policyErr := gate.ParsePolicy([]byte(example.Text))
		_, configErr := config.Parse([]byte(example.Text))
		file := policySchema
		switch {
		case strings.Contains(example.Text, "[mcp_servers."): // a client's own settings
			continue
		case policyErr != nil && configErr != nil:
			t.Errorf("%s is no policy (%v) and no configuration (%v)", example.Place, policyErr, configErr)
			continue
		case policyErr != nil:
			file = configSchema
		}
		if err := validate(t, file, example.Text); err != nil {
			t.Errorf("%s: %v", example.Place, err)
		}
	}
}

func TestSchemasRefuseMistakes(t *testing.T) {
	for text, file := range map[string]string{
		`reviewer_s = []`:            policySchema,
		`stance = "kind"`:            policySchema,
		`providers.a.command = "a"`:  configSchema,
		`persistence.backend = "my"`: configSchema,
	} {
		if validate(t, file, text) == nil {
			t.Errorf("%s takes %s", file, text)
		}
	}
}

func validate(t *testing.T, file, text string) error {
	t.Helper()
	schema, _ := load(t, file)
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	var document map[string]any
	if err = cmp.Or(err, toml.Unmarshal([]byte(text), &document)); err != nil {
		t.Fatal(err)
	}
	return resolved.Validate(document)
}

func TestTheReferenceHasEveryKeyOfTheConfiguration(t *testing.T) {
	page := manual.Page(t, "configuration")
	schema, _ := load(t, configSchema)
	for table, keys := range schema.Properties {
		_, section, _ := strings.Cut(page, "### `["+table)
		section, _, _ = strings.Cut(section, "\n#")
		for _, key := range keysBelow(keys) {
			if !strings.Contains(section, "`"+key+"`") {
				t.Errorf("docs/configuration.md lacks %s under [%s]", key, table)
			}
		}
	}
}

func TestTheReferenceHasEveryKeyOfThePolicy(t *testing.T) {
	page := manual.Page(t, "policy")
	schema, _ := load(t, policySchema)
	for _, key := range keysBelow(schema) {
		if !regexp.MustCompile("(?m)^\\| `([\\w.]+\\.)?" + key + "[`.]").MatchString(page) {
			t.Errorf("docs/policy.md has no row for %s", key)
		}
	}
}

func keysBelow(s *jsonschema.Schema) []string {
	if s == nil {
		return nil
	}
	keys := append(keysBelow(s.Items), keysBelow(s.AdditionalProperties)...)
	for key, property := range s.Properties {
		keys = append(append(keys, key), keysBelow(property)...)
	}
	return keys
}
