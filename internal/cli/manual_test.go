package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/manual"
)

// A page's table lists each flag of its command, except those that it shares with run, and no other.
func TestPagesListTheirCommandsFlags(t *testing.T) {
	for page, words := range map[string]string{
		"receipts": "verify", "hook": "hook install", "replay": "replay", "fix": "fix", "reason": "reason", "install": "init",
	} {
		cmd, _, err := newRoot().Find(strings.Fields(words))
		if err != nil {
			t.Fatal(err)
		}
		listed := map[string]bool{}
		for _, row := range regexp.MustCompile("(?m)^\\| `--([a-z-]+)").FindAllStringSubmatch(manual.Page(t, page), -1) {
			if listed[row[1]] = true; cmd.Flags().Lookup(row[1]) == nil {
				t.Errorf("%s.md lists --%s, which %s does not have", page, row[1], words)
			}
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !listed[flag.Name] && newRunCommand().Flags().Lookup(flag.Name) == nil {
				t.Errorf("%s.md does not list --%s", page, flag.Name)
			}
		})
	}
}

var commandLine = regexp.MustCompile(`(?m)^(?:\$ )?(?:gtwy-gate|go run ./cmd/gtwy-gate) ([^#>\n]+)`)

func TestEveryCommandLineInTheManualParses(t *testing.T) {
	word := regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	for _, example := range append(manual.Examples(t, "sh"), manual.Examples(t, "console")...) {
		for _, line := range commandLine.FindAllStringSubmatch(example.Text, -1) {
			cmd, rest, err := newRoot().Find(word.FindAllString(line[1], -1))
			if err == nil {
				err = cmd.ParseFlags(rest)
			}
			if err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
			if err != nil || !cmd.Runnable() {
				t.Errorf("%s: %s: %v", example.Place, line[0], err)
			}
		}
	}
}

// The examples that need no vendor's CLI are run as they stand, on a change of one file.
func TestTheManualsFirstStepsWork(t *testing.T) {
	for page, first := range map[string]string{
		"README.md": "go run", "evidence.md": "gtwy-gate run", "receipts.md": "gtwy-gate key", "replay.md": "gtwy-gate replay",
	} {
		t.Run(page, func(t *testing.T) {
			g, repo := e2e.New(t), gitrepo.New(t)
			g.Reviewer("claude", e2e.Approve)
			g.Reviewer("codex", e2e.Approve)
			if page != "README.md" {
				repo.Write(".gtwy-gate.toml", `reviewers = ["claude"]`)
			}
			repo.Write("a.txt", "one\n")
			repo.Commit("first")
			repo.Write("a.txt", "two\n")
			repo.Commit("second")
			if err := os.Symlink(e2e.Binary(t), filepath.Join(g.Bin, "gtwy-gate")); err != nil {
				t.Fatal(err)
			}
			ran := 0
			for _, example := range manual.Examples(t, "sh") {
				if !strings.HasPrefix(example.Place, page) || !strings.HasPrefix(example.Text, first) {
					continue
				}
				for line := range strings.Lines(strings.ReplaceAll(example.Text, "go run ./cmd/", "")) {
					if cmd := g.Command(repo.Dir); commandLine.MatchString(line) {
						cmd.Path, cmd.Args = filepath.Join(g.Bin, "sh"), []string{"sh", "-c", line}
						if output, err := cmd.CombinedOutput(); err != nil {
							t.Errorf("%s: %v\n%s", line, err, output)
						}
						ran++
					}
				}
			}
			if ran == 0 {
				t.Errorf("no example starts with %s", first)
			}
		})
	}
}
