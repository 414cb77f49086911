package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

var (
	buildEnv     = os.Environ() // from before any test narrows it
	goProgram, _ = exec.LookPath("go")

	building sync.Mutex
	built    = map[string]string{}
)

// Binary returns the path of gtwy-gate, built from this checkout. Under go test -race, it has the race detector too.
func Binary(t testing.TB) string { return Tool(t, "gtwy-gate") }

// Root returns the top of this checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Tool returns the path of one of go.mod's tools, built from this checkout.
func Tool(t testing.TB, name string) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	if built[name] == "" {
		path, err := build(name)
		if err != nil {
			t.Fatal(err)
		}
		built[name] = path
	}
	return built[name]
}

// build leaves a tool in Go's cache, where all test packages share it.
func build(tool string) (string, error) {
	// go test keeps a result until something that the test looked at changes, and it can't see into a child process.
	for _, folder := range []string{"cmd", "gate", "internal"} {
		if err := filepath.WalkDir(filepath.Join(Root(), folder), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	if !raceEnabled || tool != "gtwy-gate" {
		return runGo("tool", "-n", tool)
	}
	// go tool ignores -race. go run caches its executable too, but prints a temporary path when it had to link.
	args := []string{"run", "-race", "-exec", "echo", "./cmd/gtwy-gate"}
	if _, err := runGo(args...); err != nil {
		return "", err
	}
	return runGo(args...)
}

// runGo runs the go command in this checkout and returns its trimmed stdout.
func runGo(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(goProgram, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = Root(), buildEnv, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
