package report

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func TestPipedProgressSaysEachThingOnce(t *testing.T) {
	var out strings.Builder
	live := NewLive(&out, []string{"claude"})
	for _, activity := range []string{"thinking", "reading the repository", "thinking"} {
		live.Update(gate.Progress{Reviewer: "claude", Activity: activity, Total: 2})
	}
	live.Update(gate.Progress{Reviewer: "claude", Finished: &gate.Review{Verdict: gate.Approved, Error: "cut off"}})
	live.Close()
	live.Update(gate.Progress{Reviewer: "claude", Activity: "late"})

	var got []string
	for line := range strings.Lines(out.String()) {
		news, _, _ := strings.Cut(line, " [")
		got = append(got, news)
	}
	if diff := cmp.Diff([]string{"claude: 0/2 done, thinking", "claude: 0/2 done, reading the repository", "claude: no verdict"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFrameStaysWithinTheTerminal(t *testing.T) {
	seats := []gate.Progress{
		{Reviewer: "claude", Activity: "reading the repository", Done: 1, Total: 3},
		{Reviewer: "codex", Finished: &gate.Review{Verdict: gate.Approved, Milliseconds: 47_000}},
		{Reviewer: "gemini"},
	}
	for size, want := range map[terminal][]string{
		{columns: 80, rows: 24}: {"⠋ claude  1m23s  1/3 done, reading the repository", "✓ codex     47s  approved", "⠋ gemini  1m23s  waiting"},
		{columns: 24, rows: 3}:  {"⠋ claude  1m23s  1/3 d…", "✓ codex     47s  appro…"},
		{columns: 2, rows: 2}:   {"⠋"},
	} {
		if diff := cmp.Diff(want, frame(seats, 83*time.Second, size)); diff != "" {
			t.Errorf("%+v: %s", size, diff)
		}
	}
}
