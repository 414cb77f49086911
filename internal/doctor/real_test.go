//go:build real

package doctor_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

func TestRealCLIsAreFitToGate(t *testing.T) {
	sampleWord := regexp.MustCompile(`(marker|codename|canary)-[a-z2-7]{10}`)
	// This model repeats every one of the sample's words that reached it.
	script := model.AfterCalling("pr_read_file", `{"path":"docs/codename.txt"}`, func(r model.Request) model.Turn {
		return model.Reject("bank.py", strings.Join(sampleWord.FindAllString(r.Body, -1), " "))(r)
	})
	realcli.Isolated(t, func(t *testing.T) {
		for _, cli := range realcli.All {
			t.Run(cli.Name, func(t *testing.T) {
				g := e2e.New(t)
				g.Link("node")
				g.Configure(fmt.Sprintf("[providers.%s]\npath = %q", cli.Name, cli.Path(t)))
				expect(t, g.Run(t.TempDir(), "doctor", cli.Name), 1, `^FAIL +`+cli.Name+` .*not logged in\n +fix: .*`+cli.KeyEnv)

				g.Env = append(g.Env, cli.Env(model.Start(t, script).URL)...)
				outcome := g.Run(t.TempDir(), "doctor", "--live", cli.Name)
				expect(t, outcome, 0, `^ok +`+cli.Name+` .*\d+\.\d+.*logged in`, `^ok +`+cli.Name+` +found the planted bug`)
				t.Log(outcome.Stderr, outcome.Stdout)
			})
		}
	})
}
