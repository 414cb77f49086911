//go:build race

package e2e

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestBinary_HasRaceDetector(t *testing.T) {
	info, err := buildinfo.ReadFile(Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Errorf("expected -race=true, got %v", info.Settings)
	}
}

// errorRecorder records Errorf calls instead of failing the test.
type errorRecorder struct {
	testing.TB
	messages string
}

func (r *errorRecorder) Errorf(format string, args ...any) {
	r.messages += fmt.Sprintf(format, args...)
}

func TestGate_FailsOnRaceInChildProcess(t *testing.T) {
	const childVariable = "E2E_RACE_CHILD"
	if os.Getenv(childVariable) != "" {
		count := 0
		var writers sync.WaitGroup
		writers.Go(func() { count++ })
		count++
		writers.Wait()
		return
	}
	recorder := &errorRecorder{}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	t.Run("child", func(t *testing.T) {
		recorder.TB = t
		child.Env = append(New(recorder).Env, childVariable+"=1")
		Start(t, child)()
	})
	if !strings.Contains(recorder.messages, "WARNING: DATA RACE") {
		t.Errorf("expected a race report, got %q", recorder.messages)
	}
}
