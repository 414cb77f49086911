package report

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// WriteJSON writes a value indented, with [] and never null for an empty list. Credentials are
// redacted. What could steer a terminal or a CI log is written as \u escapes, which decode to the same text.
func WriteJSON[T any](w io.Writer, value T) error {
	redacted := json.MarshalToFunc(func(encoder *jsontext.Encoder, text string) error {
		return encoder.WriteToken(jsontext.String(secret.Redact(text)))
	})
	encoded, err := json.Marshal(value, json.WithMarshalers(redacted), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true),
		json.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for _, r := range string(bytes.ReplaceAll(encoded, []byte("##["), []byte(`##\u005b`))) {
		if r < '\x7f' || plain.Line(string(r)) == string(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	out.WriteByte('\n')
	return out.Flush()
}
