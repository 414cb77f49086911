// Package tomlfile decodes settings that people write by hand, and says where they went wrong.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest settings file that is read. The decoder's time grows with the square of the keys.
const MaxBytes = 128 << 10

// Decode fills a struct whose fields have toml tags, then calls check, if any. Fields that the file leaves
// out keep their values. An unknown key is an error. An error of check gets the line that [At] names.
func Decode[Settings any](data []byte, into *Settings, check func() error) error {
	if len(data) > MaxBytes {
		return fmt.Errorf("it is over the limit of %d bytes for a settings file", MaxBytes)
	}
	text := asUTF8(data)
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(into); err != nil {
		return explain(err, reflect.TypeFor[Settings](), text)
	}
	places, err := outline(text)
	if err != nil || check == nil {
		return err
	}
	return places.locate(check())
}

// Locate puts before an error the line of the file that [At] names.
func Locate(data []byte, err error) error {
	places, _ := outline(asUTF8(data)) // a file that does not decode has no lines to give
	return places.locate(err)
}

// At marks an error as being about a key, and returns nil for nil. An outer call names the table of an inner one.
// A table in a list goes by its number, from 1, and a string in a list by its text.
func At(err error, key ...string) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[keyed](err); ok {
		return keyed{err, join(join("", key...), inner.key)}
	}
	return keyed{err, join("", key...)}
}

type keyed struct {
	error
	key string
}

func (k keyed) Unwrap() error { return k.error }

func asUTF8(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // what is invalid becomes U+FFFD
	return text
}

// explain words a decoder's error for someone who has not seen the Go types.
func explain(err error, settings reflect.Type, text []byte) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		return fmt.Errorf("line %d: unknown key %.200q: %s", line, strings.Join(key, "."), advice(settings, key))
	}
	invalid, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := invalid.Position()
	cause := strings.TrimPrefix(invalid.Error(), "toml: ")
	if field, rest := follow(settings, invalid.Key()); strings.HasPrefix(cause, "cannot ") && len(invalid.Key()) > 0 && len(rest) == 0 {
		return fmt.Errorf("line %d: %s has to be %s", line, strings.Join(invalid.Key(), "."), shape(field, invalid.Key()))
	}
	lines := bytes.Split(text, []byte("\n"))
	switch typed := lines[min(line, len(lines))-1]; {
	case strings.Contains(cause, "\nhint: "):
	case bytes.ContainsAny(typed, "\u00A0\u200B\u202F\u3000\uFEFF"):
		cause = "it has a non-breaking or invisible space, as text copied from a web page can\nhint: type the line again"
	case bytes.Contains(bytes.TrimRight(typed, "\r"), []byte("\r")):
		cause = "it ends with a carriage return alone\nhint: save the file with LF or CRLF line endings"
	case bytes.ContainsAny(typed, "“”‘’"):
		cause += "\nhint: use straight quotes"
	case strings.Contains(cause, "escape") || bytes.Contains(typed, []byte(`:\`)):
		cause += "\nhint: put text that has backslashes in 'single quotes'"
	case !bytes.ContainsAny(typed, `"'`) && !strings.Contains(cause, "already"):
		cause += "\nhint: a setting is written as key = \"text\", key = [\"one\", \"two\"], key = 1 or key = true"
	}
	return fmt.Errorf("line %d: %s", line, cause)
}
