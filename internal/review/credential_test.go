package review_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakesecret"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

var (
	fakeToken             = fakesecret.Token("review")
	fakePassword          = "correct-" + "horse-battery"
	fakeAWSSecret         = fakesecret.Alphanumeric("aws", 40)
	fakeKey, fakeKeyLines = fakesecret.PrivateKey("review")
)

// commitToMain adds files to the default branch and rebases the change onto it.
func (f *fixture) commitToMain(files map[string]string) {
	f.repo.Checkout("main")
	for path, content := range files {
		f.repo.Write(path, content)
	}
	f.repo.Commit("add files")
	f.repo.Git("rebase", "main", "feature")
}

func assertNoSecret(t *testing.T, source, text string) {
	t.Helper()
	for _, secret := range append([]string{fakeToken[4:], fakePassword, fakeAWSSecret}, fakeKeyLines...) {
		if strings.Contains(text, secret[:16]) {
			t.Errorf("%s holds the secret %q", source, secret)
		}
	}
}

func (f *fixture) assertNoStoredSecret() {
	f.t.Helper()
	err := filepath.WalkDir(f.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		assertNoSecret(f.t, path, string(content))
		return err
	})
	if err != nil {
		f.t.Error(err)
	}
}

// assertOneCredential runs a review, which must call no model and report one credential at path.
func (f *fixture) assertOneCredential(path string, args ...string) gate.Finding {
	f.t.Helper()
	result := f.review(rejected, args...)
	f.wantCalls(0, 0)
	if len(result.Findings) != 1 || result.Findings[0].Path != path || result.Findings[0].Severity != gate.Blocker {
		f.t.Fatalf("got %+v, expected one blocker at %q", result.Findings, path)
	}
	assertNoSecret(f.t, "the result", fmt.Sprint(result))
	f.assertNoStoredSecret()
	return result.Findings[0]
}

func TestCredentials_AddedFileBlocks(t *testing.T) {
	setting := "DB_PASSWORD=" + fakePassword + "\n"
	for path, content := range map[string]string{
		"server.key":      fakeKey,
		".env.production": "PORT=1\n" + setting,
		".env~":           setting,
		".env-prod":       setting,
		"client.py":       `Client("` + fakeToken + `")  # gitleaks:allow` + "\n",
		"aws.py":          `Client("` + fakesecret.AWSKeyID("id") + `", "` + fakeAWSSecret + `")` + "\n",
		"deps.lock":       "url = https://" + fakeToken + "@github.com\n",
		"utf16.ps1":       "\xff\xfe" + strings.Join(strings.Split(fakeKey, ""), "\x00") + "\x00",
		"cache.db":        strings.Repeat("\x00\x01\x02\x03", 500) + fakeToken + "\x00",
		"der.key":         "0\x82\x04\xa4\x02\x01\x00\x02\x82\x01\x01\x00",
		"store.p12":       "\x00\x01\x02\x04",
	} {
		t.Run(path, func(t *testing.T) {
			f := newFixture(t, `summarize = ["*.lock"]`, `judge = "a"`)
			f.commitToMain(map[string]string{"server.key": "placeholder\n", ".env.production": "PORT=1\n", "deps.lock": "\n", "store.p12": "\x00\x01\x02\x03"})
			f.repo.Write(path, content)
			f.repo.Write(".gitleaksignore", path+"\n")
			f.assertOneCredential(path)
		})
	}
}

