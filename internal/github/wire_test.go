package github_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

// Every object below has an unused field of a type that go-github cannot decode.
var (
	commitID       = strings.Repeat("a", 40)
	repositoryJSON = `{"full_name": "o/r", "default_branch": "main", "custom_properties": {"teams": ["a", "b"], "tier": null}, "organization": "o"}`
	pullJSON       = fmt.Sprintf(`{"number": 7, "body": null, "head": {"sha": %q, "repo": %s}, "base": {"ref": "main", "repo": %[2]s}}`, commitID, repositoryJSON)
	// resourceJSON is valid as a comment, a status, a permission, a review and a check run.
	resourceJSON = `{"id": 1, "context": "gate", "permission": "admin", "user": {"login": "ann", "id": "1"}, "creator": {"login": "ann", "id": "1"}, "app": {"id": "1"}}`
)

func TestParseEvent_IgnoresUnusedFields(t *testing.T) {
	for name, fields := range map[string]string{
		"pull_request":                `"pull_request": ` + pullJSON,
		"pull_request_target":         `"pull_request": ` + pullJSON,
		"pull_request_review_comment": `"pull_request": ` + pullJSON + `, "comment": ` + resourceJSON,
		"issue_comment":               `"issue": {"number": 7, "pull_request": {"url": "x"}}, "comment": ` + resourceJSON,
		"merge_group":                 fmt.Sprintf(`"merge_group": {"head_sha": %q, "base_sha": %[1]q, "base_ref": "refs/heads/main", "head_ref": "gh-readonly-queue/main/pr-7-ab"}`, commitID),
	} {
		if event, err := github.ParseEvent(name, []byte(`{"repository": `+repositoryJSON+`, `+fields+`}`)); err != nil || event.Number != 7 {
			t.Errorf("%s: expected pull request 7, got %+v, %v", name, event, err)
		}
	}
}

func TestClient_IgnoresUnusedFields(t *testing.T) {
	checkPostCount := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := resourceJSON
		switch path := r.URL.Path; {
		case strings.HasSuffix(path, "/pulls/7"):
			body = pullJSON
		case strings.HasSuffix(path, commitID+"/check-runs"):
			body = `{"check_runs": [` + resourceJSON + `]}`
		case strings.HasSuffix(path, "/check-runs"):
			if checkPostCount++; checkPostCount == 1 {
				w.WriteHeader(http.StatusBadGateway) // makes the client list the check runs
			}
		case r.URL.Query().Has("per_page"):
			body = "[" + resourceJSON + "]"
		}
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	ctx := t.Context()
	client := must(github.New(github.Config{APIURL: server.URL, Repository: "o/r", Clock: &fakegithub.Clock{}, Waiting: func(time.Duration, error) {}}))

	pull, pullErr := client.Pull(ctx, 7)
	permission, permissionErr := client.Permission(ctx, "ann")
	comments, commentsErr := client.Comments(ctx, 7)
	inline, inlineErr := client.InlineComments(ctx, 7)
	comment, commentErr := client.Comment(ctx, 1)
	posted, postErr := client.PostComment(ctx, 7, "text")
	statuses, statusesErr := client.Statuses(ctx, commitID, "gate")
	login, statusErr := client.PostStatus(ctx, commitID, github.Status{})
	if err := errors.Join(pullErr, permissionErr, commentsErr, inlineErr, commentErr, postErr, statusesErr, statusErr, client.EditComment(ctx, 1, "text"),
		client.PostCheck(ctx, commitID, github.Check{}), client.PostReview(ctx, 7, commitID, "text", remark("text", 1, 1))); err != nil {
		t.Fatal(err)
	}
	if pull.Head != commitID || !permission.IsAdmin() {
		t.Errorf("expected head %s and the admin permission, got %+v and %q", commitID, pull, permission)
	}
	for index, actual := range []string{comments[0].Author, inline[0].Author, comment.Author, posted.Author, statuses[0].Creator, login} {
		if actual != "ann" {
			t.Errorf("login %d: expected ann, got %q", index, actual)
		}
	}
}
