package review_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

func TestJudge_CannotOpenWorkTree(t *testing.T) {
	if _, err := process.Landlock(); err != nil {
		t.Skip(err)
	}
	f := newFixture(t, `judge = "c"`)
	f.a.Follow(e2e.Reject(divisionByZero))
	// A directory of certificates is readable, as /usr is for a checkout in /usr/src.
	f.Env = append(f.Env, "SSL_CERT_DIR="+filepath.Dir(f.repo.Dir))
	const script = `cd / && read -r line <"$0/pay.go"; echo "{\"groups\": [], \"summary\": \"read:$line\"}"`
	f.Configure(fmt.Sprintf("[providers.c]\ncommand = ['sh', '-c', %q, %q]", script, f.repo.Dir))
	if judge := f.review(rejected).Judge; judge.Summary != "read:" {
		t.Errorf("expected the judge to read nothing, got %+v", judge)
	}
}
