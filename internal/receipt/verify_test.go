package receipt_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

// desk is a user with a signing key, a reviewer that approves, and a branch of two commits.
type desk struct {
	*e2e.Gate
	t        *testing.T
	repo     *gitrepo.Repo
	reviewer *e2e.Reviewer
	file     string
	public   string
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{Gate: e2e.New(t), t: t, repo: gitrepo.Feature(t, map[string]string{"a.txt": "one\n"}), file: filepath.Join(t.TempDir(), "receipt.json")}
	d.reviewer = d.Reviewer("alice", e2e.Approve)
	d.public = d.Run(d.repo.Dir, "key", "new").Stdout
	d.repo.Write("a.txt", "two\n")
	d.repo.Commit("first")
	d.repo.Write("logo.png", "\x89PNG\r\n\x1a\n"+strings.Repeat("\x00\x01\x02", 100))
	d.repo.Commit("second")
	return d
}

func (d *desk) issue(want gate.Decision, args ...string) gate.Result {
	d.t.Helper()
	return d.Review(d.repo.Dir, want, append([]string{"--reviewers", "alice", "--receipt", d.file}, args...)...)
}

func (d *desk) verify(exit int, says string, args ...string) {
	d.t.Helper()
	got := d.Run(d.repo.Dir, append([]string{"verify", d.file}, args...)...)
	output := got.Stdout + got.Stderr
	if got.Exit != exit || !strings.Contains(output, says) || strings.Contains(output, "verified") == (exit == 2) {
		d.t.Fatalf("verify %q: want exit %d and %q, got %+v", args, exit, says, got)
	}
}

func TestVerifyFollowsTheChangeAndNoOther(t *testing.T) {
	d := newDesk(t)
	reviewed := d.issue(gate.DecisionApproved).Change.Head
	d.verify(0, "logo.png")

	d.repo.Checkout("main")
	d.repo.Write("other.txt", "elsewhere\n")
	d.repo.Commit("move on")
	d.verify(2, "--head "+reviewed)
	d.repo.Checkout("feature")
	d.repo.Git("rebase", "main")
	d.verify(0, "alice approved", "--base", "main")

	d.repo.Write("a.txt", "three\n")
	d.repo.Commit("slip something in")
	d.verify(2, "another change")
	d.verify(0, "APPROVED_UNCONDITIONALLY", "--head", reviewed)

	d.repo.Checkout("main")
	d.repo.Git("merge", "--squash", "feature~1")
	d.repo.Commit("squash")
	d.verify(0, "APPROVED_UNCONDITIONALLY")
}

func TestVerifyOnAnotherMachine(t *testing.T) {
	d := newDesk(t)
	d.issue(gate.DecisionApproved)
	d.Gate, d.repo = e2e.New(t), d.repo.Clone()
	keyFile := filepath.Join(t.TempDir(), "team.pub")
	write(t, keyFile, "\uFEFF"+strings.ReplaceAll(d.public, "\n", "\r\n"))

	d.verify(2, "--key")
	d.verify(0, "Signed by  SHA256:", "--key", keyFile)
	d.verify(0, "APPROVED_UNCONDITIONALLY", "--key="+d.public)
	d.verify(2, "names the signer", "--key="+receipt.EncodePublicKey(public))
	d.verify(2, "neither PEM text nor a readable file", "--key", "missing.pub")

	write(t, d.file, string(bytes.Replace(read(t, d.file), []byte(`"payload": "e`), []byte(`"payload": "f`), 1)))
	d.verify(2, "altered", "--key", keyFile)
}

func TestVerifyUncommittedWorkWithTheReceiptBesideIt(t *testing.T) {
	d := newDesk(t)
	d.file = "receipt.json"
	d.repo.Write("new.txt", "draft\n")
	d.issue(gate.DecisionApproved)
	d.verify(0, "to the working tree")
	d.verify(2, "another change", "--head", "HEAD")

	d.repo.Write("new.txt", "edited\n")
	d.verify(2, "uncommitted work")
	d.repo.Write("new.txt", "draft\n")
	d.repo.Git("add", "new.txt")
	d.repo.Git("commit", "-m", "draft")
	d.verify(0, "APPROVED_UNCONDITIONALLY", "--head", "HEAD")
}

func TestVerifyWithABaseWantsTheWholeBranch(t *testing.T) {
	d := newDesk(t)
	base := d.issue(gate.DecisionApproved, "--scope", "commit").Change.Base
	d.verify(0, base[:12]+" to ")
	d.verify(2, "run --base main", "--base", "main")

	d.repo.Git("branch", "lenient", "main")
	d.issue(gate.DecisionApproved, "--base", "lenient")
	d.verify(0, "against lenient", "--base", "lenient")
	d.verify(2, `onto "lenient"`, "--base", "main")
}

func TestVerifiedRejectionExitsAsOne(t *testing.T) {
	d := newDesk(t)
	d.reviewer.Follow(e2e.Reject(e2e.Finding("a.txt", 1, "Wrong number.")))
	d.issue(gate.DecisionChangesRequired)
	d.verify(1, "1 open finding")
}

func TestUnsignedReceiptIsReadableAndNeverVerified(t *testing.T) {
	d := newDesk(t)
	if err := os.Remove(filepath.Join(d.Home, "signing-key.pem")); err != nil {
		t.Fatal(err)
	}
	result := d.issue(gate.DecisionApproved)
	var statement gate.Statement
	if err := json.Unmarshal(read(t, d.file), &statement); err != nil {
		t.Fatal(err)
	}
	r := statement.Predicate
	if r.Identity != result.Identity || r.EvidenceSHA256 != result.Evidence.SHA256 || len(r.Reviewers[0].PromptSHA256) != 1 || r.IssuedAt.IsZero() {
		t.Errorf("got %+v", r)
	}
	d.verify(2, "not signed")
	d.verify(2, "not signed", "--key="+d.public)
}

func TestKeyFromTheEnvironmentComesFirst(t *testing.T) {
	d := newDesk(t)
	d.Env = append(d.Env, receipt.KeyVariable+"="+receipt.EncodeKey(key))
	d.issue(gate.DecisionApproved)
	d.verify(0, receipt.KeyID(public), "--key="+receipt.EncodePublicKey(public))
}

func TestBadKeyOrPathStopsBeforeAModelIsAsked(t *testing.T) {
	d := newDesk(t)
	nowhere := d.Run(d.repo.Dir, "run", "--reviewers", "alice", "--receipt", "no/such/folder.json")
	d.Env = append(d.Env, receipt.KeyVariable+"=hunter2")
	badKey := d.Run(d.repo.Dir, "run", "--reviewers", "alice", "--receipt", d.file)
	if nowhere.Exit != 2 || badKey.Exit != 2 || !strings.Contains(badKey.Stderr, receipt.KeyVariable) || len(d.reviewer.Take()) > 0 {
		t.Errorf("got %+v and %+v", nowhere, badKey)
	}
}

func TestNewKeyIsPrivateAndNeverReplaced(t *testing.T) {
	d := newDesk(t)
	if again := d.Run(d.repo.Dir, "key", "new"); again.Exit != 2 || d.Run(d.repo.Dir, "key", "public").Stdout != d.public {
		t.Errorf("got %+v", again)
	}
	if info, err := os.Stat(filepath.Join(d.Home, "signing-key.pem")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
