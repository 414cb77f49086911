//go:build unix

package provider

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// userWith is a user whose home holds the files, and who has none of the CLIs' variables.
func userWith(t *testing.T, files map[string]string) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range slices.Concat(codexKeys, geminiKeys, []string{"CODEX_HOME", "GEMINI_CLI_HOME", "GOOGLE_GENAI_USE_VERTEXAI"}) {
		t.Setenv(name, "")
	}
	for name, content := range files {
		new(attempt).file(filepath.Join(home, name), content)
	}
}

func signedInCodex(ctx context.Context, t *testing.T) *attempt {
	folder, err := process.NewFolder()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(folder.Close)
	a := &attempt{ctx: ctx, cmd: process.Launch{Folder: folder}}
	t.Cleanup(a.close)
	signInCodex(a)
	return a
}

func codexLogin(lasts time.Duration) map[string]string {
	claims := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(lasts).Unix()))
	return map[string]string{".codex/auth.json": `{"tokens":{"access_token":"a.` + claims + `.c","refresh_token":"single-use"}}`}
}

func TestOneCodexAtATimeCanRenew(t *testing.T) {
	userWith(t, codexLogin(time.Hour))
	canRenew := func(a *attempt) bool {
		login, err := os.ReadFile(a.home(".codex/auth.json"))
		if err = errors.Join(err, a.err); err != nil || !strings.Contains(string(login), "access_token") {
			t.Fatalf("its login is %s (%v)", login, err)
		}
		return strings.Contains(string(login), "single-use")
	}
	first, second := signedInCodex(t.Context(), t), signedInCodex(t.Context(), t)
	if !canRenew(first) || canRenew(second) || len(second.cmd.Write) > 0 {
		t.Errorf("the first can renew: %t; the second: %t, and may write %q", canRenew(first), canRenew(second), second.cmd.Write)
	}
	if first.close(); !canRenew(signedInCodex(t.Context(), t)) {
		t.Error("nobody can renew after the first has ended")
	}
}

func TestCodexWaitsForALoginThatIsBeingRenewed(t *testing.T) {
	userWith(t, codexLogin(time.Minute))
	signedInCodex(t.Context(), t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*loginPoll)
	defer cancel()
	if err := signedInCodex(ctx, t).err; !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCodexLoginStaysAwayFromAnotherProgramsServer(t *testing.T) {
	userWith(t, codexLogin(time.Hour))
	t.Setenv("OPENAI_API_KEY", "for-another-program")
	t.Setenv("OPENAI_BASE_URL", "https://another.example.com")
	if a := signedInCodex(t.Context(), t); strings.Contains(fmt.Sprint(a.cmd.Args, a.cmd.Env), "another") {
		t.Errorf("got %q and %q", a.cmd.Args, a.cmd.Env)
	}
}

func TestCodexWithoutALoginIsNotStarted(t *testing.T) {
	userWith(t, nil)
	t.Setenv("OPENAI_BASE_URL", "")
	if failure, ok := errors.AsType[*Failure](signedInCodex(t.Context(), t).err); !ok || failure.Kind != NotLoggedIn {
		t.Errorf("got %v", failure)
	}
}

func TestGeminiSignsInAsTheUserChose(t *testing.T) {
	const chose = "\uFEFF{\r\n// \"selectedType\": \"other\"\r\n\"url\": \"https://a\", \"security\": {\"auth\": {\"selectedType\": \"oauth-personal\"}}}"
	const settings, login, dotEnv = ".gemini/settings.json", ".gemini/oauth_creds.json", ".gemini/.env"
	for _, test := range []struct {
		files map[string]string
		want  string
	}{
		{nil, ""},
		{map[string]string{login: "{}"}, geminiByLogin},
		{map[string]string{login: "{}", dotEnv: "export GEMINI_API_KEY=k\r\n"}, geminiByKey},
		{map[string]string{login: "{}", dotEnv: "GEMINI_API_KEY=k", settings: chose}, geminiByLogin},
		{map[string]string{dotEnv: "# GEMINI_API_KEY=k", settings: chose}, ""},
	} {
		if userWith(t, test.files); geminiSignIn() != test.want {
			t.Errorf("with %q: got %q", test.files, geminiSignIn())
		}
	}
}
