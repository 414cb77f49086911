//go:build real && linux

package review_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/postgres"
)

func TestRealPostgreSQL_RejectionSurvivesOutageAndReachesOtherMachine(t *testing.T) {
	f := newFixture(t)
	server := postgres.Start(t)
	f.Configure(fmt.Sprintf("[persistence]\nbackend = 'postgres'\ndsn = %q", server.Database()))
	f.a.Follow(e2e.Steps(func(c e2e.Call) e2e.Reply {
		server.Stop()
		return e2e.Reject(divisionByZero)(c)
	}, e2e.Approve))
	if outcome := f.Run(f.repo.Dir, "run", "--reviewers", "a"); outcome.Exit == 0 || !strings.Contains(outcome.Stderr, "hint:") {
		t.Errorf("expected a failure with a next step, got %+v", outcome)
	}
	server.Resume()
	id := f.review(rejected).Findings[0].ID
	f.wantCalls(1, 1)

	_, providers, _ := strings.Cut(f.Config(), "[providers")
	f.Gate = e2e.New(t)
	f.Configure("[providers" + providers)
	f.repo = cloneMain(f.repo)
	f.repo.Write("pay.go", defectiveFee)
	f.review(rejected)
	f.wantCalls(0, 0)
	f.repo.Append("other.go", "// more\n")
	f.expectOpen(id)
}
