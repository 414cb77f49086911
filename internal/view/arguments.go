package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// arguments are the checked values of one call. Whatever was absent, null or empty is the zero value.
type arguments struct {
	texts   map[string]string
	numbers map[string]int
	flags   map[string]bool
	ignored []string // names that the tool doesn't know
}

func (a arguments) side() gate.Side {
	if a.texts["side"] == string(gate.Base) {
		return gate.Base
	}
	return gate.Head
}

// parseArguments goes by what a value says and not by its JSON type, since models quote numbers and booleans.
func parseArguments(raw json.RawMessage, parameters []parameter) (arguments, error) {
	var given map[string]json.RawMessage
	if object := unquote(raw); strings.TrimSpace(object) != "" {
		if err := json.Unmarshal([]byte(object), &given); err != nil {
			return arguments{}, mistake("the arguments must be one JSON object")
		}
	}
	args := arguments{texts: map[string]string{}, numbers: map[string]int{}, flags: map[string]bool{}}
	for _, p := range parameters {
		if err := args.set(p, unquote(given[p.name])); err != nil {
			return arguments{}, mistake(err.Error())
		}
		delete(given, p.name)
	}
	args.ignored = slices.Sorted(maps.Keys(given))
	return args, nil
}

// unquote is the text of a JSON string, nothing for null, and the spelling of any other value.
func unquote(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text
	}
	return string(bytes.TrimSpace(raw))
}

func (a arguments) set(p parameter, value string) (err error) {
	word := strings.ToLower(strings.TrimSpace(plain.Shorten(value, maxQuoteBytes)))
	switch {
	case value == "" && p.required:
		return fmt.Errorf("%s is required: %s", p.name, p.Description)
	case p.Type == "string" && p.Enum == nil:
		a.texts[p.name] = value
	case word == "" || word == "null":
	case p.Enum != nil:
		a.texts[p.name], err = spelling.Choose(p.name, word, p.Enum...)
	case p.Type == "boolean":
		if a.flags[p.name], err = strconv.ParseBool(word); err != nil {
			return fmt.Errorf("%s must be true or false, not %s", p.name, quote(value))
		}
	default:
		number, err := strconv.ParseFloat(word, 64)
		if err != nil || number != math.Trunc(number) {
			return fmt.Errorf("%s must be a whole number, not %s", p.name, quote(value))
		}
		a.numbers[p.name] = int(min(max(number, 0), math.MaxInt32))
	}
	return err
}
