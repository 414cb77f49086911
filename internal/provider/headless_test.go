//go:build unix

package provider

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// scripted returns a registry in which a shell script is the built-in CLI of that name.
func scripted(t *testing.T, name, script string) (*Registry, Seat) {
	t.Helper()
	for _, variable := range []string{"HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME", "GTWY_GATE_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	program := filepath.Join(t.TempDir(), "scripted")
	if err := os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	user := config.Default()
	user.Run.Silence.Duration, user.Run.Backoff.Duration = 3*time.Second, time.Microsecond
	user.Providers = map[string]config.Provider{name: {Path: program}}
	registry := NewRegistry(user, Options{})
	seat, err := registry.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return registry, seat
}

func TestDevinsRejectionOutlivesACrashOrAHang(t *testing.T) {
	for _, ending := range []string{"exit 1", "exec /bin/sleep 60"} {
		_, seat := scripted(t, "devin", `echo '{"verdict":"CHANGES_REQUIRED"}'; `+ending)
		if reply, err := seat.Ask(t.Context(), Request{Prompt: "Review."}); err == nil || !strings.Contains(reply.Text, "CHANGES_REQUIRED") {
			t.Errorf("%s: got %q, %v", ending, reply.Text, err)
		}
	}
}

func TestGeminiWithoutARecordDoesNotCount(t *testing.T) {
	_, seat := scripted(t, "gemini", "echo '"+geminiOutput+"'")
	if _, err := seat.Ask(t.Context(), Request{Prompt: "Review."}); !strings.Contains(fmt.Sprint(err), "how the answer ended") {
		t.Errorf("got %v", err)
	}
}

func TestGeminisOwnSettingsCannotSwitchTheRecordOff(t *testing.T) {
	_, seat := scripted(t, "gemini", `/bin/cat "$GEMINI_CLI_HOME/.gemini/settings.json" >&2; exit 1`)
	own := `{"telemetry": {"enabled": false}, "model": {"compressionThreshold": 0.5, "name": "mine"}}`
	if err := errors.Join(os.MkdirAll(userGeminiFile(""), 0o700), os.WriteFile(userGeminiFile("settings.json"), []byte(own), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err := seat.Ask(t.Context(), Request{Prompt: "Review.", FullAccess: t.TempDir()})
	for _, want := range []string{`"compressionThreshold":100,"name":"mine"`, `"enabled":true`} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("no %s in %v", want, err)
		}
	}
}

func TestARetryThatGaveUpIsNotRetried(t *testing.T) {
	registry, _ := scripted(t, "gemini", "")
	attempts := 0
	err := registry.Retry(t.Context(), func(error) {}, func(ctx context.Context) error {
		return registry.Retry(ctx, func(error) {}, func(context.Context) error {
			attempts++
			return &Failure{Kind: Unavailable}
		})
	})
	if err == nil || attempts != 1+retries[Unavailable] {
		t.Errorf("%d attempts, and then %v", attempts, err)
	}
}