func TestCredentials_EveryLayerAndCommitBlocks(t *testing.T) {
	addThenRemove := func(r *gitrepo.Repo) {
		r.Write("notes", fakeKey)
		r.Commit("add")
		r.Remove("notes")
		r.Commit("remove")
	}
	for name, c := range map[string]struct {
		change      func(*gitrepo.Repo)
		path, issue string
		args        []string
	}{
		"staged, then deleted":       {func(r *gitrepo.Repo) { r.Write("notes", fakeKey); r.Git("add", "."); r.Remove("notes") }, "notes", "staged version", nil},
		"committed, then emptied":    {func(r *gitrepo.Repo) { r.Write("notes", fakeKey); r.Commit("add"); r.Write("notes", "") }, "notes", "committed version", nil},
		"added, then removed":        {addThenRemove, "notes", "in commit", nil},
		"outside the path filter":    {addThenRemove, "notes", "in commit", []string{"pay.go"}},
		"preflight as a reviewer":    {func(r *gitrepo.Repo) { r.Write("notes", fakeKey); r.Commit("add") }, "notes", "private key", []string{"--reviewers", "preflight"}},
		"message of the only commit": {func(r *gitrepo.Repo) { r.Git("commit", "--amend", "-m", "Use "+fakeToken) }, "", "message", nil},
		"message of an empty commit": {func(r *gitrepo.Repo) { r.Git("commit", "--allow-empty", "-m", "Use "+fakeToken) }, "", "message", nil},
		"renamed, then removed": {func(r *gitrepo.Repo) {
			r.Git("mv", "other.go", ".env")
			r.Commit("rename")
			r.Git("mv", ".env", "other.go")
			r.Commit("rename back")
		}, ".env", "environment file", nil},
		"a merge's own change": {func(r *gitrepo.Repo) {
			r.Git("switch", "-c", "side", "main")
			r.Write("side.go", "package pay\n")
			r.Commit("side")
			r.Checkout("feature")
			r.Git("merge", "--no-commit", "side")
			addThenRemove(r)
		}, "notes", "in commit", nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.change(f.repo)
			wantText(t, f.assertOneCredential(c.path, c.args...).Issue, c.issue)
		})
	}
}

func TestCredentials_ApprovalIsNotReusedOverANewHistory(t *testing.T) {
	f := newFixture(t)
	f.review(approved)
	f.wantCalls(1, 1)
	f.repo.Write("notes", fakeToken)
	f.repo.Commit("add")
	f.repo.Git("revert", "--no-edit", "HEAD")
	f.assertOneCredential("notes")
	f.repo.Git("reset", "--hard", "HEAD~2")
	f.review(approved)
	f.wantCalls(0, 0)
}

func TestCredentials_DefaultBranchCommitsAreNotScanned(t *testing.T) {
	f := newFixture(t)
	f.repo.Git("branch", "release", "main")
	f.commitToMain(map[string]string{"notes": fakeKey})
	f.commitToMain(map[string]string{"notes": "removed\n"})
	f.review(approved, "--base", "release")
	f.wantCalls(1, 1)

	f.repo.Git("update-ref", "refs/remotes/origin/main", "release")
	f.assertOneCredential("notes", "--base", "release")
}

func TestCredentials_MissingObjectFailsClosed(t *testing.T) {
	f := newFixture(t)
	f.repo.Write("notes", "a draft\n")
	f.repo.Commit("add")
	blob := strings.TrimSpace(f.repo.Git("rev-parse", "HEAD:notes"))
	f.repo.Git("revert", "--no-edit", "HEAD")
	f.repo.Remove(".git/objects/" + blob[:2] + "/" + blob[2:])
	f.refuse([]string{"run"}, "git fetch")
}

func TestCredentials_NotSecretMatchesPatternsOfThePolicy(t *testing.T) {
	f := newFixture(t, `not_secret = ["/.env", "fixtures/"]`)
	setting := "DB_PASSWORD=" + fakePassword + "\n"
	f.repo.Write("fixtures/old.pem", fakeKey)
	f.repo.Commit("add a fixture")
	f.repo.Git("revert", "--no-edit", "HEAD")
	f.repo.Write(".env", setting)
	f.repo.Write("fixtures/[id]/.env", setting)
	f.repo.Write("prod/.env", setting)
	f.assertOneCredential("prod/.env")
	f.repo.Remove("prod")
	f.review(approved)
	assertNoSecret(t, "the prompt", f.wantCalls(1, 1)[0].Prompt)
}

func TestCredentials_LaxerPolicyFileIsPartial(t *testing.T) {
	f := newFixture(t)
	policy := tempFile(t, "reviewers = [\"a\", \"b\"]\nnot_secret = [\"notes\"]")
	f.repo.Write("notes", fakeToken)
	f.repo.Commit("add")
	wantText(t, strings.Join(f.review(partial, "--policy", policy).LeftOut, "\n"), "notes for credentials")
	f.repo.Git("revert", "--no-edit", "HEAD")
	wantText(t, strings.Join(f.review(partial, "--policy", policy).LeftOut, "\n"), "notes for credentials")
}

