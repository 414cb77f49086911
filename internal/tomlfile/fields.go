package tomlfile

import (
	"encoding"
	"reflect"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// Field is one key of a table.
type Field struct {
	Key string
	reflect.StructField
}

// Fields lists the keys of a table that is decoded into a struct.
func Fields(table reflect.Type) []Field {
	if table.Kind() != reflect.Struct {
		return nil
	}
	var fields []Field
	for _, field := range reflect.VisibleFields(table) {
		if key, _, _ := strings.Cut(field.Tag.Get("toml"), ","); key != "" && key != "-" {
			fields = append(fields, Field{key, field})
		}
	}
	return fields
}

// follow goes down a key for as long as its steps are known. It returns the type reached, and the steps left.
func follow(at reflect.Type, key []string) (reflect.Type, []string) {
	if len(key) == 0 {
		return at, nil
	}
	switch at.Kind() {
	case reflect.Slice, reflect.Pointer:
		return follow(at.Elem(), key)
	case reflect.Map:
		return follow(at.Elem(), key[1:])
	}
	for _, field := range Fields(at) {
		if strings.EqualFold(field.Key, key[0]) {
			return follow(field.Type, key[1:])
		}
	}
	return at, key
}

// advice says what to do about an unknown key.
func advice(settings reflect.Type, key []string) string {
	table, rest := follow(settings, key)
	var known []string
	for _, field := range Fields(table) {
		known = append(known, field.Key)
	}
	if len(known) == 0 || len(rest) == 0 {
		return "remove it"
	}
	if _, unknown := follow(settings, rest); len(unknown) == 0 {
		return "move it above the first [table], since a key belongs to the table before it"
	}
	for _, field := range Fields(settings) {
		if slices.ContainsFunc(Fields(field.Type), func(inner Field) bool { return strings.EqualFold(inner.Key, rest[0]) }) {
			return "move it under [" + field.Key + "]"
		}
	}
	return spelling.Advice(rest[0], known)
}

// shape says how the value of a key is written.
func shape(value reflect.Type, key []string) string {
	name := strings.Join(key, ".")
	switch kind := value.Kind(); {
	case kind == reflect.Pointer:
		return shape(value.Elem(), key)
	case kind == reflect.String || reflect.PointerTo(value).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "text in quotes"
	case kind == reflect.Float64:
		return "a number, without quotes or a unit"
	case kind == reflect.Bool:
		return "true or false, without quotes"
	case kind == reflect.Slice && value.Elem().Kind() == reflect.Struct:
		return "a list of tables, each under [[" + name + "]]"
	case kind == reflect.Slice:
		return `a list of texts, such as ["one", "two"]`
	case kind == reflect.Map:
		return "a table for each name, under [" + name + ".NAME]"
	case kind == reflect.Struct:
		return "a table, under [" + name + "]"
	default:
		return "a whole number, without quotes or a unit"
	}
}
