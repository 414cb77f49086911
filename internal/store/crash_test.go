package store

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

const writerVariable = "STORE_TEST_WRITE_IN"

func TestMain(m *testing.M) {
	if dir := os.Getenv(writerVariable); dir != "" {
		fmt.Fprintln(os.Stderr, writeUntilKilled(dir))
		os.Exit(1)
	}
	m.Run()
}

// writeUntilKilled opens, appends and closes over and over, and prints the id of each entry that was accepted.
func writeUntilKilled(dir string) error {
	ctx := context.Background()
	for n := 0; ; n++ {
		s, err := Open(ctx, backend(config.SQLite), dir)
		if err != nil {
			return err
		}
		entry := gate.Entry{ID: fmt.Sprint(os.Getpid(), "-", n), Question: strings.Repeat("x", 20_000)}
		if err := s.Append(ctx, thread, entry); err != nil {
			return err
		}
		fmt.Println(entry.ID)
		s.Close()
	}
}

func TestKilledWritersLoseNothingThatWasAccepted(t *testing.T) {
	dir := t.TempDir()
	self, err := os.Executable()
	check(t, err)
	accepted := make([][]string, 8)
	var writers sync.WaitGroup
	for i := range accepted {
		writer := exec.CommandContext(t.Context(), self)
		writer.Env, writer.Stderr = []string{writerVariable + "=" + dir}, t.Output()
		stdout, _ := writer.StdoutPipe()
		check(t, writer.Start())
		writers.Go(func() {
			for lines := bufio.NewScanner(stdout); lines.Scan(); {
				if accepted[i] = append(accepted[i], lines.Text()); len(accepted[i]) > 2*i {
					_ = writer.Process.Kill()
				}
			}
			if _ = writer.Wait(); len(accepted[i]) <= 2*i {
				t.Errorf("writer %d failed", i)
			}
		})
	}
	writers.Wait()
	s := open(t, backend(config.SQLite), dir)
	history, err := s.Load(t.Context(), thread, "", nil)
	check(t, err)
	for _, id := range slices.Concat(accepted...) {
		if !slices.ContainsFunc(history, func(e gate.Entry) bool { return e.ID == id }) {
			t.Errorf("entry %s is lost", id)
		}
	}
	integrity, err := first(t.Context(), s, scanValue[string], `PRAGMA integrity_check`)
	check(t, err)
	equal(t, integrity, "ok")
}
