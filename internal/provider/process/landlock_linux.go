package process

import (
	"errors"
	"fmt"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The system calls are made here because go-landlock restricts every thread of
// a process, which would take a second start of the gate for each reviewer.
// One thread is restricted instead, and the program is forked from it.

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileRights are those that mean something for a path that is not a folder.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	deviceRights = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// Landlock returns the version of Landlock that confines programs here, or why none does.
func Landlock() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case errno != 0:
		return 0, fmt.Errorf("this kernel does not offer it (%w)", errno)
	case version < 2:
		return 0, errors.New("this kernel's version 1 would stop programs from moving their own files")
	}
	return int(version), nil
}

// startConfined starts cmd under Landlock, or plainly on a kernel without it.
func startConfined(cmd *exec.Cmd, launch Launch, private []string) error {
	version, err := Landlock()
	if err != nil || launch.Ambient || launch.OwnSandbox {
		return cmd.Start()
	}
	rules, err := newRuleset(version, accessFor(launch, private))
	if err != nil {
		return fmt.Errorf("preparing Landlock: %w", err)
	}
	defer unix.Close(rules.fd)
	onSpentThread(func() {
		if err = rules.restrictThread(); err != nil {
			err = fmt.Errorf("applying Landlock: %w", err)
			return
		}
		err = cmd.Start()
	})
	return err
}

type ruleset struct{ fd int }

func newRuleset(version int, access access) (ruleset, error) {
	var handled uint64 = unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1
	if version >= 3 {
		handled |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: handled}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return ruleset{}, errno
	}
	rules := ruleset{fd: int(fd)}
	for _, path := range access.read {
		rules.allow(path, readRights)
	}
	for _, path := range access.write {
		rules.allow(path, handled&^deviceRights)
	}
	return rules, nil
}

// allow leaves closed a path that is missing or that Landlock has no rules for.
func (r ruleset) allow(path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}

func (r ruleset) restrictThread() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(r.fd), 0, 0); errno != 0 {
		return errno
	}
	return nil
}
