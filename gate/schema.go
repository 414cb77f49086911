package gate

import _ "embed" // for AnswerSchema

// AnswerSchema is the JSON Schema of a verdict object. It keeps to what every
// vendor's strict mode takes: all keys required, optional ones nullable, no
// other keys, no $schema and no limits on values.
//
//go:embed answer.schema.json
var AnswerSchema string
