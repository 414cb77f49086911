package fakegithub

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

var (
	editField    = regexp.MustCompile(`^(\w+): updatePullRequestReviewComment\(input: \{pullRequestReviewCommentId: \$(\w+), body: \$(\w+)\}\)`)
	resolveField = regexp.MustCompile(`^(\w+): resolveReviewThread\(input: \{threadId: \$(\w+)\}\)`)
)

// graphQL knows the operations on review threads and force-pushes, with one field of a mutation to a line.
func (s *Server) graphQL(c call) (int, any) {
	var sent struct {
		Query     string
		Variables object
	}
	s.decode(c, &sent)
	variable := func(name string) string { return fmt.Sprint(sent.Variables[name]) }
	if strings.Contains(sent.Query, "reviewThreads(first: 100, after: $after)") {
		c.SetPathValue("n", variable("number"))
		after, _ := strconv.Atoi(variable("after"))
		return s.onPull(func(_ call, p *Pull) (int, any) { return http.StatusOK, p.threads(after) })(c)
	}
	if strings.Contains(sent.Query, forcePushesField) {
		c.SetPathValue("n", variable("number"))
		return s.onPull(s.listForcePushes)(c)
	}
	lines := strings.Split(sent.Query, "\n")
	if !strings.HasPrefix(sent.Query, "mutation(") || len(lines) < 3 {
		s.t.Errorf("fake GitHub: surprise GraphQL operation %s", sent.Query)
		return notFound()
	}
	var problems []object
	for _, field := range lines[1 : len(lines)-1] {
		if kind := s.mutate(field, variable); kind != "" {
			problems = append(problems, object{"type": kind, "message": notAccessible})
		}
	}
	return http.StatusOK, object{"data": object{}, "errors": problems}
}

// mutate returns the type of its error, or "".
func (s *Server) mutate(field string, variable func(string) string) string {
	edit, resolve := editField.FindStringSubmatch(field), resolveField.FindStringSubmatch(field)
	var comment *Comment
	switch {
	case s.permissions["pull-requests"] != "write", resolve != nil && s.permissions["contents"] != "write":
		return "FORBIDDEN"
	case edit != nil && !isValidBody(variable(edit[3])):
		return "UNPROCESSABLE"
	case edit != nil:
		if comment = s.comment(strings.TrimPrefix(variable(edit[2]), "COMMENT_")); comment != nil {
			comment.Body = variable(edit[3])
		}
	case resolve != nil:
		if comment = s.comment(strings.TrimPrefix(variable(resolve[2]), "THREAD_")); comment != nil {
			comment.Resolved = true
		}
	default:
		s.t.Errorf("fake GitHub: surprise mutation %s", field)
	}
	if comment == nil {
		return "NOT_FOUND"
	}
	return ""
}

func (p *Pull) threads(after int) object {
	roots := filter(p.comments(true), func(c *Comment) bool { return c.ReplyTo == 0 })
	end := min(after+100, len(roots))
	var nodes []object
	for _, c := range roots[after:end] {
		first := object{"nodes": []object{{"id": c.wire()["node_id"]}}}
		nodes = append(nodes, object{"id": fmt.Sprint("THREAD_", c.ID), "isResolved": c.Resolved, "comments": first})
	}
	threads := object{"nodes": nodes, "pageInfo": object{"hasNextPage": end < len(roots), "endCursor": strconv.Itoa(end)}}
	return object{"data": object{"repository": object{"pullRequest": object{"reviewThreads": threads}}}}
}
