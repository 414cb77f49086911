package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// strays leaves processes behind in every ordinary way, all holding stdout, and prints their ids.
const strays = `
sleep 600 & echo $!
(cd /; exec env -i sleep 600) & echo $!
(setsid sh -c 'cd /; echo $$ >"$TMPDIR/1"; exec sleep 600' &)
(setsid env -i sh -c 'echo $$ >../tmp/2; exec sleep 600' &)
until [ -s "$TMPDIR/1" ] && [ -s "$TMPDIR/2" ]; do sleep 0.01; done
cat "$TMPDIR/1" "$TMPDIR/2"
echo $$
`

const strayCount = 5

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "be-the-gate" {
		fmt.Fprintln(os.Stderr, beTheGate())
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func beTheGate() error {
	if _, err := TempDir("objects"); err != nil {
		return err
	}
	folder, err := NewFolder()
	if err != nil {
		return err
	}
	_, err = newRunner().Run(context.Background(), Launch{
		Folder: folder, Program: "/bin/sh", Args: []string{"-c", strays + "wait"},
		Line: func(line []byte) { fmt.Printf("%s\n", line) },
	})
	return err
}

func living(pids []string) []string {
	var found []string
	for _, pid := range pids {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
			found = append(found, pid)
		}
	}
	return found
}

func wantEnded(t *testing.T, pids []string) {
	t.Helper()
	if len(pids) != strayCount {
		t.Errorf("the script printed %q", pids)
	}
	for _, text := range living(pids) {
		t.Errorf("process %s of %q lives on", text, pids)
		pid, _ := strconv.Atoi(text)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func TestTreeEndsWithTheProgram(t *testing.T) {
	for _, ending := range []string{"", "sleep 0.3"} {
		wantEnded(t, strings.Fields(mustRun(t, newRunner(), shell(t, strays+ending)).Stdout))
	}
}

func TestTreeEndsOnCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pids []string
	launch := shell(t, "trap '' TERM"+strays+"wait")
	launch.Line = func(line []byte) {
		if pids = append(pids, string(line)); len(pids) == strayCount {
			cancel()
		}
	}
	if _, err := newRunner().Run(ctx, launch); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	wantEnded(t, pids)
}

func TestOtherRunsAreLeftAlone(t *testing.T) {
	runner := newRunner()
	launch := shell(t, `echo started; until [ -e done ]; do sleep 0.02; done`)
	launch.Line = func([]byte) {
		if _, err := runner.Run(t.Context(), shell(t, strays)); err != nil {
			t.Error(err)
		}
		if err := os.WriteFile(filepath.Join(launch.Folder.Work, "done"), nil, 0o600); err != nil {
			t.Error(err)
		}
	}
	if got := mustRun(t, runner, launch); got.ExitCode != 0 {
		t.Error(got.Status)
	}
}

func TestUntraceableHolderOfStdoutIsNotWaitedFor(t *testing.T) {
	launch := shell(t, `(cd /; setsid env -i sh -c 'echo $$ >"$0"; exec sleep 600' "$TMPDIR/pid" &)
		until [ -s "$TMPDIR/pid" ]; do sleep 0.01; done; cat "$TMPDIR/pid"`)
	pid, err := strconv.Atoi(strings.TrimSpace(mustRun(t, newRunner(), launch).Stdout))
	if err != nil {
		t.Fatal(err)
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
}

func TestNothingOutlivesAKilledGate(t *testing.T) {
	temp := t.TempDir()
	bystander := filepath.Join(temp, "gtwy-gate-another-run")
	if err := os.Mkdir(bystander, 0o700); err != nil {
		t.Fatal(err)
	}
	gate := exec.Command(os.Args[0], "be-the-gate")
	gate.Env, gate.Stderr = append(os.Environ(), "TMPDIR="+temp), os.Stderr
	gate.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := gate.StdoutPipe()
	if err == nil {
		err = gate.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var pids []string
	for lines := bufio.NewScanner(stdout); len(pids) < strayCount && lines.Scan(); {
		pids = append(pids, lines.Text())
	}
	left := func() []string {
		folders, _ := filepath.Glob(filepath.Join(temp, "*"))
		return folders
	}
	if len(living(pids)) != strayCount || len(left()) != 3 {
		t.Errorf("before the kill: processes %q, folders %q", living(pids), left())
	}

	_ = syscall.Kill(-gate.Process.Pid, syscall.SIGKILL)
	_ = gate.Wait()
	for deadline := time.Now().Add(20 * time.Second); len(left()) > 1 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	wantEnded(t, pids)
	if folders := left(); len(folders) != 1 || folders[0] != bystander {
		t.Errorf("left: %q", folders)
	}
}

func TestRunAsAnotherUser(t *testing.T) {
	runner := NewRunner(Options{Parallel: 1, Silence: time.Minute, RunAs: &User{UID: 65534, GID: 65534}})
	launch := shell(t, `{ id -u; id -G; cat /dev/stdin settings; } >/dev/stderr`+strays)
	launch.Stdin = "prompt\n"
	if err := os.WriteFile(filepath.Join(launch.Folder.Work, "settings"), []byte("settings\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := runner.Run(t.Context(), launch)
	if os.Geteuid() != 0 {
		if err == nil {
			t.Error("it ran, though only root can change user")
		}
		return
	}
	if err != nil || got.Stderr != "65534\n65534\nprompt\nsettings\n" {
		t.Errorf("got %q, %v", got.Stderr, err)
	}
	wantEnded(t, strings.Fields(got.Stdout))
}
