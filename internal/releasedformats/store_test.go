package releasedformats

import (
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/mcpclient"
)

// restoreStore returns an installation with a copy of the fixture's store, and the stored results, newest first.
// Schema 3 identifies a repository by the path of its git directory, so the copy gets the new repository's path.
func restoreStore(t *testing.T) (installation, []gate.Result) {
	t.Helper()
	i := newInstallation(t)
	path := filepath.Join(i.Home, "store.db")
	requireNoError(t, os.WriteFile(path, []byte(readFixture(t, "store.db.gz")), 0o600))
	db, err := sql.Open("sqlite", path)
	requireNoError(t, err)
	defer db.Close()
	for _, table := range []string{"entries", "results"} {
		_, err := db.Exec("UPDATE "+table+" SET repository = $1", []byte(i.repo.Path(".git")))
		requireNoError(t, err)
	}
	return i, decodeJSON[[]gate.Result](t, readFixture(t, "results.json.gz"))
}

func (i installation) assertNoCalls(t *testing.T) {
	t.Helper()
	if callCount := len(i.ann.Take()) + len(i.bob.Take()); callCount != 0 {
		t.Errorf("expected no reviewer call, got %d", callCount)
	}
}

func TestStoreV3_LogListsEveryReview(t *testing.T) {
	i, results := restoreStore(t)
	type line struct {
		ID, Identity string
		Decision     gate.Decision
		Findings     int
	}
	var expected []line
	for _, result := range results {
		expected = append(expected, line{result.ID, result.Identity, result.Decision, len(gate.Unmerge(result.Findings))})
	}
	if actual := decodeJSON[[]line](t, i.runCommand(t, "log", "--format", "json")); !slices.Equal(actual, expected) {
		t.Errorf("expected %+v, got %+v", expected, actual)
	}
	if calls := i.runCommand(t, "log", "--calls"); !strings.Contains(calls, "review_run") {
		t.Errorf("expected review_run in the call log, got:\n%s", calls)
	}
}

// flattenAlso lists the findings that e1af0f1 nested under "also" after their parent.
func flattenAlso(findings []any) (flat []any) {
	for _, element := range findings {
		finding := element.(map[string]any)
		nested, _ := finding["also"].([]any)
		delete(finding, "also")
		finding["reviewers"] = finding["reviewers"].([]any)[:1]
		flat = append(append(flat, finding), nested...)
	}
	return flat
}

func TestStoreV3_ShowPrintsEveryField(t *testing.T) {
	i, results := restoreStore(t)
	for index, expected := range decodeJSON[[]map[string]any](t, readFixture(t, "results.json.gz")) {
		id := results[index].ID
		expected["findings"] = flattenAlso(expected["findings"].([]any))
		assertJSONSubset(t, id, expected, decodeJSON[any](t, i.runCommand(t, "show", id, "--format", "json")))
		text := i.runCommand(t, "show", id)
		for _, finding := range gate.Unmerge(results[index].Findings) {
			if !strings.Contains(text, finding.ID) || !strings.Contains(text, finding.Issue) {
				t.Errorf("expected finding %s in:\n%s", finding.ID, text)
			}
		}
	}
}

func TestStoreV3_ShowPrintsEveryPrompt(t *testing.T) {
	i, results := restoreStore(t)
	var actual strings.Builder
	for _, result := range results {
		actual.WriteString(i.runCommand(t, "show", result.ID, "--prompts"))
	}
	if expected := readFixture(t, "prompts.txt.gz"); actual.String() != expected {
		t.Errorf("expected the %d bytes of prompts.txt.gz, got %d:\n%.2000s", len(expected), actual.Len(), &actual)
	}
}

func TestStoreV3_JobResultIsReadable(t *testing.T) {
	i, results := restoreStore(t)
	client := mcpclient.Start(t, i.Command(i.repo.Dir, "mcp"), io.Discard)
	defer client.Close()
	reply, err := client.Call(t.Context(), "llm_job_result", fmt.Sprintf(`{"jobId": %q}`, results[len(results)-1].ID))
	requireNoError(t, err)
	assertJSONSubset(t, "reply", decodeJSON[any](t, readFixture(t, "job_result.json")), decodeJSON[any](t, reply))
}

func TestStoreV3_MCPListsNestedFindings(t *testing.T) {
	i, results := restoreStore(t)
	client := mcpclient.Start(t, i.Command(i.repo.Dir, "mcp"), io.Discard)
	defer client.Close()
	reply, err := client.Call(t.Context(), "synthesize_validation", fmt.Sprintf(`{"validationId": %q}`, results[1].ID))
	requireNoError(t, err)
	if findings := decodeJSON[struct{ Review gate.Result }](t, reply).Review.Findings; len(findings) != 2 {
		t.Errorf("expected 2 findings, got %+v", findings)
	}
}

func TestStoreV3_WorkspaceIsReadable(t *testing.T) {
	i, _ := restoreStore(t)
	db, err := store.Open(t.Context(), config.Persistence{Backend: config.SQLite, RetentionDays: 30}, i.Home)
	requireNoError(t, err)
	defer db.Close()
	actual, err := db.Workspaces(t.Context())
	requireNoError(t, err)
	if expected := []store.Workspace{{Alias: "widgets", Path: "/srv/widgets", Default: true}}; !slices.Equal(actual, expected) {
		t.Errorf("expected %+v, got %+v", expected, actual)
	}
}

func TestStoreV3_ApprovalIsReused(t *testing.T) {
	i, _ := restoreStore(t)
	i.repo.Checkout("approved")
	i.Review(i.repo.Dir, gate.DecisionApproved)
	i.assertNoCalls(t)
}

func TestStoreV3_RejectionIsReusedWithItsRebuttal(t *testing.T) {
	i, _ := restoreStore(t)
	i.repo.Checkout("rebutted")
	findings := i.Review(i.repo.Dir, gate.DecisionChangesRequired).Findings
	i.assertNoCalls(t)
	if len(findings) != 2 {
		t.Fatalf("expected 2 findings, got %+v", findings)
	}
	for _, finding := range findings {
		if len(finding.Rebuttals) != 1 || finding.Rebuttals[0].Text != rebuttalText || finding.Reason == "" {
			t.Errorf("expected the rebuttal and the reviewer's reason, got %+v", finding)
		}
	}
}

func TestStoreV3_OpenFindingReachesItsReviewerAfterACommit(t *testing.T) {
	i, results := restoreStore(t)
	id := results[0].Findings[0].ID
	i.repo.Checkout("rejected")
	i.repo.Write("other.txt", "text\n")
	i.repo.Commit("Add other.txt")
	i.ann.Follow(e2e.Reject())
	if findings := i.Review(i.repo.Dir, gate.DecisionChangesRequired).Findings; len(findings) != 1 || findings[0].ID != id {
		t.Errorf("expected finding %s, got %+v", id, findings)
	}
	if calls := i.ann.Take(); len(calls) != 1 || !slices.Equal(calls[0].Open(), []string{id}) {
		t.Errorf("expected 1 call to ann with finding %s, got %d calls", id, len(calls))
	}
}
