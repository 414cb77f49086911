package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// watchRaceReports returns a GORACE environment entry, and fails the test at its end if a process with that entry reported a race.
// Reports go to files, because tests do not see the stderr or exit status of workers and killed processes.
func watchRaceReports(t testing.TB) (envEntry string) {
	dir := t.TempDir()
	t.Cleanup(func() {
		reports, err := os.ReadDir(dir)
		if err != nil {
			t.Error(err)
		}
		for _, report := range reports {
			text, _ := os.ReadFile(filepath.Join(dir, report.Name())) // its existence is the failure
			t.Errorf("data race in a child process (%s):\n%s", report.Name(), text)
		}
	})
	// By default, each process sleeps for a second before it exits.
	return fmt.Sprintf(`GORACE=atexit_sleep_ms=0 log_path="%s"`, filepath.Join(dir, "race"))
}
