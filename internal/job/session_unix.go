//go:build unix

package job

import "syscall"

// ownSession keeps a signal for the server's process group, or its terminal's end, from a worker.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
