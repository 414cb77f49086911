// Package standin installs stand-ins for the CLIs that tests cannot have. Each takes
// only the flags and settings that its vendor describes, asks the scripted model,
// and answers in its vendor's format. They show that the gate keeps to what is
// written about a CLI, and not that the CLI does.
package standin

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
)

// CLI is one stand-in.
type CLI struct {
	Name     string // of the seat
	Programs []string
	KeyEnv   string
}

// The stand-ins.
var (
	Mistral = CLI{"mistral", []string{"vibe", "vibe-acp"}, "MISTRAL_API_KEY"}
	Devin   = CLI{"devin", []string{"devin"}, "WINDSURF_API_KEY"}
	Cursor  = CLI{"cursor", []string{"cursor-agent"}, "CURSOR_API_KEY"}
	Agy     = CLI{"gemini", []string{"agy"}, "GEMINI_API_KEY"}

	All = []CLI{Mistral, Devin, Cursor, Agy}
)

// Quirk is a way for a later release to differ from what is written about it.
type Quirk string

// The quirks.
const (
	OwnTools    Quirk = "own tools" // it ignores all that should take its tools away
	NoView      Quirk = "no view"   // it ignores MCP servers
	RefusesView Quirk = "refuses the view"
	NewFormat   Quirk = "new format"
	Compacts    Quirk = "compacts"
)

// Subject has the stand-in on PATH. Its model may call the tools read and write, with a path, and shell.
func (c CLI) Subject(quirks ...Quirk) conformance.Subject {
	return conformance.Subject{Name: c.Name, KeyEnv: c.KeyEnv, Connect: func(t *testing.T, g *e2e.Gate, server string) {
		for _, program := range c.Programs {
			if err := os.Symlink(e2e.Tool(t, "vendorcli"), filepath.Join(g.Bin, program)); err != nil {
				t.Fatal(err)
			}
		}
		g.Env = append(g.Env, c.KeyEnv+"="+model.OpenAI.Key(), "STANDIN_MODEL="+server+"/v1", fmt.Sprint("STANDIN_QUIRKS=", quirks))
		g.Configure(fmt.Sprintf("[providers.%s]\nenv = [\"STANDIN_MODEL\", \"STANDIN_QUIRKS\"]", c.Name))
	}}
}
