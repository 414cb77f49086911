package provider

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// borrowMargin is how long a login must still be good for a process that cannot renew it.
	borrowMargin = 15 * time.Minute
	loginPoll    = 100 * time.Millisecond
)

var codexKeys = []string{"CODEX_API_KEY", "OPENAI_API_KEY"}

func userCodexHome() string { return userFolder("CODEX_HOME", ".codex") }

func codexLoginFile() string { return filepath.Join(userCodexHome(), "auth.json") }

func codexLoggedIn(context.Context, program) bool {
	return anySet(codexKeys...) || isFile(codexLoginFile())
}

// codexHome is private, since the user's AGENTS.md and skills load from the real one whatever the flags.
func codexHome(a *attempt) string {
	if a.cmd.Ambient {
		return userCodexHome()
	}
	return a.home(".codex")
}

// signInCodex gives codex its home, its key or stored login, and the way to its model.
func signInCodex(a *attempt) {
	a.check(os.MkdirAll(codexHome(a), 0o700))
	a.set("CODEX_HOME", codexHome(a))
	a.inherit("CODEX_CA_CERTIFICATE")
	baseURL := a.settings.BaseURL
	if anySet("CODEX_API_KEY") || !isFile(codexLoginFile()) {
		// codex reads neither OPENAI variable itself. They are often set for other programs, so a stored login goes first.
		a.set("CODEX_API_KEY", cmp.Or(os.Getenv("CODEX_API_KEY"), os.Getenv("OPENAI_API_KEY")))
		baseURL = cmp.Or(baseURL, os.Getenv("OPENAI_BASE_URL"))
	} else {
		a.check(lendCodexLogin(a, codexLoginFile()))
	}
	if !a.cmd.Ambient && baseURL == "" && !codexLoggedIn(a.ctx, a.program) {
		// It would send the whole prompt without a key, several times.
		a.check(&Failure{Kind: NotLoggedIn, Cause: "codex is not logged in: there is no " + codexLoginFile(), Hint: codexLoginFix})
	}
	codexSetting(a, "openai_base_url", baseURL)
}

// lendCodexLogin lets one process at a time renew the login. A refresh token is good for one use,
// and codex has no lock of its own. The others get a copy without that token, or wait for a fresh one.
func lendCodexLogin(a *attempt, file string) error {
	private := a.home(".codex/auth.json")
	lock := flock.New(file + ".gtwy-gate.lock")
	for {
		owns, lockErr := lock.TryLock()
		if owns {
			a.afterwards(func() { _ = lock.Close() }) // the end of the gate frees it too
			if a.cmd.Ambient {
				return nil
			}
			a.allowRenewal(file)
			return os.Symlink(file, private)
		}
		text, err := os.ReadFile(file)
		if err != nil {
			return &Failure{Kind: NotLoggedIn, Cause: fmt.Sprintf("codex: %v", err), Hint: codexLoginFix}
		}
		if spare, good := withoutRefreshToken(text, time.Now()); good {
			a.borrowed = lockErr == nil
			a.file(private, spare)
			return nil
		}
		if lockErr != nil {
			return &Failure{
				Kind: NotLoggedIn, Cause: fmt.Sprintf("codex: its login is due for renewal, which could not be saved: %v", lockErr),
				Hint: "make " + filepath.Dir(file) + " writable, or set CODEX_API_KEY",
			}
		}
		select {
		case <-a.ctx.Done():
			return a.ctx.Err()
		case <-time.After(loginPoll):
		}
	}
}

// withoutRefreshToken returns a copy of auth.json that cannot be renewed, and whether that is good for a while.
func withoutRefreshToken(text []byte, now time.Time) (string, bool) {
	login := decode[object](text)
	tokens, subscribed := login["tokens"].(object)
	if !subscribed {
		return string(text), json.Valid(text) // an API key, or else a file that is being written
	}
	access, _ := tokens["access_token"].(string)
	_, claims, _ := strings.Cut(access, ".")
	claims, _, _ = strings.Cut(claims, ".")
	decoded, _ := base64.RawURLEncoding.DecodeString(claims) // without an expiry, it counts as expired
	expiry := time.Unix(decode[struct{ Exp int64 }](decoded).Exp, 0)
	tokens["refresh_token"], login["last_refresh"] = "", now.UTC().Format(time.RFC3339)
	return encode(login), expiry.After(now.Add(borrowMargin))
}
