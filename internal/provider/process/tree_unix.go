//go:build unix

package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// killRounds bounds the wait for a process that the kernel cannot end at once.
	killRounds = 400
	killPause  = 5 * time.Millisecond
)

// tree is a program with everything that it started. A process belongs to it if it
// is in the program's session, bears the mark of its folder, or descends from one that does.
// So leaving the session and its parent, as a daemon does, is not enough to get away.
type tree struct {
	folder  string
	leader  int // 0 when not known
	started time.Time
}

// entry is one living process in the system's table.
type entry struct {
	pid, parent, session int
	marked               bool
}

func startTree(cmd *exec.Cmd, launch Launch, options Options) (*tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if user := options.RunAs; user != nil {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID)}
	}
	started := time.Now()
	if err := startConfined(cmd, launch, options.Private); err != nil {
		return nil, err
	}
	return &tree{folder: launch.Folder.root, leader: cmd.Process.Pid, started: started}, nil
}

func killAbandoned(folder string) { (&tree{folder: folder}).kill() }

func (t *tree) askToEnd() { _ = unix.Kill(-t.leader, unix.SIGTERM) }

// kill looks again after each round, for what was forked during it.
func (t *tree) kill() {
	for range killRounds {
		members := t.members(t.candidates())
		if t.leader != 0 {
			_ = unix.Kill(-t.leader, unix.SIGKILL)
		}
		killed := false
		for pid := range members {
			_ = unix.Kill(-pid, unix.SIGKILL) // its group, if it leads one
			killed = unix.Kill(pid, unix.SIGKILL) == nil || killed
		}
		if !killed {
			return
		}
		time.Sleep(killPause)
	}
}

func (t *tree) members(table []entry) map[int]bool {
	members := map[int]bool{}
	for grown := true; grown; {
		grown = false
		for _, p := range table {
			if !members[p.pid] && (p.marked || members[p.parent] || (t.leader != 0 && p.session == t.leader)) {
				members[p.pid], grown = true, true
			}
		}
	}
	return members
}

// readLeftOver reads what is already in a pipe, and takes an empty one as ended.
func readLeftOver(pipe *os.File, p []byte) (n int, err error) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	if controlErr := raw.Control(func(fd uintptr) { n, err = unix.Read(int(fd), p) }); controlErr != nil {
		return 0, controlErr
	}
	if n == 0 || errors.Is(err, unix.EAGAIN) {
		return 0, io.EOF
	}
	return max(n, 0), err
}

// marks reports whether an environment was handed down from the tree's program.
func (t *tree) marks(environ []byte) bool {
	return bytes.Contains(environ, []byte("HOME="+t.folder+"/")) || bytes.Contains(environ, []byte("TMPDIR="+t.folder+"/"))
}
