package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

const (
	// maxStream is several times what the longest answer of any model takes, a token to an event.
	maxStream  = 256 << 20
	maxRefusal = 16 << 10
)

// A redirect would take the change, and the key, to a server that the user did not name.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Endpoint is one server.
type Endpoint struct {
	Format  Format
	BaseURL string
	Key     string        // may be empty
	Silence time.Duration // without a byte, before ErrSilent
}

// Send asks for the next turn. With an error, Turn holds what had arrived.
func (e Endpoint) Send(ctx context.Context, c Conversation) (turn Turn, err error) {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(e.Silence, func() { cancel(fmt.Errorf("%w for %s", ErrSilent, e.Silence)) })
	defer silence.Stop()

	err = e.exchange(watched, c, &turn, func() { silence.Reset(e.Silence) })
	if err != nil && watched.Err() != nil {
		err = context.Cause(watched)
	}
	return turn, err
}

func (e Endpoint) exchange(ctx context.Context, c Conversation, turn *Turn, heard func()) error {
	request, err := e.request(ctx, c)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the address, whose query may hold a key
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return refusal(response)
	}
	if kind := response.Header.Get("Content-Type"); !strings.HasPrefix(strings.ToLower(kind), "text/event-stream") {
		return fmt.Errorf("%w: it is %q and not a stream of events: %.300s", ErrMalformed, kind, refusal(response).Words)
	}
	response.Body = heardBody{http.MaxBytesReader(nil, response.Body, maxStream), heard}
	return e.Format.read(response, turn)
}

func (e Endpoint) request(ctx context.Context, c Conversation) (*http.Request, error) {
	body, err := json.Marshal(e.Format.encode(c))
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.BaseURL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.URL.Path = e.Format.path(strings.TrimRight(request.URL.Path, "/"))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "gtwy-gate/"+version.String())
	e.Format.header(request.Header, e.Key)
	return request, nil
}

func refusal(response *http.Response) *Refusal {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // the status says enough without it
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return &Refusal{Status: response.StatusCode, Words: errorWords(body), RetryAfter: time.Duration(seconds) * time.Second}
}

// heardBody reports each piece of a body as it arrives.
type heardBody struct {
	io.ReadCloser
	heard func()
}

func (b heardBody) Read(p []byte) (int, error) {
	defer b.heard()
	return b.ReadCloser.Read(p)
}
