package mcp

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// parameter is both a piece of a tool's schema and its check.
// It keeps to the keywords that Anthropic, OpenAI and Gemini all accept.
type parameter struct {
	name      string
	mandatory bool

	Type        string               `json:"type"`
	Description string               `json:"description,omitempty"`
	Enum        []string             `json:"enum,omitempty"`
	Minimum     *int                 `json:"minimum,omitempty"`
	Maximum     *int                 `json:"maximum,omitempty"`
	Items       *parameter           `json:"items,omitempty"`
	Properties  map[string]parameter `json:"properties,omitzero"` // nil for an object that is not looked into
	Required    []string             `json:"required,omitempty"`
}

func text(name, about string) parameter {
	return parameter{name: name, Type: "string", Description: about}
}

// choice is read in any letter case, and reaches the tool as spelled here.
func choice(name, about string, values ...string) parameter {
	return parameter{name: name, Type: "string", Description: about, Enum: values}
}

func flag(name, about string) parameter {
	return parameter{name: name, Type: "boolean", Description: about}
}

func number(name, about string) parameter {
	return parameter{name: name, Type: "number", Description: about}
}

// integer has no upper limit when most is 0.
func integer(name, about string, least, most int) parameter {
	p := parameter{name: name, Type: "integer", Description: about, Minimum: &least}
	if most != 0 {
		p.Maximum = &most
	}
	return p
}

func listOf(name, about string, item parameter) parameter {
	return parameter{name: name, Type: "array", Description: about, Items: &item}
}

func texts(name, about string) parameter { return listOf(name, about, text("", "")) }

func object(name, about string, fields ...parameter) parameter {
	p := parameter{name: name, Type: "object", Description: about, Properties: map[string]parameter{}}
	for _, field := range fields {
		p.Properties[field.name] = field
		if field.mandatory {
			p.Required = append(p.Required, field.name)
		}
	}
	return p
}

func (p parameter) required() parameter {
	p.mandatory = true
	return p
}

// decode checks a call's arguments and fills a struct with them. A null counts as left out.
func (p parameter) decode(arguments any, refused map[string]string, into any) error {
	if arguments == nil {
		arguments = map[string]any{}
	}
	given, _ := arguments.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(refused)) {
		if given[name] != nil {
			return refuse(invalidInput, "the parameter %q is not supported\nhint: %s", name, refused[name])
		}
	}
	checked, err := p.check(p.name, arguments)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(checked)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

func (p parameter) check(name string, value any) (any, error) {
	switch value := value.(type) {
	case string:
		if p.Type == "string" {
			return p.checkText(name, value)
		}
	case bool:
		if p.Type == "boolean" {
			return value, nil
		}
	case float64:
		if p.Type == "number" || (p.Type == "integer" && value == math.Trunc(value)) {
			return value, p.checkRange(name, value)
		}
	case []any:
		if p.Type == "array" {
			return p.checkItems(name, value)
		}
	case map[string]any:
		if p.Type == "object" {
			return p.checkFields(value)
		}
	}
	shown, _ := json.Marshal(value) // it came from JSON
	return nil, refuse(invalidInput, "%s is %s\nhint: give a JSON %s", name, plain.Shorten(string(shown), 80), p.Type)
}

func (p parameter) checkText(name, value string) (string, error) {
	if p.mandatory && strings.TrimSpace(value) == "" {
		return "", refuse(invalidInput, "%s is empty\nhint: it is required", name)
	}
	if p.Enum == nil || value == "" {
		return value, nil
	}
	chosen, err := spelling.Choose(name, plain.Shorten(value, 80), p.Enum...)
	if err != nil {
		return "", refuse(invalidInput, "%v", err)
	}
	return chosen, nil
}

func (p parameter) checkRange(name string, value float64) error {
	most := math.MaxInt32
	if p.Maximum != nil {
		most = *p.Maximum
	}
	if p.Minimum != nil && (value < float64(*p.Minimum) || value > float64(most)) {
		return refuse(invalidInput, "%s is %.0f\nhint: give a number from %d to %d", name, value, *p.Minimum, most)
	}
	return nil
}

func (p parameter) checkItems(name string, items []any) (_ []any, err error) {
	for i, item := range items {
		if items[i], err = p.Items.check("an item of "+name, item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (p parameter) checkFields(fields map[string]any) (_ map[string]any, err error) {
	if p.Properties == nil {
		return fields, nil
	}
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field, known := p.Properties[name]
		if !known {
			return nil, p.unsupported(plain.Shorten(name, 80))
		}
		if fields[name], err = field.check(name, fields[name]); err != nil {
			return nil, err
		}
	}
	for _, name := range p.Required {
		if fields[name] == nil {
			return nil, refuse(invalidInput, "%s is missing\nhint: it is required", name)
		}
	}
	return fields, nil
}

func (p parameter) unsupported(name string) error {
	hint := "leave it out"
	if len(p.Properties) > 0 {
		hint += ", or: " + spelling.Advice(name, slices.Sorted(maps.Keys(p.Properties)))
	}
	return refuse(invalidInput, "the parameter %q is not supported\nhint: %s", name, hint)
}
