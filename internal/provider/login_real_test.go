//go:build real && linux

package provider_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

const firstRefresh, nextRefresh = "first-refresh-token", "next-refresh-token"

// token looks like a JWT, and starts with key so that the scripted model takes it.
func token(key string, lasts time.Duration) string {
	claims := fmt.Appendf(nil, `{"exp":%d,"sub":"user","email":"a@example.com","https://api.openai.com/auth":{"chatgpt_plan_type":"pro","chatgpt_account_id":"account"}}`,
		time.Now().Add(lasts).Unix())
	return key + "." + base64.RawURLEncoding.EncodeToString(claims) + ".c2ln"
}

// issuer takes a refresh token once, and slowly enough for parallel parts to meet.
type issuer struct {
	key      string
	mu       sync.Mutex
	renewals int
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	time.Sleep(time.Second)
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if i.renewals++; i.renewals > 1 || !strings.Contains(string(body), firstRefresh) {
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, `{"access_token":%q,"id_token":%[1]q,"refresh_token":%q,"expires_in":86400,"token_type":"Bearer","scope":"user:inference"}`,
		token(i.key, 24*time.Hour), nextRefresh)
}

// TestRealStoredLogin has each CLI review parts in parallel, with a subscription's login that has expired.
func TestRealStoredLogin(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		internet, cases := realcli.StartInternet(t), conformance.Cases{}
		expired := token("expired", -time.Hour)
		for cli, login := range map[realcli.CLI]struct{ file, content, issuer string }{
			realcli.Claude: {
				".claude/.credentials.json",
				fmt.Sprintf(`{"claudeAiOauth":{"accessToken":%q,"refreshToken":%q,"expiresAt":1000,"scopes":["user:inference"],"subscriptionType":"max"}}`, expired, firstRefresh),
				"platform.claude.com/v1/oauth/token",
			},
			realcli.Codex: {
				".codex/auth.json",
				fmt.Sprintf(`{"auth_mode":"chatgpt","tokens":{"id_token":%q,"access_token":%[1]q,"refresh_token":%q,"account_id":"account"},"last_refresh":"2020-01-01T00:00:00Z"}`, expired, firstRefresh),
				"auth.openai.com/oauth/token",
			},
			realcli.Grok: {
				".grok/auth.json",
				fmt.Sprintf(`{"https://login.test::client":{"key":%q,"refresh_token":%q,"auth_mode":"oidc","user_id":"user","create_time":"2020-01-01T00:00:00Z",`+
					`"expires_at":"2020-01-02T00:00:00Z","oidc_issuer":"https://login.test","oidc_client_id":"client"}}`, expired, firstRefresh),
				"login.test/token",
			},
		} {
			cases[cli.Name] = func(t *testing.T) {
				trial, file := loggedIn(t, internet, cli, login.file, login.content)
				renewer := &issuer{key: cli.Vendor.Key()}
				internet.Handle("POST "+login.issuer, renewer)
				trial.Configure(fmt.Sprintf("base_url = %q", cli.BaseURL(trial.Model.URL)))
				trial.Env = append(trial.Env, "GROK_OIDC_ISSUER=https://login.test", "GROK_OIDC_CLIENT_ID=client")
				trial.Expect(gate.DecisionApproved)
				if saved, err := os.ReadFile(file); renewer.renewals != 1 || !strings.Contains(string(saved), nextRefresh) {
					t.Errorf("after %d renewals, the login is %s (%v)", renewer.renewals, saved, err)
				}
			}
		}
		internet.HandleFunc("login.test/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"issuer":"https://login.test","authorization_endpoint":"https://login.test/authorize","token_endpoint":"https://login.test/token"}`)
		})
		cases["gemini"] = func(t *testing.T) { geminiLogin(t, internet) }
		cases.Run(t)
	})
}

// loggedIn starts a trial with a change of several parts, a stored login, and the user's own instructions beside it.
func loggedIn(t *testing.T, internet *realcli.Internet, cli realcli.CLI, name, content string) (*conformance.Trial, string) {
	ran := filepath.Join(t.TempDir(), "ran")
	trial := onInternet(t, internet, cli, func(r model.Request) model.Turn {
		if strings.Contains(r.Body, "LOADED_CANARY") {
			t.Error("the user's own instructions or hooks were loaded")
		}
		return model.Approve(r)
	})
	home := homeOf(trial)
	customize(t, home, ran)
	write(t, filepath.Join(home, name), content)
	for i := range 3 {
		trial.Repo.Write(fmt.Sprintf("part%d.txt", i), strings.Repeat(fmt.Sprintln("a line of the part with the number", i), 2500))
	}
	if plan := trial.Run(trial.Repo.Dir, "run", "--dry-run"); !strings.Contains(plan.Stdout, "logged in review: "+cli.Name) {
		t.Errorf("it is not seen to be logged in: %+v", plan)
	}
	return trial, filepath.Join(home, name)
}

func geminiLogin(t *testing.T, internet *realcli.Internet) {
	const login = `{"access_token":"expired","refresh_token":"dummy","token_type":"Bearer","expiry_date":1000}`
	trial, file := loggedIn(t, internet, realcli.Gemini, ".gemini/oauth_creds.json", login)
	internet.HandleFunc("POST oauth2.googleapis.com/", googleToken)
	internet.HandleFunc("POST cloudcode-pa.googleapis.com/{call}", func(w http.ResponseWriter, r *http.Request) {
		if token := r.Header.Get("Authorization"); token != "Bearer "+model.Google.Key() {
			t.Errorf("authorized by %q", token)
		}
		if !strings.HasSuffix(r.URL.Path, ":streamGenerateContent") {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"currentTier":{"id":"standard-tier"},"cloudaicompanionProject":"project"}`)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range relay(trial.Model, model.Google, "/v1beta/models/gemini:streamGenerateContent", bodyOf(r)["request"]) {
			fmt.Fprintf(w, "data: {\"response\":%s}\n\n", event)
		}
	})
	trial.Expect(gate.DecisionApproved)
	if saved, err := os.ReadFile(file); string(saved) != login {
		t.Errorf("the login is now %s (%v)", saved, err)
	}
}
