package store

import (
	"cmp"
	"context"
	"math"
	"time"
)

// Call is the flight recorder's record of one tool call. It holds no argument, prompt or output.
type Call struct {
	At            time.Time `json:"at"`
	Owner         string    `json:"owner"`
	Tool          string    `json:"tool"`
	Outcome       string    `json:"outcome"` // ok, or an error's category
	Milliseconds  int64     `json:"duration_ms"`
	Job           string    `json:"job,omitempty"`
	CorrelationID string    `json:"correlation_id,omitempty"`
}

// RecordCall adds one of the owner's calls to the flight recorder.
func (s *Store) RecordCall(ctx context.Context, call Call) error {
	call.Owner = s.owner
	body, err := encode(call)
	if err == nil {
		_, err = s.exec(ctx, `INSERT INTO calls (at, body) VALUES ($1, $2)`, call.At.UnixNano(), body)
	}
	return err
}

// Calls returns every owner's calls, newest first: it is for the operator. A limit of 0 is none.
func (s *Store) Calls(ctx context.Context, limit int) ([]Call, error) {
	return list(ctx, s, scanJSON[Call], `SELECT body FROM calls ORDER BY at DESC LIMIT $1`, cmp.Or(limit, math.MaxInt32))
}