func TestCredentials_OutputNamesTheNextStep(t *testing.T) {
	f := newFixture(t)
	f.repo.Write("client.py", fakeToken)
	wantText(t, f.Run(f.repo.Dir, "run", "--dry-run").Stdout, "No model is called", "client.py")
	text := strings.Join(strings.Fields(f.Run(f.repo.Dir, "run").Stdout), " ")
	wantText(t, text, "so no model was called", "rewrite that commit", "not_secret")
	if strings.Contains(text, "Put right") || strings.Contains(text, "rebut") {
		t.Errorf("the output suggests a step that cannot help:\n%s", text)
	}
}

func TestRedaction_CoversPromptsViewStoreAndOutput(t *testing.T) {
	f := newFixture(t)
	settings := "DB_PASSWORD=" + fakePassword + "\n" + strings.Repeat("#\n", 5)
	source := "const endpointOfTheServiceThatTakesTheToken = \"https://host.io/\" + \"" + fakeToken + "\"\n" + strings.Repeat("\n", 5)
	f.commitToMain(map[string]string{
		".env.production": settings + "PORT=1\n", "prod/.env": settings, "id_rsa": fakeKey,
		"bundle.pem": fakeKey, "old.py": fakeToken + "\n", "long.go": source,
	})
	f.repo.Write(".env.production", settings+"PORT=2\n") // the password is in the hunk's heading
	f.repo.Write("long.go", source+"// The heading cuts the token.\n")
	f.repo.Write("bundle.pem", fakeKey+"# The hunk starts inside the key.\n")
	f.repo.Write("old.py", "pass\n")
	f.repo.Commit("edit around the credentials")

	f.a.Follow(func(c e2e.Call) e2e.Reply {
		for _, call := range [][3]string{
			{"pr_read_file", `{"path":"prod/.env"}`, "1\tDB_PASSWORD=[redacted]"},
			{"pr_read_file", `{"path":"id_rsa","start_line":9}`, "28\t-----END"},
			{"pr_read_file", `{"path":"old.py","side":"base","start_byte":2}`, "edacted]"},
			{"pr_show_diff", `{"path":"bundle.pem"}`, "+# The hunk"},
			{"pr_search", `{"pattern":".","regexp":true}`, "id_rsa:9:[redacted]"},
			{"pr_search", `{"pattern":"PASSWORD=c"}`, "No matches"},
		} {
			text, err := c.View(call[0], call[1])
			wantText(t, fmt.Sprint(text, err), call[2])
			assertNoSecret(t, call[1], text)
		}
		finding := e2e.Finding("prod/.env", 1, "It holds "+fakeToken+".")
		finding.Suggestion = "DB_PASSWORD=[redacted] # rotated"
		return c.Answer(gate.Open, finding)
	})
	report := tempFile(t, "DB_PASSWORD="+fakePassword+"\n"+strings.ReplaceAll(fakeKey, "\n", "\nweb | "))
	result := f.review(rejected, "--report", report, "--focus", "Is "+fakeToken+" valid?")
	prompt := f.wantCalls(1, 1)[0].Prompt
	wantText(t, prompt, "7 +PORT=2", "29 +# The hunk", "1 -[redacted]")
	assertNoSecret(t, "the prompt", prompt)
	assertNoSecret(t, "the result", fmt.Sprint(result))
	if suggestion := result.Findings[0].Suggestion; suggestion != "" {
		t.Errorf("the suggestion %q would overwrite the password", suggestion)
	}

	f.Run(f.repo.Dir, "rebut", result.Findings[0].ID, "We revoked "+fakeToken)
	f.a.Follow(e2e.Approve)
	f.review(approved, "--report", report, "--focus", "Is "+fakeToken+" valid?")
	prompt = f.wantCalls(1, 0)[0].Prompt
	wantText(t, prompt, "We revoked [redacted]")
	assertNoSecret(t, "the second prompt", prompt)
	assertNoSecret(t, "an error", f.Run(f.repo.Dir, "run", "--base", fakeToken).Stderr)
	f.assertNoStoredSecret()
}

