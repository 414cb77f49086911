package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// outputTokens is what every turn reports.
const outputTokens = 30

// object is JSON on its way out.
type object = map[string]any

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("the script's JSON is not valid: %v", err))
	}
	return string(text)
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

// stream is a response made of server-sent events.
type stream struct {
	w         http.ResponseWriter
	ctx       context.Context
	dropDelay time.Duration
}

func (s stream) send(event object) {
	s.w.Header().Set("Content-Type", "text/event-stream")
	if name, ok := event["type"]; ok {
		fmt.Fprintf(s.w, "event: %s\n", name)
	}
	fmt.Fprintf(s.w, "data: %s\n\n", encode(event))
	_ = http.NewResponseController(s.w).Flush() // the client may have gone
}

// breaks carries out the faults of the connection itself, and reports whether the response is over.
func (s stream) breaks(fault Fault) bool {
	switch fault {
	case Dropped:
		time.Sleep(s.dropDelay)
		panic(http.ErrAbortHandler)
	case Hang:
		<-s.ctx.Done()
		return true
	}
	return fault == Unfinished
}

// content is text that arrives as a string or as a list of blocks.
type content []block

type block struct {
	Type, Text string
	Content    content
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) String() string {
	var text strings.Builder
	for _, b := range c {
		if b.Text != "" {
			text.WriteString(b.Text + "\n")
		}
	}
	return text.String()
}
