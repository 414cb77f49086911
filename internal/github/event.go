package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Event is what started a workflow. At most one of Pull, Comment and Queue is set.
type Event struct {
	Action string
	Number int // of the pull request; 0 for a comment on an issue

	Pull       *Pull  // as it was when the event fired
	Before     string // the head that a push replaced
	Retargeted bool

	Comment *Comment
	Queue   *QueueEntry
}

// QueueEntry is a commit that a merge queue has built from one pull request.
type QueueEntry struct {
	Head, Parent        string // commits
	Base, DefaultBranch string
}

var (
	objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	queueRef = regexp.MustCompile(`gh-readonly-queue/.+/pr-(\d{1,9})-[0-9a-f]+$`)
)

// ParseEvent reads the payload of an event that the gate can answer.
func ParseEvent(name string, payload []byte) (Event, error) {
	switch name {
	case "pull_request", "pull_request_target":
		return decode(payload, pullEvent)
	case "issue_comment":
		return decode(payload, issueCommentEvent)
	case "pull_request_review_comment":
		return decode(payload, reviewCommentEvent)
	case "merge_group":
		return decode(payload, queueEvent)
	default:
		return Event{}, fmt.Errorf("the event %q has no pull request to review\n"+
			"hint: run the gate on pull_request, pull_request_target, merge_group, issue_comment or pull_request_review_comment", name)
	}
}

func decode[Payload any](data []byte, read func(*Payload) (Event, error)) (Event, error) {
	var payload Payload
	if err := json.Unmarshal(data, &payload); err != nil {
		return Event{}, fmt.Errorf("the event's payload is unreadable: %w\nhint: GITHUB_EVENT_PATH must name the file that the runner wrote", err)
	}
	return read(&payload)
}

var errIncomplete = errors.New("the event's payload is incomplete\nhint: GITHUB_EVENT_NAME and GITHUB_EVENT_PATH must describe the same event")

type pullEventJSON struct {
	Action     string         `json:"action"`
	Before     string         `json:"before"`
	Pull       pullJSON       `json:"pull_request"`
	Repository repositoryJSON `json:"repository"`
	Changes    struct {
		Base *ignoredJSON `json:"base"`
	} `json:"changes"`
}

func pullEvent(e *pullEventJSON) (Event, error) {
	e.Pull.Base.Repo = cmp.Or(e.Pull.Base.Repo, e.Repository)
	pull, err := pullFrom(e.Pull)
	if err != nil {
		return Event{}, errIncomplete
	}
	event := Event{Action: e.Action, Number: pull.Number, Pull: &pull, Retargeted: e.Changes.Base != nil}
	if objectID.MatchString(e.Before) {
		event.Before = e.Before
	}
	return event, nil
}

type issueCommentEventJSON struct {
	Action  string       `json:"action"`
	Comment *commentJSON `json:"comment"`
	Issue   *struct {
		Number int          `json:"number"`
		Pull   *ignoredJSON `json:"pull_request"`
	} `json:"issue"`
}

func issueCommentEvent(e *issueCommentEventJSON) (Event, error) {
	if e.Issue == nil || e.Comment == nil {
		return Event{}, errIncomplete
	}
	event := Event{Action: e.Action, Comment: new(e.Comment.toComment())}
	if e.Issue.Pull != nil {
		event.Number = e.Issue.Number
	}
	return event, nil
}

type reviewCommentEventJSON struct {
	Action  string       `json:"action"`
	Comment *commentJSON `json:"comment"`
	Pull    *struct {
		Number int `json:"number"`
	} `json:"pull_request"`
}

func reviewCommentEvent(e *reviewCommentEventJSON) (Event, error) {
	if e.Pull == nil || e.Comment == nil {
		return Event{}, errIncomplete
	}
	return Event{Action: e.Action, Number: e.Pull.Number, Comment: new(e.Comment.toComment())}, nil
}

type queueEventJSON struct {
	Action     string         `json:"action"`
	Repository repositoryJSON `json:"repository"`
	Group      struct {
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
}

func queueEvent(e *queueEventJSON) (Event, error) {
	entry := QueueEntry{
		Head:          e.Group.HeadSHA,
		Parent:        e.Group.BaseSHA,
		Base:          strings.TrimPrefix(e.Group.BaseRef, "refs/heads/"),
		DefaultBranch: e.Repository.DefaultBranch,
	}
	match := queueRef.FindStringSubmatch(e.Group.HeadRef)
	if match == nil || !objectID.MatchString(entry.Head) || !objectID.MatchString(entry.Parent) || entry.Base == "" || entry.DefaultBranch == "" {
		return Event{}, errIncomplete
	}
	number, err := strconv.Atoi(match[1])
	return Event{Action: e.Action, Number: number, Queue: &entry}, err
}
