package fix

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// outputShown is how much of each end of a command's output goes into its report.
const outputShown = 16 << 10

// Verification is the result of the user's command on one version of the change.
type Verification struct {
	Passed bool   `json:"passed"`
	Status string `json:"status"` // such as "exit status 1"
	Report string `json:"report"` // as the reviewers get it
}

// verify runs a command in a folder as the user would. A command that hangs or floods has failed.
func verify(ctx context.Context, runner *process.Runner, command, dir string) (*Verification, error) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		return nil, fmt.Errorf("--verify needs a shell: %w\nhint: put sh on PATH; Git for Windows has one", err)
	}
	folder, err := process.NewFolder()
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	outcome, err := runner.Run(ctx, process.Launch{
		Folder: folder, Program: shell, Args: []string{"-c", `exec "$0" -c "$1" 2>&1`, shell, command}, Dir: dir,
		Ambient: true, Env: []string{receipt.KeyVariable + "=", "PWD=" + dir},
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	v := &Verification{Passed: err == nil && outcome.ExitCode == 0, Status: outcome.Status}
	if err != nil {
		v.Status = err.Error()
	}
	// The folder is new in every run, and the same result should be the same question.
	output := ends(secret.Redact(strings.ReplaceAll(outcome.Stdout, dir, ".")))
	v.Report = strings.TrimRight("$ "+secret.Redact(command)+"\n"+output, "\n") + "\nResult: " + v.Status + "\n"
	return v, nil
}

// ends keeps the start, where a compiler reports, and the end, where tests do.
func ends(output string) string {
	cut := len(output) - 2*outputShown
	if cut <= 0 {
		return output
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes of output are left out here]\n%s", output[:outputShown], cut, output[len(output)-outputShown:]), "")
}
