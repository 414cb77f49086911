package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
)

// Pull is a pull request. Its head is the tip of Branch.
type Pull struct {
	Branch              string
	Base                string // main by default
	Author              string // Writer by default
	Title, Body         string
	Draft, Fork, Closed bool
	Number              int // set by Open

	server               *Server
	createdID, updatedID int64    // see moment
	replacedHeads        []string // by force-pushes, oldest first
}

// Open opens a pull request from a branch that exists.
func (s *Server) Open(p Pull) *Pull {
	defer s.lock()()
	p.server, p.Number = s, len(s.pulls)+1
	p.Base, p.Author = cmp.Or(p.Base, "main"), cmp.Or(p.Author, Writer)
	p.createdID = s.nextID()
	p.updatedID = p.createdID
	s.pulls = append(s.pulls, &p)
	return &p
}

// Head is the pull request's newest commit.
func (p *Pull) Head() string { return p.server.Tip(p.Branch) }

// Event returns a pull_request event for the pull request as it is now.
func (p *Pull) Event(action string) Event {
	defer p.server.lock()()
	return newEvent("pull_request", action, p.Author, object{"number": p.Number, "pull_request": p.wire()})
}

// Push adds a commit and returns the event that follows.
func (p *Pull) Push(files Files) Event {
	before := p.Head()
	after := p.server.Commit(p.Branch, files)
	event := p.Event("synchronize")
	event.payload["before"], event.payload["after"] = before, after
	return event
}

// ForcePush replaces the branch with one commit on top of main, and returns the event that follows.
func (p *Pull) ForcePush(files Files) Event {
	before := p.Head()
	p.server.Git("update-ref", "-d", "refs/heads/"+p.Branch)
	p.server.mu.Lock()
	p.replacedHeads = append(p.replacedHeads, before)
	p.server.mu.Unlock()
	event := p.Push(files)
	event.payload["before"] = before
	return event
}

// Retarget changes the base and returns the event that follows.
func (p *Pull) Retarget(base string) Event {
	p.server.mu.Lock()
	old := p.Base
	p.Base = base
	p.server.mu.Unlock()
	event := p.Event("edited")
	event.payload["changes"] = object{"base": object{"ref": object{"from": old}, "sha": object{"from": p.server.Tip(old)}}}
	return event
}

// Enqueue puts the pull request in the merge queue, with extra changes that no
// honest queue would add. It returns the event and the queue's commit.
func (p *Pull) Enqueue(extra Files) (Event, string) {
	s := p.server
	parent := s.Tip(p.Base)
	branch := fmt.Sprintf("gh-readonly-queue/%s/pr-%d-%s", p.Base, p.Number, parent)
	tree := s.Git("merge-tree", "--write-tree", parent, p.Head())
	commit := s.Git("commit-tree", "-m", "Merge", "-p", parent, "-p", p.Head(), tree)
	s.Git("update-ref", "refs/heads/"+branch, commit)
	if len(extra) > 0 {
		commit = s.Commit(branch, extra)
	}
	group := object{"head_sha": commit, "head_ref": "refs/heads/" + branch, "base_sha": parent, "base_ref": "refs/heads/" + p.Base}
	return newEvent("merge_group", "checks_requested", Writer, object{"merge_group": group}), commit
}

// repository has a multi-select custom property, whose value is an array.
func repository() object {
	return object{"full_name": Repository, "default_branch": "main", "custom_properties": object{"teams": []string{"api", "web"}}}
}

func (p *Pull) wire() object {
	from, state := repository(), "open"
	if p.Fork {
		from["full_name"] = p.Author + "/widgets"
	}
	if p.Closed {
		state = "closed"
	}
	return object{
		"number": p.Number, "state": state, "draft": p.Draft, "title": p.Title, "body": p.Body, "user": user(p.Author), "created_at": moment(p.createdID),
		"head": object{"ref": p.Branch, "sha": p.Head(), "repo": from},
		"base": object{"ref": p.Base, "sha": p.server.Tip(p.Base), "repo": repository()},
	}
}

func (s *Server) onPull(handle func(call, *Pull) (int, any)) func(call) (int, any) {
	return func(c call) (int, any) {
		number, _ := strconv.Atoi(c.PathValue("n"))
		if number < 1 || number > len(s.pulls) {
			return notFound()
		}
		return handle(c, s.pulls[number-1])
	}
}

func (s *Server) getPull(_ call, p *Pull) (int, any) { return http.StatusOK, p.wire() }

func getPermission(c call) (int, any) {
	login := c.PathValue("login")
	permission, known := map[string]string{Admin: "admin", Writer: "write", Outsider: "read"}[login]
	if !known {
		return notFound()
	}
	return http.StatusOK, object{"permission": permission, "role_name": permission, "user": user(login)}
}