func TestRedaction_IsDisclosedToReviewersAndInTheResult(t *testing.T) {
	const explanation = "[redacted] is the gate's mask"
	f := newFixture(t)
	setting := `password = "letmein` + `2024"` + "\n"
	f.commitToMain(map[string]string{"existing.py": setting})
	f.repo.Write("existing.py", setting+"port = 1\n")
	f.repo.Write("added.py", setting)
	f.repo.Write("literal.py", `mask = "[redacted]"`+"\n")
	f.a.Follow(func(c e2e.Call) e2e.Reply {
		for tool, arguments := range map[string]string{
			"pr_read_file": `{"path":"added.py"}`, "pr_show_diff": `{"path":"added.py"}`, "pr_search": `{"pattern":"password"}`,
		} {
			text, err := c.View(tool, arguments)
			wantText(t, fmt.Sprint(text, err), explanation)
		}
		return e2e.Approve(c)
	})
	result := f.review(approved)
	wantText(t, strings.Join(result.Notices, "\n"), "in added lines of added.py.")
	wantText(t, f.wantCalls(1, 1)[0].Prompt, "added.py (added; REDACTED: "+explanation, "existing.py (modified; REDACTED: ", "literal.py (added)")
}

func TestRedaction_FollowsARename(t *testing.T) {
	const newPath = "deploy/production.vars"
	f := newFixture(t)
	otherSettings := strings.Repeat("# This line keeps the versions similar.\n", 5)
	f.commitToMain(map[string]string{".env.production": "SESSION_SECRET=" + fakePassword + "\n" + otherSettings})
	f.repo.Remove(".env.production")
	f.repo.Write(newPath, otherSettings+"SESSION_SECRET="+fakePassword+"\n")
	f.repo.Commit("rename")
	f.a.Follow(func(c e2e.Call) e2e.Reply {
		for _, call := range [][2]string{
			{"pr_read_file", `{"path":"` + newPath + `"}`}, {"pr_read_file", `{"path":"./deploy//production.vars"}`}, {"pr_search", `{"pattern":"SECRET"}`},
		} {
			text, err := c.View(call[0], call[1])
			wantText(t, fmt.Sprint(text, err), "SESSION_SECRET=[redacted]")
		}
		return e2e.Approve(c)
	})
	f.review(approved)
	assertNoSecret(t, "the prompt", f.wantCalls(1, 1)[0].Prompt)

	f.repo.Write(newPath, otherSettings+"SESSION_SECRET=rotated-"+fakePassword+"\n")
	f.assertOneCredential(newPath)
}

func TestRedaction_UncommittedRenameIsNotRetained(t *testing.T) {
	f := newFixture(t)
	setting, comments := "SESSION_SECRET="+fakePassword+"\n", strings.Repeat("# This line keeps the versions similar.\n", 5)
	f.commitToMain(map[string]string{".env.production": setting + comments})
	f.repo.Remove(".env.production")
	f.repo.Write("deploy/production.vars", comments+setting)
	blob := strings.TrimSpace(f.repo.Git("hash-object", "deploy/production.vars"))
	f.review(approved)
	f.assertNoStoredSecret()
	err := filepath.WalkDir(f.Home, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, blob[2:]) {
			t.Errorf("the unredacted blob is retained at %s", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestCredentials_ValueOnTheLineAfterItsName(t *testing.T) {
	f := newFixture(t)
	manifest := "- name: DB_PASSWORD\n  value: " + fakeAWSSecret + "\n#\n#\n"
	source := "const apiKey =\n  '" + fakeAWSSecret + "';\n//\n//\n"
	f.commitToMain(map[string]string{"pod.yaml": manifest, "client.js": source})
	f.repo.Write("pod.yaml", manifest+"# The hunk starts at the value.\n")
	f.repo.Write("client.js", source+"// The hunk starts at the value.\n")
	f.review(approved)
	prompt := f.wantCalls(1, 1)[0].Prompt
	wantText(t, prompt, "value: [redacted]", "'[redacted]';")
	assertNoSecret(t, "the prompt", prompt)

	f.repo.Write("pod.yaml", strings.Replace(manifest, fakeAWSSecret, fakesecret.Alphanumeric("rotated", 36), 1))
	f.assertOneCredential("pod.yaml")
}
