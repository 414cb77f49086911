package fakegithub

import (
	"net/http"
	"strconv"
	"strings"
)

func (s *Server) createReview(c call, p *Pull) (int, any) {
	var review struct {
		Commit      string `json:"commit_id"`
		Event, Body string
		Comments    []Comment
	}
	s.decode(c, &review)
	if review.Commit == "" || review.Event != "COMMENT" {
		s.t.Errorf("fake GitHub: a review must name its commit and only comment, but has commit %q and event %q", review.Commit, review.Event)
	}
	if !s.isCommit(review.Commit) || !isValidBody(review.Body) {
		return invalidBody()
	}
	hunks := s.hunkNumbers(p.Base, review.Commit)
	for _, comment := range review.Comments {
		last := hunks[place{comment.Path, comment.Side, comment.Line}]
		isRange := comment.StartLine != 0
		badRange := comment.StartLine >= comment.Line || hunks[place{comment.Path, comment.StartSide, comment.StartLine}] != last
		if last == 0 || (isRange && badRange) || !isValidBody(comment.Body) {
			return refuse(http.StatusUnprocessableEntity, "Unprocessable Entity") // GitHub doesn't say which one
		}
	}
	id := s.nextID()
	for _, comment := range review.Comments {
		comment.Author, comment.Review = Bot, id
		p.add(comment)
	}
	return http.StatusOK, object{"id": id, "state": "COMMENTED"}
}

type place struct {
	path, side string
	line       int
}

// hunkNumbers gives each line of a pull request's diff the number of its hunk, from 1.
func (s *Server) hunkNumbers(base, commit string) map[place]int {
	hunks := map[place]int{}
	var path string
	var hunk, left, right int
	inHeader := false
	for line := range strings.Lines(s.Git("-c", "core.quotePath=false", "diff", "-U3", "-M", "refs/heads/"+base+"..."+commit)) {
		switch {
		case strings.HasPrefix(line, "diff --git"):
			inHeader = true
		case strings.HasPrefix(line, "@@"):
			words := strings.Fields(line)
			inHeader, hunk, left, right = false, hunk+1, firstLine(words[1]), firstLine(words[2])
		case inHeader && (strings.HasPrefix(line, "--- a/") || strings.HasPrefix(line, "+++ b/")):
			path = strings.TrimRight(line[len("--- a/"):], "\t\n")
		case !inHeader:
			if line[0] == '-' || line[0] == ' ' {
				hunks[place{path, "LEFT", left}] = hunk
				left++
			}
			if line[0] == '+' || line[0] == ' ' {
				hunks[place{path, "RIGHT", right}] = hunk
				right++
			}
		}
	}
	return hunks
}

// firstLine reads 12 from "+12,7".
func firstLine(span string) int {
	start, _, _ := strings.Cut(span[1:], ",")
	line, _ := strconv.Atoi(start)
	return line
}
