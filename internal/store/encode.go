package store

import (
	"database/sql"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// encode redacts credentials, and never refuses a value over a stray byte in a path or in a model's text.
func encode[Value any](value Value) ([]byte, error) {
	encoded, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.FormatNilSliceAsNull(true))
	return secret.RedactJSON(encoded), err
}

func scanJSON[Value any](rows *sql.Rows) (value Value, err error) {
	var body sql.RawBytes
	if err = rows.Scan(&body); err == nil {
		err = json.Unmarshal(body, &value)
	}
	return value, err
}
