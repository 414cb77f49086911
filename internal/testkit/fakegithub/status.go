package fakegithub

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// Status is a commit status.
type Status struct {
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`
	URL         string `json:"target_url"`
	Creator     string `json:"-"`
}

// Statuses returns all that a commit has had, oldest first.
func (s *Server) Statuses(commit string) []Status {
	defer s.lock()()
	return slices.Clone(s.statuses[commit])
}

// Status returns the one that counts for a required check, or the zero Status.
func (s *Server) Status(commit, context string) Status {
	for _, status := range slices.Backward(s.Statuses(commit)) {
		if strings.EqualFold(status.Context, context) {
			return status
		}
	}
	return Status{}
}

// SetStatus posts a status as anyone with write access can.
func (s *Server) SetStatus(commit string, status Status) {
	defer s.lock()()
	s.statuses[commit] = append(s.statuses[commit], status)
}

func (st Status) wire() object {
	return object{"context": st.Context, "state": st.State, "description": st.Description, "target_url": st.URL, "creator": user(st.Creator)}
}

func (s *Server) isCommit(id string) bool {
	return len(id) == 40 && s.git(id+"\n", "cat-file", "--batch-check=%(objecttype)") == "commit"
}

func (s *Server) createStatus(c call) (int, any) {
	status, commit := Status{Creator: cmp.Or(s.App, Bot)}, c.PathValue("sha")
	s.decode(c, &status)
	sameContext := filter(s.statuses[commit], func(other Status) bool { return strings.EqualFold(other.Context, status.Context) })
	switch {
	case !s.isCommit(commit):
		return invalid("No commit found for SHA: %s", commit)
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, status.State):
		return invalid("state is not included in the list")
	case utf8.RuneCountInString(status.Description) > 140:
		return invalid("description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(status.Description, func(r rune) bool { return utf8.RuneLen(r) == 4 }):
		return invalid("description doesn't accept 4-byte Unicode")
	case len(sameContext) >= 1000:
		return invalid("This SHA and context has reached the maximum number of statuses.")
	}
	s.statuses[commit] = append(s.statuses[commit], status)
	return http.StatusCreated, status.wire()
}

func (s *Server) listStatuses(c call) (int, any) {
	statuses := slices.Clone(s.statuses[c.PathValue("sha")])
	slices.Reverse(statuses)
	return http.StatusOK, page(c, statuses)
}

// Check is a check run.
type Check struct {
	Name       string `json:"name"`
	Commit     string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	URL        string `json:"details_url"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	Output     struct {
		Title, Summary string
		Annotations    []Annotation
	}
}

// Annotation is part of a check run.
type Annotation struct {
	Path, Title, Message string
	Line                 int    `json:"start_line"`
	EndLine              int    `json:"end_line"`
	Level                string `json:"annotation_level"`
}

// Checks returns a commit's check runs, oldest first.
func (s *Server) Checks(commit string) []Check {
	defer s.lock()()
	return filter(s.checks, func(check Check) bool { return check.Commit == commit })
}

func (check Check) wire() object {
	return object{"name": check.Name, "external_id": check.ExternalID, "conclusion": check.Conclusion, "output": object{"summary": check.Output.Summary}}
}

func (a Annotation) isInvalid() bool {
	return a.Path == "" || a.Line < 1 || a.EndLine < a.Line || a.Message == "" || len(a.Message) > 64<<10 ||
		utf8.RuneCountInString(a.Title) > 255 || !slices.Contains([]string{"notice", "warning", "failure"}, a.Level)
}

func (s *Server) createCheck(c call) (int, any) {
	var check Check
	s.decode(c, &check)
	conclusions := []string{"action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"}
	switch output := check.Output; {
	case check.Name == "" || !s.isCommit(check.Commit):
		return invalid("name or head_sha is invalid")
	case check.Status == "completed" && !slices.Contains(conclusions, check.Conclusion):
		return invalid("conclusion is invalid")
	case output.Title == "" || output.Summary == "" || len(output.Summary) > 65535:
		return invalid("output needs a title, and a summary of at most 65535 characters")
	case len(output.Annotations) > 50 || slices.ContainsFunc(output.Annotations, Annotation.isInvalid):
		return invalid("annotations are invalid")
	}
	s.checks = append(s.checks, check)
	return http.StatusCreated, check.wire()
}

func (s *Server) listChecks(c call) (int, any) {
	checks := filter(s.checks, func(check Check) bool {
		return strings.HasPrefix(check.Commit, c.PathValue("sha")) && check.Name == c.URL.Query().Get("check_name")
	})
	if c.URL.Query().Get("filter") != "all" {
		checks = checks[max(len(checks)-1, 0):]
	}
	return http.StatusOK, object{"total_count": len(checks), "check_runs": page(c, checks)}
}
