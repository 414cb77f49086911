// Package fakegithub is a strict GitHub Enterprise Server on loopback, with one
// repository. It keeps state, refuses what GitHub refuses, serves real git, and
// fails the test on any request that it doesn't know. With the build tag `real`
// it also checks each request against GitHub's OpenAPI description.
package fakegithub

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Fixed facts about the server.
const (
	Repository = "octo/widgets"
	Bot        = "github-actions[bot]" // whom the token acts as

	// People, by their permission. Anyone else is unknown to the repository.
	Admin    = "ada"
	Writer   = "will"
	Outsider = "otto"

	restRoot = "/api/v3"
	repoRoot = restRoot + "/repos/" + Repository
)

// Server is the fake. Its methods are safe beside running requests.
type Server struct {
	URL   string
	Token string
	Dir   string // the bare repository
	App   string // who posts statuses, in place of Bot; set it before the first request

	t testing.TB

	mu          sync.Mutex
	permissions map[string]string
	faults      []*Fault
	requests    []string
	lastID      int64
	pulls       []*Pull
	statuses    map[string][]Status
	checks      []Check
	comments    []*Comment
}

// New starts a server whose default branch, main, has one commit. Its token has
// what the generated workflow grants: contents read; statuses, checks and pull-requests write.
func New(t testing.TB) *Server {
	s := &Server{t: t, Token: "fake_token_8c1f0d7e5b3a49e2", Dir: t.TempDir(), statuses: map[string][]Status{}}
	s.permissions = map[string]string{"contents": "read", "statuses": "write", "checks": "write", "pull-requests": "write"}
	s.git("", "init", "--quiet", "--bare", "--template=", "--initial-branch=main")
	s.Commit("main", Files{"README.md": "# Widgets\n"})

	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("fake GitHub: surprise request %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	})
	mux.HandleFunc("/"+Repository+".git/", s.serveGit)
	for _, e := range s.endpoints() {
		mux.HandleFunc(e.pattern, s.serve(e))
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Permit sets one of the token's permissions to "read", "write" or "none".
func (s *Server) Permit(scope, level string) {
	defer s.lock()()
	s.permissions[scope] = level
}

// ReadOnly makes the token what a pull request from a fork gets.
func (s *Server) ReadOnly() {
	for _, scope := range []string{"contents", "statuses", "checks", "pull-requests"} {
		s.Permit(scope, "read")
	}
}

// Requests returns the API requests since the last call, each like "POST /statuses/1a2b...".
func (s *Server) Requests() []string {
	defer s.lock()()
	requests := s.requests
	s.requests = nil
	return requests
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// object is a JSON object that the server sends.
type object = map[string]any

type endpoint struct {
	pattern string
	scope   string // the permission that it takes; none for metadata
	handle  func(call) (status int, body any)
}

// call is one authenticated request.
type call struct {
	*http.Request
	body   []byte
	header http.Header // of the response
}

func (s *Server) endpoints() []endpoint {
	return []endpoint{
		{"GET " + repoRoot + "/pulls", "pull-requests", s.listPulls},
		{"GET " + repoRoot + "/issues/comments", "pull-requests", s.listRepositoryComments},
		{"GET " + repoRoot + "/pulls/{n}", "pull-requests", s.onPull(s.getPull)},
		{"GET " + repoRoot + "/collaborators/{login}/permission", "", getPermission},
		{"POST " + repoRoot + "/statuses/{sha}", "statuses", s.createStatus},
		{"GET " + repoRoot + "/commits/{sha}/statuses", "statuses", s.listStatuses},
		{"POST " + repoRoot + "/check-runs", "checks", s.createCheck},
		{"GET " + repoRoot + "/commits/{sha}/check-runs", "checks", s.listChecks},
		{"POST " + repoRoot + "/issues/{n}/comments", "pull-requests", s.onPull(s.createComment)},
		{"GET " + repoRoot + "/issues/{n}/{id}", "pull-requests", s.readComments},
		{"PATCH " + repoRoot + "/issues/comments/{id}", "pull-requests", s.editComment},
		{"DELETE " + repoRoot + "/issues/comments/{id}", "pull-requests", s.deleteComment},
		{"GET " + repoRoot + "/pulls/{n}/comments", "pull-requests", s.onPull(s.listInline)},
		{"POST " + repoRoot + "/pulls/{n}/reviews", "pull-requests", s.onPull(s.createReview)},
		{"POST /api/graphql", "", s.graphQL},
	}
}

func (s *Server) serve(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client is gone
		}
		if err := checkAgainstSchema(r, body); err != nil {
			s.t.Errorf("fake GitHub: %s %s breaks GitHub's schema: %v", r.Method, r.URL, err)
		}
		fault := s.record(r.Method+" "+strings.TrimPrefix(r.URL.Path, repoRoot), body)
		if fault.Before != nil {
			fault.Before()
		}
		var status int
		var answer any
		if fault.Status == 0 || fault.Applied {
			status, answer = s.answer(e, call{r, body, w.Header()})
		}
		if fault.Status != 0 {
			maps.Copy(w.Header(), fault.Header)
			status, answer = refuse(fault.Status, http.StatusText(fault.Status))
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(answer) // a client may hang up
	}
}

func (s *Server) answer(e endpoint, c call) (int, any) {
	defer s.lock()()
	level := s.permissions[e.scope]
	switch {
	case c.Header.Get("Authorization") != "Bearer "+s.Token:
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case e.scope != "" && level != "write" && (level != "read" || c.Method != http.MethodGet):
		return refuse(http.StatusForbidden, notAccessible)
	default:
		return e.handle(c)
	}
}

const notAccessible = "Resource not accessible by integration"

func refuse(status int, message string) (int, any) { return status, object{"message": message} }

func invalid(format string, args ...any) (int, any) {
	return refuse(http.StatusUnprocessableEntity, "Validation Failed: "+fmt.Sprintf(format, args...))
}

func notFound() (int, any) { return refuse(http.StatusNotFound, "Not Found") }

// decode reads a request's body. A field that the fake doesn't know is a surprise.
func (s *Server) decode(c call, into any) {
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		s.t.Errorf("fake GitHub: %s %s: %v", c.Method, c.URL, err)
	}
}

// page cuts a list as GitHub does, and links to the next page.
func page[T interface{ wire() object }](c call, items []T) []object {
	query := c.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(size, 100), max(number, 1)
	if number*size < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	objects := []object{}
	for _, item := range items[min((number-1)*size, len(items)):min(number*size, len(items))] {
		objects = append(objects, item.wire())
	}
	return objects
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func user(login string) object {
	if strings.HasSuffix(login, "[bot]") {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}

// moment gives every id a time of its own, in order.
func moment(id int64) time.Time { return time.Unix(1_800_000_000+id, 0).UTC() }
