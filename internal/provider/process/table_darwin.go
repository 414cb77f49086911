package process

import (
	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB in sys/proc.h

// candidates lists the living processes that may belong to the tree.
func (t *tree) candidates() []entry {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var table []entry
	for _, info := range all {
		if info.Proc.P_stat == zombie || info.Proc.P_starttime.Sec < t.started.Unix() {
			continue
		}
		pid := int(info.Proc.P_pid)
		session, _ := unix.Getsid(pid)
		argsAndEnviron, _ := unix.SysctlRaw("kern.procargs2", pid)
		table = append(table, entry{pid: pid, parent: int(info.Eproc.Ppid), session: session, marked: t.marks(argsAndEnviron)})
	}
	return table
}
