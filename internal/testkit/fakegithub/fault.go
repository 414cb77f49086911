package fakegithub

import (
	"net/http"
	"strings"
)

// Fault changes what happens to some API requests.
type Fault struct {
	Request  string // how they start, such as "POST /statuses"; empty for all
	Contains string // what their body holds
	Skip     int    // how many of them pass first
	Times    int    // how many it then hits; 0 for all

	Before  func() // runs before the request is handled, and may use the server
	Status  int    // answers in the request's place; 0 for no change
	Header  http.Header
	Applied bool // the request takes effect all the same

	seen int
}

// Inject adds a fault. Where several hit one request, the earliest wins.
func (s *Server) Inject(f Fault) {
	defer s.lock()()
	s.faults = append(s.faults, &f)
}

// Heal removes all faults.
func (s *Server) Heal() {
	defer s.lock()()
	s.faults = nil
}

// record notes a request and returns its fault, which may be the zero one.
func (s *Server) record(request string, body []byte) Fault {
	defer s.lock()()
	s.requests = append(s.requests, request)
	for _, f := range s.faults {
		if !strings.HasPrefix(request, f.Request) || !strings.Contains(string(body), f.Contains) {
			continue
		}
		if f.seen++; f.seen > f.Skip && (f.Times == 0 || f.seen <= f.Skip+f.Times) {
			return *f
		}
	}
	return Fault{}
}
