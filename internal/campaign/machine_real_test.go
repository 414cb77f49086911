//go:build real && linux

package campaign

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

const roomy = 1 << 30

// disk is a folder with a file system of its own, so that it can really be full.
type disk string

func newDisk(t *testing.T, folder string) disk {
	if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, fmt.Sprint("size=", roomy)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(folder, syscall.MNT_DETACH) }) // removing the folder reports a failure
	return disk(folder)
}

// leave makes the given number of bytes all that is free.
func (d disk) leave(t *testing.T, free int64) {
	var err error
	for range 100 { // a process that is still ending may write in between
		var usage syscall.Statfs_t
		if err = syscall.Statfs(string(d), &usage); err == nil {
			size := max(int64(usage.Blocks-usage.Bfree)*usage.Bsize+free, 1)
			if err = syscall.Mount("", string(d), "", syscall.MS_REMOUNT, fmt.Sprint("size=", size)); err == nil {
				return
			}
		}
	}
	t.Fatal(err)
}

// processes returns the command line of each process whose environment mentions folder, by pid.
func processes(folder string) map[int]string {
	found := map[int]string{}
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if environment, _ := os.ReadFile(file); bytes.Contains(environment, []byte(folder)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
			found[pid] = string(bytes.ReplaceAll(command, []byte{0}, []byte(" ")))
		}
	}
	return found
}

func wantNothingLeft(t *testing.T, temp string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		running := processes(temp)
		files, _ := os.ReadDir(temp)
		if len(running)+len(files) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("left behind: processes %v, files %v", running, files)
		}
	}
}
