package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Comment is a comment in a conversation or, with a Path, on a diff.
type Comment struct {
	Body      string `json:"body"`
	Path      string `json:"path"`
	Line      int    `json:"line"`
	Side      string `json:"side"`
	StartLine int    `json:"start_line"`
	StartSide string `json:"start_side"`

	ID        int64  `json:"-"`
	Author    string `json:"-"`
	ReplyTo   int64  `json:"-"`
	Review    int64  `json:"-"` // the id of the review that it came in
	Resolved  bool   `json:"-"` // of the first comment of a thread
	pull      *Pull
	updatedID int64 // see moment
}

// Comments returns the conversation, oldest first.
func (p *Pull) Comments() []Comment { return p.copies(false) }

// Inline returns the comments on the diff, oldest first.
func (p *Pull) Inline() []Comment { return p.copies(true) }

func (p *Pull) copies(inline bool) []Comment {
	defer p.server.lock()()
	var copies []Comment
	for _, c := range p.comments(inline) {
		copies = append(copies, *c)
	}
	return copies
}

func (p *Pull) comments(inline bool) []*Comment {
	return filter(p.server.comments, func(c *Comment) bool { return c.pull == p && (c.Path != "") == inline })
}

func (p *Pull) add(c Comment) *Comment {
	c.ID, c.pull = p.server.nextID(), p
	c.updatedID, p.updatedID = c.ID, c.ID
	p.server.comments = append(p.server.comments, &c)
	return &c
}

// Say adds to the conversation and returns the event that follows.
func (p *Pull) Say(author, body string) Event {
	defer p.server.lock()()
	issue := object{"number": p.Number, "pull_request": object{"url": fmt.Sprint(p.server.URL, repoRoot, "/pulls/", p.Number)}}
	return newEvent("issue_comment", "created", author, object{"issue": issue, "comment": p.add(Comment{Author: author, Body: body}).wire()})
}

// Reply answers a comment on the diff and returns the event that follows.
func (p *Pull) Reply(to Comment, author, body string) Event {
	defer p.server.lock()()
	reply := p.add(Comment{Author: author, Body: body, Path: to.Path, ReplyTo: to.ID})
	return newEvent("pull_request_review_comment", "created", author, object{"pull_request": p.wire(), "comment": reply.wire()})
}

// EditComment changes anyone's comment, as anyone with write access can.
func (s *Server) EditComment(id int64, body string) {
	defer s.lock()()
	s.comment(strconv.FormatInt(id, 10)).Body = body
}

// DeleteComment removes anyone's comment, as anyone with write access can.
func (s *Server) DeleteComment(id int64) {
	defer s.lock()()
	s.comments = slices.DeleteFunc(s.comments, func(c *Comment) bool { return c.ID == id })
}

func (s *Server) comment(id string) *Comment {
	for _, c := range s.comments {
		if strconv.FormatInt(c.ID, 10) == id {
			return c
		}
	}
	return nil
}

func (c *Comment) wire() object {
	wire := object{"id": c.ID, "node_id": fmt.Sprint("COMMENT_", c.ID), "user": user(c.Author), "body": c.Body, "created_at": moment(c.ID)}
	if c.Path == "" {
		wire["issue_url"] = fmt.Sprint(c.pull.server.URL, repoRoot, "/issues/", c.pull.Number)
	}
	if c.ReplyTo != 0 {
		wire["in_reply_to_id"] = c.ReplyTo
	}
	return wire
}

func isValidBody(body string) bool {
	return strings.TrimSpace(body) != "" && utf8.RuneCountInString(body) <= 65536
}

func invalidBody() (int, any) {
	return invalid("Body is blank or too long (maximum is 65536 characters)")
}

func (s *Server) createComment(c call, p *Pull) (int, any) {
	var sent struct{ Body string }
	if s.decode(c, &sent); !isValidBody(sent.Body) {
		return invalidBody()
	}
	return http.StatusCreated, p.add(Comment{Author: Bot, Body: sent.Body}).wire()
}

// readComments serves /issues/N/comments and /issues/comments/ID, which one pattern matches.
func (s *Server) readComments(c call) (int, any) {
	switch {
	case c.PathValue("id") == "comments":
		return s.onPull(func(c call, p *Pull) (int, any) { return http.StatusOK, page(c, p.comments(false)) })(c)
	case c.PathValue("n") != "comments":
		s.t.Errorf("fake GitHub: surprise request GET %s", c.URL)
	case s.comment(c.PathValue("id")) != nil:
		return http.StatusOK, s.comment(c.PathValue("id")).wire()
	}
	return notFound()
}

func (s *Server) editComment(c call) (int, any) {
	var sent struct{ Body string }
	if s.decode(c, &sent); !isValidBody(sent.Body) {
		return invalidBody()
	}
	comment := s.comment(c.PathValue("id"))
	if comment == nil || comment.Path != "" {
		return notFound()
	}
	comment.Body, comment.updatedID = sent.Body, s.nextID()
	return http.StatusOK, comment.wire()
}

func (s *Server) deleteComment(c call) (int, any) {
	comment := s.comment(c.PathValue("id"))
	if comment == nil || comment.Path != "" {
		return notFound()
	}
	s.comments = slices.DeleteFunc(s.comments, func(other *Comment) bool { return other == comment })
	return http.StatusNoContent, nil
}

func (s *Server) listInline(c call, p *Pull) (int, any) {
	return http.StatusOK, page(c, p.comments(true))
}
