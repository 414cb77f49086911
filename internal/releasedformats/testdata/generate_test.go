package releasedformats

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/mcpclient"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

// writeFixture compresses content if name ends in .gz.
func writeFixture(t *testing.T, name, content string) {
	data := []byte(content)
	if strings.HasSuffix(name, ".gz") {
		var buffer bytes.Buffer
		writer := gzip.NewWriter(&buffer)
		_, err := writer.Write(data)
		requireNoError(t, err)
		requireNoError(t, writer.Close())
		data = buffer.Bytes()
	}
	requireNoError(t, os.MkdirAll(fixtureDir, 0o755))
	requireNoError(t, os.WriteFile(filepath.Join(fixtureDir, name), data, 0o644))
}

func TestGenerate_StoreAndReceipt(t *testing.T) {
	i := newInstallation(t)
	i.Env = append(i.Env, "GTWY_GATE_SIGNING_KEY="+receipt.EncodeKey(signingKey))

	i.repo.Checkout("approved")
	client := mcpclient.Start(t, i.Command(i.repo.Dir, "mcp"), io.Discard)
	reply, err := client.Call(t.Context(), "review_run", fmt.Sprintf(`{"workingDir": %q}`, i.repo.Dir))
	requireNoError(t, err)
	var review struct{ ValidationID string }
	requireNoError(t, json.Unmarshal([]byte(reply), &review))
	reply, err = client.Call(t.Context(), "llm_job_result", fmt.Sprintf(`{"jobId": %q}`, review.ValidationID))
	requireNoError(t, err)
	writeFixture(t, "job_result.json", reply+"\n")
	client.Close()
	i.Review(i.repo.Dir, gate.DecisionApproved, "--receipt", filepath.Join(i.Temp, "receipt.json"))
	file, err := os.ReadFile(filepath.Join(i.Temp, "receipt.json"))
	requireNoError(t, err)
	writeFixture(t, "receipt.json", string(file))

	i.repo.Checkout("rebutted")
	i.ann.Follow(e2e.Steps(e2e.Reject(e2e.Finding("rebutted.go", 4, "Mean panics when count is zero.")), e2e.Reject()))
	i.bob.Follow(e2e.Steps(e2e.Reject(e2e.Finding("rebutted.go", 4, "Mean truncates when count exceeds sum.")), e2e.Reject()))
	i.runCommand(t, "rebut", i.Review(i.repo.Dir, gate.DecisionChangesRequired).Findings[0].ID, rebuttalText)
	i.Review(i.repo.Dir, gate.DecisionChangesRequired)

	i.repo.Checkout("rejected")
	i.ann.Follow(e2e.Reject(e2e.Finding("rejected.go", 4, "The divisor is unchecked.")))
	i.bob.Follow(e2e.Approve)
	i.Review(i.repo.Dir, gate.DecisionChangesRequired)

	var log []struct{ ID string }
	requireNoError(t, json.Unmarshal([]byte(i.runCommand(t, "log", "--format", "json")), &log))
	var results []string
	var prompts string
	for _, line := range log {
		results = append(results, i.runCommand(t, "show", line.ID, "--format", "json"))
		prompts += i.runCommand(t, "show", line.ID, "--prompts")
	}
	writeFixture(t, "results.json.gz", "["+strings.Join(results, ",")+"]")
	writeFixture(t, "prompts.txt.gz", prompts)

	db, err := store.Open(t.Context(), config.Persistence{Backend: config.SQLite, RetentionDays: 30}, i.Home)
	requireNoError(t, err)
	requireNoError(t, db.AddWorkspace(t.Context(), store.Workspace{Alias: "widgets", Path: "/srv/widgets", Default: true}))
	db.Close() // the last connection checkpoints the write-ahead log
	if _, err := os.Stat(filepath.Join(i.Home, "store.db-wal")); err == nil {
		t.Fatal("store.db-wal exists: another process has the store open")
	}
	file, err = os.ReadFile(filepath.Join(i.Home, "store.db"))
	requireNoError(t, err)
	writeFixture(t, "store.db.gz", string(file))
}

func TestGenerate_Ledger(t *testing.T) {
	repo := workflow.New(t)
	repo.Key, repo.Inputs["signing-key"] = signingKey, receipt.EncodeKey(signingKey)
	// Incompressible evidence makes the entries exceed ledger.MaxHead, so that they move to a page.
	var findings []gate.Finding
	for line := 1; line <= 8; line++ {
		finding := e2e.Finding("a.txt", line, fmt.Sprintf("Line %d is incorrect.", line))
		for index := range 450 {
			finding.Evidence += " " + gate.Digest(fmt.Sprint(line, index))[:8]
		}
		findings = append(findings, finding)
	}
	repo.Gate.Reviewer("ann", e2e.Steps(e2e.Reject(findings...), e2e.Approve))
	repo.Gate.Reviewer("bob", e2e.Steps(e2e.Reject(e2e.Finding("a.txt", 9, "The total is missing.")), e2e.Reject()))
	repo.Policy(policy)
	pull := repo.Open(fakegithub.Pull{}, fakegithub.Files{"a.txt": strings.Repeat("line\n", 9)})
	rejected := string(gate.DecisionChangesRequired)
	step := repo.Run(pull.Event("opened"), rejected)
	for _, finding := range step.Receipt().Findings {
		if finding.Reviewers[0] == "bob" {
			repo.Run(pull.Say(fakegithub.Writer, "/gtwy-gate rebut "+finding.ID+" "+rebuttalText), rejected)
		}
	}

	var head, page string
	for _, comment := range pull.Comments() {
		if _, text := ledger.Cut(comment.Body); text != "" {
			head = text
		} else if strings.Contains(comment.Body, "<!-- gtwy-gate page ") {
			page += comment.Body
		}
	}
	pages := ledger.Pages{}
	pages.Collect(page)
	decoded := ledger.New(fakegithub.Repository, pull.Number, signingKey)
	if reading := decoded.Merge(head, pages); reading.Incomplete || len(pages) != 1 {
		t.Fatalf("expected a complete ledger with 1 page, got %+v with %d", reading, len(pages))
	}
	entries, err := json.Marshal(decoded.History())
	requireNoError(t, err)
	writeFixture(t, "ledger_head.txt", head)
	writeFixture(t, "ledger_page.txt", page)
	writeFixture(t, "ledger_entries.json.gz", string(entries))
}
