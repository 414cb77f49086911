package fakegithub

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// requireQuery fails the test unless the request has each of the "key=value" parameters, the only ones that the fake implements.
func (s *Server) requireQuery(c call, parameters ...string) {
	for _, parameter := range parameters {
		if key, value, _ := strings.Cut(parameter, "="); c.URL.Query().Get(key) != value {
			s.t.Errorf("fake GitHub: GET %s lacks the parameter %s", c.URL, parameter)
		}
	}
}

func (s *Server) listPulls(c call) (int, any) {
	s.requireQuery(c, "state=all", "sort=updated", "direction=desc")
	pulls := slices.SortedFunc(slices.Values(s.pulls), func(a, b *Pull) int { return cmp.Compare(b.updatedID, a.updatedID) })
	return http.StatusOK, page(c, pulls)
}

func (s *Server) listRepositoryComments(c call) (int, any) {
	s.requireQuery(c, "sort=updated", "direction=desc")
	since, err := time.Parse(time.RFC3339, c.URL.Query().Get("since"))
	if err != nil {
		return invalid("since is not an ISO 8601 timestamp")
	}
	comments := filter(s.comments, func(comment *Comment) bool { return comment.Path == "" && !moment(comment.updatedID).Before(since) })
	slices.SortFunc(comments, func(a, b *Comment) int { return cmp.Compare(b.updatedID, a.updatedID) })
	return http.StatusOK, page(c, comments)
}

const forcePushesField = "timelineItems(last: 10, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT])"

func (s *Server) listForcePushes(_ call, p *Pull) (int, any) {
	events := []object{}
	for _, head := range p.replacedHeads[max(len(p.replacedHeads)-10, 0):] {
		var commits []object
		for commit := range strings.FieldsSeq(s.Git("rev-list", "--max-count=5", head)) {
			commits = append(commits, object{"oid": commit})
		}
		events = append(events, object{"beforeCommit": object{"history": object{"nodes": commits}}})
	}
	return http.StatusOK, object{"data": object{"repository": object{"pullRequest": object{"timelineItems": object{"nodes": events}}}}}
}
