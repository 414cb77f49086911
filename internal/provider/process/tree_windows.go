package process

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tree is a job object, which holds a program and everything that it starts.
// Windows ends them all when its handle is closed, also by the death of the gate.
type tree struct{ job windows.Handle }

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func startTree(cmd *exec.Cmd, launch Launch, options Options) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job: job}
	// Suspended, the program cannot start a child before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if err := startConfined(cmd, launch, options.Private); err != nil {
		t.kill()
		return nil, err
	}
	if err := t.adopt(cmd.Process.Pid); err != nil {
		t.kill()
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Process.Release())
	}
	return t, nil
}

func (t *tree) adopt(pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// killAbandoned has nothing to do: the job ended with the gate.
func killAbandoned(string) {}

// askToEnd ends the job, as Windows has no gentler signal for a program without a console.
func (t *tree) askToEnd() { _ = windows.TerminateJobObject(t.job, 1) }

func (t *tree) kill() {
	t.askToEnd()
	_ = windows.CloseHandle(t.job)
}

// readLeftOver reads on to the end of a pipe, which nothing outside the ended job can hold open.
func readLeftOver(pipe *os.File, p []byte) (int, error) {
	if err := pipe.SetReadDeadline(time.Time{}); err != nil {
		return 0, err
	}
	return pipe.Read(p)
}
