package mcp

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

var ping = []byte(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}`)

func workspace(alias, path string) string {
	return fmt.Sprintf("[[workspaces.repos]]\nalias = %q\npath = %q", alias, path)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAValidTokenFromOurOwnSiteGetsIn(t *testing.T) {
	t.Parallel()
	r := serveRemote(t, e2e.New(t), newIssuer(t), "")
	bearer := func(claims arguments, more ...string) []string {
		return append(more, "Authorization", "Bearer "+r.token("ann", claims))
	}
	foreign := *r
	foreign.issuer.key = newKey()
	for name, c := range map[string]struct {
		headers []string
		status  int
		says    string
	}{
		"valid":           {bearer(nil), 200, `"result"`},
		"scopes as list":  {bearer(arguments{"scope": nil, "scp": []string{"gtwy-gate"}}), 200, `"result"`},
		"own origin":      {bearer(nil, "Origin", strings.TrimSuffix(r.endpoint, "/mcp")), 200, `"result"`},
		"no token":        {nil, 401, `resource_metadata="` + strings.TrimSuffix(r.endpoint, "/mcp") + `/.well-known/oauth-protected-resource/mcp"`},
		"not a token":     {[]string{"Authorization", "Bearer a.b.c"}, 401, "invalid_token"},
		"expired":         {bearer(arguments{"exp": time.Now().Add(-time.Minute).Unix()}), 401, "expired"},
		"never expires":   {bearer(arguments{"exp": nil}), 401, "expired"},
		"other audience":  {bearer(arguments{"aud": "https://other.example/mcp"}), 401, "audience"},
		"other issuer":    {bearer(arguments{"iss": "https://other.example"}), 401, "different provider"},
		"other key":       {[]string{"Authorization", "Bearer " + foreign.token("ann", nil)}, 401, "signature"},
		"no subject":      {bearer(arguments{"sub": ""}), 401, "no subject"},
		"other scope":     {bearer(arguments{"scope": "gtwy-gate-not"}), 403, "insufficient_scope"},
		"other host":      {bearer(nil, "Host", "other.example"), 403, "another site"},
		"other origin":    {bearer(nil, "Origin", "https://other.example"), 403, "another site"},
		"opaque origin":   {bearer(nil, "Origin", "null"), 403, "another site"},
		"neighbour's app": {bearer(nil, "Origin", "http://127.0.0.1:1"), 403, "another site"},
	} {
		status, header, body := r.post(ping, c.headers...)
		if said := header.Get("WWW-Authenticate") + string(body); status != c.status || !strings.Contains(said, c.says) {
			t.Errorf("%s: got %d %s", name, status, said)
		}
	}
	if status, _, _ := r.post([]byte(strings.Repeat(" ", maxRequestBytes)+string(ping)), bearer(nil)...); status != http.StatusRequestEntityTooLarge {
		t.Errorf("a large request got %d", status)
	}

	response, err := http.Get(strings.TrimSuffix(r.endpoint, "/mcp") + "/.well-known/oauth-protected-resource/mcp")
	check(t, err)
	defer response.Body.Close()
	metadata, _ := io.ReadAll(response.Body)
	parse(metadata).expect(t, "resource", r.endpoint, "authorization_servers.0", r.issuer.url, "scopes_supported.0", "gtwy-gate")
}

func TestEachCallerHasItsOwnRate(t *testing.T) {
	t.Parallel()
	tokens := newIssuer(t)
	r := serveRemote(t, e2e.New(t), tokens, fmt.Sprintf("requests_per_minute = 1\njwks_url = %q", tokens.url+"/keys"))
	var statuses []int
	for _, subject := range []string{"ann", "ann", "bob"} {
		status, _, _ := r.post(ping, "Authorization", "Bearer "+r.token(subject, nil))
		statuses = append(statuses, status)
	}
	if !slices.Equal(statuses, []int{200, 429, 200}) {
		t.Errorf("got %v", statuses)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	check(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	check(t, os.WriteFile(file, both, 0o600))
	r := serveRemote(t, e2e.New(t), newIssuer(t), fmt.Sprintf("tls_cert = %q\ntls_key = %[1]q", file))
	r.endpoint, r.web = strings.Replace(r.endpoint, "http:", "https:", 1), lender.Client()
	r.as("ann", arguments{"aud": r.endpoint}).call("workspace_list", nil)
}

func TestNothingIsServedWithoutAnIssuer(t *testing.T) {
	t.Parallel()
	if outcome := e2e.New(t).Run(t.TempDir(), "mcp", "--http"); outcome.Exit != 2 || !strings.Contains(outcome.Stderr, "remote.issuer") {
		t.Errorf("got %+v", outcome)
	}
}

func TestJobsAndReviewsAreTheirCallersAlone(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "rev")
	reviewer := g.Reviewer("rev", rejectLine)
	g.Configure(workspace("app", repo.Dir))
	r := serveRemote(t, g, newIssuer(t), "")
	ann, local, here := r.as("ann", nil), connect(t, g), arguments{"workspace": "App"}
	result := ann.call("review_run", here)
	id, localID := result.text("validationId"), local.call("review_run", here).text("validationId")

	for stranger, id := range map[*client]string{r.as("bob", arguments{"scope": "gtwy-gate:admin"}): id, local: id, r.as("local", nil): localID} {
		for _, name := range []string{"job_status", "job_result", "llm_job_status", "llm_job_watch", "llm_job_result", "llm_job_cancel"} {
			stranger.refused(name, arguments{"jobId": id + "-rev"}, "not in the store")
		}
		stranger.refused("validation_receipt", arguments{"validationId": id}, "there is no review")
		stranger.refused("synthesize_validation", arguments{"validationId": id}, "there is no review")
		stranger.refused("review_rebut", arguments{"validationId": id, "findingId": result.text("findings.0.id"), "text": "No."}, "there is no review")
	}
	ann.call("validation_receipt", arguments{"validationId": id}).expect(t, "receipt.ownerPrincipal", r.issuer.url+"#ann")

	reviewer.Follow(e2e.Approve)
	r.as("bob", nil).call("review_run", here).expect(t, "decision", changesRequired)
	asked(t, reviewer, 1)
}

func TestOneCallersRequestIDMeansNothingToAnother(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "rev")
	script, arrived, release := held(e2e.Approve)
	g.Reviewer("rev", script)
	g.Configure(workspace("app", repo.Dir))
	r := serveRemote(t, g, newIssuer(t), "")
	ann, answered := r.as("ann", nil), make(chan document)
	go func() { answered <- ann.result("review_run", arguments{"workspace": "app"}) }()
	<-arrived
	r.as("bob", nil).call("workspace_list", nil)
	r.post([]byte(`{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}`), "Authorization", "Bearer "+r.token("bob", nil))
	release()
	(<-answered).expect(t, "structuredContent.decision", approved)
}

func TestARemoteCallerGetsNoPathUploadOrFullAccess(t *testing.T) {
	t.Parallel()
	g, repo := e2e.New(t), changedRepo(t, "rev")
	repo.Write("sub/file", "text\n")
	reviewer := g.Reviewer("rev", e2e.Approve)
	g.Configure("[providers.hosted]\napi = \"openai\"\nbase_url = \"http://127.0.0.1:1/v1\"\nmodel = \"m\"\nallow_api_upload = true")
	g.Configure(workspace("app", repo.Dir) + "\n" + workspace("inner", repo.Path("sub")) + "\n" + workspace("plain", t.TempDir()))
	c := serveRemote(t, g, newIssuer(t), "").as("ann", arguments{"scope": "gtwy-gate:admin"})
	for _, refusal := range []struct {
		args arguments
		says string
	}{
		{arguments{}, "no repository is named"},
		{arguments{"workingDir": repo.Dir}, "by its path"},
		{arguments{"workspace": repo.Dir}, "there is no workspace"},
		{arguments{"workspace": "app/.."}, "there is no workspace"},
		{arguments{"workspace": "inner"}, "lies outside"},
		{arguments{"workspace": "plain"}, "<plain>"},
		{arguments{"workspace": "app", "paths": []string{"../other"}}, "../other"},
		{arguments{"workspace": "app", "allowApiUpload": true}, "API provider"},
		{arguments{"workspace": "app", "models": []string{"rev", "hosted"}}, "API provider"},
		{arguments{"workspace": "app", "judgeModel": "hosted"}, "API provider"},
		{arguments{"workspace": "app", "fullAccess": true}, "cannot grant full access"},
	} {
		c.refused("review_changes", refusal.args, refusal.says)
	}
	c.refused("synthesize_validation", arguments{"judgeModel": "hosted", "question": "?", "providerResults": []arguments{{"status": "failed"}}}, "API provider")
	asked(t, reviewer, 0)

	outside := filepath.Join(t.TempDir(), "outside")
	check(t, os.WriteFile(outside, []byte("not for reviewers\n"), 0o600))
	repo.Symlink("link", outside)
	reviewer.Follow(func(call e2e.Call) e2e.Reply {
		if read, _ := call.View("pr_read", `{"path": "link"}`); strings.Contains(call.Prompt+read, "not for reviewers") {
			t.Error("a link was followed out of the workspace")
		}
		return e2e.Approve(call)
	})
	c.call("review_run", arguments{"workspace": "app"}).expect(t, "decision", approved)
}

func TestWorkspacesAreAddedByAdministratorsUnderTheRoots(t *testing.T) {
	t.Parallel()
	g, root, outside, inside := e2e.New(t), t.TempDir(), changedRepo(t, "rev"), changedRepo(t, "rev")
	existing := filepath.Join(root, "existing")
	check(t, os.Rename(inside.Dir, existing))
	check(t, os.Symlink(outside.Dir, filepath.Join(root, "link")))
	outside.Git("worktree", "add", "--detach", filepath.Join(root, "linked"))
	g.Reviewer("rev", e2e.Approve)
	g.Configure(fmt.Sprintf("[[workspaces.allowed_roots]]\nalias = \"src\"\npath = %q", root))
	r := serveRemote(t, g, newIssuer(t), "")
	user, admin := r.as("ann", nil), r.as("root", arguments{"scope": "gtwy-gate:admin"})
	const register = "workspace_register_existing_repo"

	user.refused("workspace_create", arguments{"alias": "new", "root": "src", "slug": "new"}, "gtwy-gate:admin")
	user.refused(register, arguments{"alias": "app", "path": existing}, "gtwy-gate:admin")
	for _, path := range []string{outside.Dir, root, root + "/link", root + "/linked", root + "/..", root + "/missing", "existing"} {
		admin.refused(register, arguments{"alias": "app", "path": path}, "under an allowed root")
	}
	for slug, says := range map[string]string{"../out": "slug", "a/b": "slug", ".git": "slug", "link": "already exists", "existing": "already exists"} {
		admin.refused("workspace_create", arguments{"alias": "new", "root": "src", "slug": slug}, says)
	}
	admin.refused("workspace_create", arguments{"alias": "new", "root": root, "slug": "new"}, "no root")

	admin.call("workspace_create", arguments{"alias": "notes", "root": "src", "slug": "notes", "kind": "folder", "setDefault": true}).expect(t, "workspace.kind", "folder")
	admin.call("workspace_create", arguments{"alias": "new", "root": "src", "slug": "new"}).expect(t, "workspace.kind", "git", "workspace.dirty", "false")
	admin.call(register, arguments{"alias": "App", "path": existing, "setDefault": true})
	admin.refused("workspace_create", arguments{"alias": "app", "root": "src", "slug": "spare"}, "already a workspace")
	if isFolder(filepath.Join(root, "spare")) {
		t.Error("a refused workspace left its folder")
	}
	user.call("workspace_list", nil).expect(t, "default", "app", "workspaces", `[{"alias":"app"},{"alias":"new"},{"alias":"notes"}]`, "allowed_roots", `[{"alias":"src"}]`)
	user.call("workspace_get", arguments{"alias": "app"}).expect(t, "workspace.branch", "feature", "workspace.dirty", "true")
	user.call("review_run", nil).expect(t, "decision", approved)

	local := connect(t, g)
	local.call("review_run", nil).expect(t, "decision", approved)
	if slices.Contains(local.tools(), "workspace_list") {
		t.Error("the workspace tools are listed over stdio")
	}

	check(t, os.Rename(existing, filepath.Join(root, "moved")))
	check(t, os.Symlink(outside.Dir, existing))
	user.refused("review_run", nil, "leads out")
}
