//go:build real

package reason

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

func asCodex(t testing.TB, script *Script) *e2e.Gate {
	server := model.Start(t, func(r model.Request) model.Turn {
		if r.Effort != DefaultEffort {
			t.Errorf("the effort is %q", r.Effort)
		}
		text, err := script.Answer(r.Context, r.Prompt)
		if err != nil {
			return model.Turn{Fault: model.OutOfQuota}
		}
		return model.Turn{Answer: text}
	})
	g := e2e.New(t)
	g.Link("node")
	g.Env = append(g.Env, realcli.Codex.Env(server.URL)...)
	g.Configure(fmt.Sprintf("[providers.codex]\npath = %q", realcli.Codex.Path(t.(*testing.T))))
	return g
}

func TestRealHowARunEnds(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		for _, c := range Cases() {
			t.Run(c.Name, func(t *testing.T) { c.checkCommand(t, asCodex) })
		}
	})
}

func TestRealCancelLeavesNoProcess(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		s := checkCancel(t, asCodex)
		environments, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, file := range environments {
			if text, _ := os.ReadFile(file); bytes.Contains(text, []byte("CODEX_HOME="+s.Temp)) {
				t.Errorf("%s is still running", filepath.Dir(file))
			}
		}
	})
}

func TestRealResumeAfterAKill(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) { checkResume(t, asCodex, os.Kill) })
}
