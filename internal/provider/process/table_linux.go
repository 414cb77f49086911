package process

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// briefRun is too short for process ids to go full circle.
const briefRun = 250 * time.Millisecond

// candidates lists the living processes that may belong to the tree.
func (t *tree) candidates() []entry {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	lowest := t.lowestPID()
	var table []entry
	asOwnerOf(t.folder, func() {
		for _, name := range names {
			if pid, err := strconv.Atoi(name); err == nil && pid >= lowest {
				if p, living := t.describe(pid); living {
					table = append(table, p)
				}
			}
		}
	})
	return table
}

// lowestPID spares a brief run from reading about every process on the machine.
func (t *tree) lowestPID() int {
	load, _ := os.ReadFile("/proc/loadavg")
	newest, err := strconv.Atoi(strings.TrimSpace(string(load[bytes.LastIndexByte(load, ' ')+1:])))
	if err != nil || newest < t.leader || time.Since(t.started) > briefRun {
		return 0
	}
	return t.leader
}

func (t *tree) describe(pid int) (p entry, living bool) {
	dir := "/proc/" + strconv.Itoa(pid)
	stat, _ := os.ReadFile(dir + "/stat")
	var state string
	var group, terminal int
	afterName := string(stat[bytes.LastIndexByte(stat, ')')+1:])
	if _, err := fmt.Sscan(afterName, &state, &p.parent, &group, &p.session, &terminal); err != nil || state == "Z" {
		return entry{}, false
	}
	p.pid = pid
	if self := os.Getpid(); p.parent == self && self != 1 {
		return p, true // the gate started it, since only process 1 adopts orphans
	}
	// A process with a terminal that works in the folder is the user's shell, having a look.
	cwd, _ := os.Readlink(dir + "/cwd")
	if p.marked = terminal == 0 && within(cwd, t.folder); !p.marked {
		environ, _ := os.ReadFile(dir + "/environ")
		p.marked = t.marks(environ)
	}
	return p, true
}

// asOwnerOf calls f with the file access of the folder's owner. In a container
// even root may not look at the processes of the user that reviewers run as.
func asOwnerOf(folder string, f func()) {
	var owner unix.Stat_t
	if unix.Stat(folder, &owner) != nil || os.Geteuid() != 0 || owner.Uid == 0 {
		f()
		return
	}
	onSpentThread(func() {
		_, _ = unix.Setfsgid(int(owner.Gid)), unix.Setfsuid(int(owner.Uid))
		f()
	})
}

// onSpentThread calls f on a thread that ends afterwards, so f may restrict it for good.
func onSpentThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			f()
			return
		}
		// The main thread never ends. While we hold it, the next goroutine gets another.
		defer runtime.UnlockOSThread()
		onSpentThread(f)
	}()
	<-done
}
