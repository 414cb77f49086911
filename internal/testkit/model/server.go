// Package model is a scripted model server for tests. It speaks the vendors'
// wire formats, takes only their own keys and the schemas that they take, and
// follows one script whichever format it is asked in.
package model

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Vendor names a wire format.
type Vendor string

// The vendors whose formats are served.
const (
	Anthropic Vendor = "anthropic"
	OpenAI    Vendor = "openai"
	Google    Vendor = "google"
)

// Key is the credential that the server takes for v. Anything may follow it, as in a login's tokens.
func (v Vendor) Key() string { return "dummy-key-for-" + string(v) }

// wire is one vendor's format.
type wire struct {
	vendor Vendor
	// read fails on what the vendor would answer with 400.
	read    func(*http.Request, []byte) (Request, error)
	respond func(stream, Request, Turn)
	// refusals has an entry for each fault that refuses a request.
	refusals  map[Fault]refusal
	errorBody func(refusal) object
}

type refusal struct {
	status        int
	code, message string
}

// Server serves every wire format at URL.
type Server struct {
	URL string
	// ServeMux takes further endpoints, and lets a test serve the model behind TLS.
	*http.ServeMux

	t        testing.TB
	script   Script
	mu       sync.Mutex
	requests []Request
}

// Start serves script on loopback until the test ends. A malformed request fails the test.
func Start(t testing.TB, script Script) *Server {
	s := &Server{ServeMux: http.NewServeMux(), t: t, script: script}
	s.Handle("POST /v1/messages", s.serve(anthropic))
	s.Handle("POST /v1/responses", s.serve(responses))
	s.HandleFunc("GET /v1/responses", declineWebSocket)
	s.Handle("POST /v1/chat/completions", s.serve(chat))
	s.HandleFunc("GET /v1/models", listModels)
	s.Handle("POST /v1beta/models/{call}", s.serve(gemini))
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Requests returns those that reached the script, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(format wire) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		refuse := func(why refusal) { writeJSON(w, why.status, format.errorBody(why)) }
		body, err := readBody(r)
		if err != nil {
			return
		}
		if !strings.HasPrefix(credential(r.Header), format.vendor.Key()) {
			refuse(format.refusals[BadKey])
			return
		}
		request, err := format.read(r, body)
		if err != nil {
			s.t.Errorf("%s would refuse this request: %v", format.vendor, err)
			refuse(refusal{http.StatusBadRequest, "invalid_request_error", err.Error()})
			return
		}
		if slices.Contains(request.Tools, titleTool) {
			refuse(format.refusals[UnknownModel])
			return
		}
		request.Vendor, request.Header, request.Body = format.vendor, r.Header, string(body)
		request.Context = r.Context()
		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()

		turn := s.script(request)
		if why, refused := format.refusals[turn.Fault]; refused {
			refuse(why)
			return
		}
		turn.InputTokens = cmp.Or(turn.InputTokens, len(body)/4)
		format.respond(stream{w, r.Context(), turn.DropDelay}, request, turn)
	}
}

// readBody also undoes the compression that codex uses under a subscription.
func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Header.Get("Content-Encoding") != "zstd" {
		return body, err
	}
	decoder, err := zstd.NewReader(nil)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(body, nil)
}

func credential(header http.Header) string {
	return cmp.Or(header.Get("X-Api-Key"), header.Get("X-Goog-Api-Key"), strings.TrimPrefix(header.Get("Authorization"), "Bearer "))
}

// offered returns the name under which r offers tool, or tool itself if it does not.
func (r Request) offered(tool string) string {
	for _, name := range r.Tools {
		if strings.HasSuffix(name, "_"+tool) && strings.Contains(name, "gate_") && strings.HasPrefix(tool, "pr_") {
			return name
		}
	}
	return tool
}

// callID is unique within a conversation.
func (r Request) callID() string { return fmt.Sprintf("call_%d", len(r.Body)) }
