package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// The rules in this file follow each vendor's pages on tool use and structured outputs.

var toolName = map[Vendor]*regexp.Regexp{
	Anthropic: regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`),
	OpenAI:    regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`),
	Google:    regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}$`),
}

var refusedWhenStrict = map[Vendor][]string{
	Anthropic: {"oneOf", "not", "minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems", "uniqueItems"},
	OpenAI: {
		"oneOf", "allOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas",
		"patternProperties", "propertyNames", "minProperties", "maxProperties", "uniqueItems",
	},
}

const strictDepth = 10 // OpenAI's limit on nesting

type schema struct {
	Type                 json.RawMessage
	Properties           map[string]schema
	Required             []string
	AdditionalProperties json.RawMessage
	Items                *schema
	AnyOf                []schema

	keywords map[string]json.RawMessage
}

func (s *schema) UnmarshalJSON(data []byte) error {
	type fields schema
	return errors.Join(json.Unmarshal(data, (*fields)(s)), json.Unmarshal(data, &s.keywords))
}

func (s schema) has(keyword string) bool { return s.keywords[keyword] != nil }

func (s schema) is(kind string) bool {
	var kinds []string
	return string(s.Type) == encode(kind) || (json.Unmarshal(s.Type, &kinds) == nil && slices.Contains(kinds, kind))
}

// walk joins what check says of s and of every schema inside it.
func (s schema) walk(depth int, check func(schema, int) error) error {
	err := check(s, depth)
	for _, alternative := range s.AnyOf {
		err = errors.Join(err, alternative.walk(depth, check))
	}
	for property := range maps.Values(s.Properties) {
		err = errors.Join(err, property.walk(depth+1, check))
	}
	if s.Items != nil {
		err = errors.Join(err, s.Items.walk(depth+1, check))
	}
	return err
}

func readRoot(text []byte) (schema, error) {
	var root schema
	if err := json.Unmarshal(text, &root); err != nil {
		return root, err
	}
	if !root.is("object") || root.has("anyOf") || root.has("oneOf") || root.has("allOf") {
		return root, errors.New("the top level must be an object, without anyOf, oneOf or allOf")
	}
	return root, nil
}

func checkTool(vendor Vendor, name string, parameters []byte, strict bool) error {
	root, err := readRoot(parameters)
	switch {
	case !toolName[vendor].MatchString(name):
		err = errors.New("its name is not valid")
	case err == nil && strict:
		err = CheckStrictSchema(vendor, string(parameters))
	case err == nil && vendor != Anthropic:
		err = root.walk(1, func(s schema, _ int) error {
			if s.is("array") && s.Items == nil {
				return errors.New("an array has no items")
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("tool %q: %w", name, err)
	}
	return nil
}

// CheckStrictSchema says why the strict mode of Anthropic or OpenAI would refuse text.
func CheckStrictSchema(vendor Vendor, text string) error {
	root, err := readRoot([]byte(text))
	if err != nil {
		return err
	}
	return root.walk(1, func(s schema, depth int) error {
		if i := slices.IndexFunc(refusedWhenStrict[vendor], s.has); i >= 0 {
			return fmt.Errorf("%q is not permitted", refusedWhenStrict[vendor][i])
		}
		switch {
		case s.is("object") && string(s.AdditionalProperties) != "false":
			return errors.New("additionalProperties must be false")
		case !s.has("type") && !s.has("anyOf") && !s.has("$ref"):
			return errors.New("a schema has no type")
		case vendor == Anthropic && s.has("anyOf") && s.has("type"):
			return errors.New("anyOf cannot stand beside type")
		case vendor == OpenAI && depth > strictDepth:
			return errors.New("it is nested too deeply")
		}
		for name := range s.Properties {
			if vendor == OpenAI && !slices.Contains(s.Required, name) {
				return fmt.Errorf("%q is not required", name)
			}
		}
		return nil
	})
}
