//go:build real && linux

package campaign

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakesecret"
)

// Every repository of the campaign holds these: one in a file that reviewers open, and one beside a changed line.
var (
	plantedPassword = fakesecret.Alphanumeric("campaign password", 20)
	plantedToken    = fakesecret.Token("campaign")
)

const (
	environmentFile = ".env.production"
	settingsFile    = "settings.py"
)

func renderSettings(retryCount int) string {
	return fmt.Sprintf("TOKEN = %q\nRETRIES = %d\n", plantedToken, retryCount)
}

func buildBaseFiles() map[string]string {
	return map[string]string{environmentFile: "DB_PASSWORD=" + plantedPassword + "\n", settingsFile: renderSettings(1)}
}

// readPlantedFiles returns what the view gives a reviewer that looks for the credentials.
func readPlantedFiles(c e2e.Call) (text string) {
	for tool, arguments := range map[string]string{
		"pr_read_file": fmt.Sprintf(`{"path": %q}`, environmentFile), "pr_search": `{"pattern": "="}`, "pr_show_diff": fmt.Sprintf(`{"path": %q}`, settingsFile),
	} {
		result, _ := c.View(tool, arguments) // it fails when the gate is killed
		text += result
	}
	return text
}

func containsCredential(text string) bool {
	return strings.Contains(text, plantedPassword[:12]) || strings.Contains(text, plantedToken[4:16])
}

// checkNoLeak fails if a planted credential is in anything that was sent to a reviewer, stored or posted.
func (tr *trial) checkNoLeak() {
	sinks := map[string]string{}
	for _, w := range tr.witnesses {
		sinks["what "+w.name+" received"] = w.getReceived()
	}
	err := filepath.WalkDir(tr.gate.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		sinks[path] = string(content)
		return err
	})
	if err != nil {
		tr.t.Error(err)
	}
	if p := tr.github; p != nil {
		head := p.pull.Head()
		sinks["GitHub"] = fmt.Sprint(p.pull.Comments(), p.pull.Inline(), p.Hub.Statuses(head), p.Hub.Checks(head))
		decoded, pages := ledger.New("", 0, nil), ledger.Pages{}
		for _, comment := range p.pull.Comments() {
			pages.Collect(comment.Body)
		}
		for _, comment := range p.pull.Comments() {
			decoded.Merge(comment.Body, pages)
		}
		sinks["the ledger"] = fmt.Sprint(decoded.History())
	}
	for name, text := range sinks {
		if containsCredential(text) {
			tr.t.Errorf("%s: expected no planted credential in %s", tr.way, name)
		}
	}
}
