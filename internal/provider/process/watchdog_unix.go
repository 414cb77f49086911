//go:build unix

package process

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// sweeperScript leaves the waiting to a shell, which starts several times faster
// than the gate. The gate is started again only if it left a folder behind.
const sweeperScript = `prefix=$1; shift; read -r _; for left in "$prefix"*; do [ -e "$left" ] && exec "$@"; done`

func startSweeper(leash *os.File, dir, id string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var files []*os.File
	if runtime.GOOS == "linux" {
		// An open file can still be run after an upgrade or `go run` has deleted it.
		if binary, err := os.Open("/proc/self/exe"); err == nil {
			defer binary.Close()
			self, files = "/proc/self/fd/3", []*os.File{binary}
		}
	}
	cmd := exec.Command("/bin/sh", "-c", sweeperScript, "gtwy-gate-watchdog", prefixOf(dir, id), self, sweepArgument, dir, id)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.ExtraFiles = "/", []string{}, leash, files
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a signal for the gate's group must not reach it
	return cmd.Start()
}
