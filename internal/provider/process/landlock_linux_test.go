package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// probe prints those of the paths on its stdin that it can read.
const probe = `while read -r path; do if cat "$path" >/dev/null 2>&1; then echo "$path"; fi; done` + "\n"

// machine is a folder that holds a user's home, the gate's state and a checkout.
type machine struct {
	t    *testing.T
	root string
}

func newMachine(t *testing.T) machine {
	t.Helper()
	if _, err := Landlock(); err != nil {
		t.Skip("no Landlock:", err)
	}
	root, err := realPath(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := machine{t, root}
	t.Setenv("HOME", m.path("home"))
	return m
}

func (m machine) path(name string) string { return filepath.Join(m.root, name) }

func (m machine) write(name, text string) string {
	m.t.Helper()
	if err := os.MkdirAll(filepath.Dir(m.path(name)), 0o700); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(m.path(name), []byte(text), 0o700); err != nil {
		m.t.Fatal(err)
	}
	return m.path(name)
}

// check runs a probe and wants exactly the open files to be readable.
func (m machine) check(launch Launch, open, closed []string) {
	m.t.Helper()
	closed = append(closed, "home/.ssh/key", "home/notes", "home/state/reviews.db", "repo/main.go", "repo/tools/helper")
	var want []string
	for _, name := range slices.Concat(open, closed) {
		launch.Stdin += m.write(name, "text") + "\n"
		if slices.Contains(open, name) {
			want = append(want, m.path(name))
		}
	}
	launch.Stdin += "/proc/self/environ\n"
	launch.Checkout = []string{m.path("repo")}
	got := mustRun(m.t, NewRunner(Options{Parallel: 1, Silence: time.Minute, Private: []string{m.path("home/state")}}), launch)
	if readable := strings.Fields(got.Stdout); got.ExitCode != 0 || !slices.Equal(readable, want) {
		m.t.Errorf("readable: %q, want %q (%s %s)", readable, want, got.Status, got.Stderr)
	}
}

func TestProgramReadsItsInstallAndNoMore(t *testing.T) {
	for _, test := range []struct {
		program      string
		open, closed []string
	}{
		{program: "tool/review", open: []string{"tool/data/rules"}, closed: []string{"other/file"}},
		{program: "review", closed: []string{"beside"}},
		{program: "repo/tools/review"},
		{program: "repo/node_modules/x/cli.js", closed: []string{"repo/node_modules/x/data"}},
		{program: "home/review"},
		{program: "home/bin/review", closed: []string{"home/lib/x", "home/bin/x"}},
		{program: "home/Downloads/review", closed: []string{"home/Downloads/tax.pdf"}},
		{program: "home/state/review"},
		{program: "home/.local/bin/review", open: []string{"home/.local/lib/x.py"}, closed: []string{"home/.local/share/keyrings/login"}},
		{program: "home/.local/share/tool/1.0/review", open: []string{"home/.local/share/tool/1.0/index.js"}, closed: []string{"home/.local/share/x"}},
		{
			program: "home/state/clis/a/node_modules/@a/cli/bin/a.js",
			open:    []string{"home/state/clis/a/node_modules/@a/native/a"},
			closed:  []string{"home/state/clis/b/node_modules/b"},
		},
	} {
		t.Run(test.program, func(t *testing.T) {
			m := newMachine(t)
			launch := shell(t, "")
			launch.Program, launch.Args = m.write(test.program, "#!/bin/sh\n"+probe), nil
			m.check(launch, test.open, test.closed)
		})
	}
}

func TestInterpreterUnderAVersionManager(t *testing.T) {
	m := newMachine(t)
	t.Setenv("PATH", m.path("home/.lang/shims")+":/usr/bin:/bin")
	m.write("home/.lang/shims/lang", "#!/bin/sh\nexec "+m.write("home/.lang/versions/1/bin/lang", "#!/bin/sh\n"+probe))
	launch := shell(t, "")
	launch.Program, launch.Args = m.write("home/review", "#!/usr/bin/env lang\n"), nil
	m.check(launch, []string{"home/.lang/versions/1/lib/std"}, nil)
}

func TestWrapperScriptReachesNode(t *testing.T) {
	m := newMachine(t)
	t.Setenv("PATH", m.path("home/.nvm/v20/bin")+":/usr/bin:/bin")
	m.write("home/.nvm/v20/bin/node", "#!/bin/sh\n"+probe)
	m.check(shell(t, "exec node"), []string{"home/.nvm/v20/lib/x.js"}, []string{"home/.nvm/other"})
}

func TestNamedPathsAreReadable(t *testing.T) {
	m := newMachine(t)
	if err := os.Symlink(m.path("run/resolv.conf"), m.path("link")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(m.root)
	t.Setenv("SSL_CERT_FILE", "home/ca.pem")
	t.Setenv("SSL_CERT_DIR", m.path("certs"))
	launch := shell(t, probe)
	launch.Args = append(launch.Args, m.path("repo/rules.md"), "--config="+m.path("home/tool.toml"), m.path("repo"))
	launch.Env = []string{"CREDENTIALS=" + m.path("home/cloud.json")}
	launch.Read = []string{m.path("home/models"), m.path("link"), m.path("missing")}
	m.check(launch, []string{"home/ca.pem", "certs/a.0", "repo/rules.md", "home/tool.toml", "home/cloud.json", "home/models/a", "run/resolv.conf"}, nil)
}

func TestCheckoutInsideASystemFolderStaysClosed(t *testing.T) {
	m := newMachine(t)
	system := systemFolders
	t.Cleanup(func() { systemFolders = system })
	systemFolders = append(slices.Clone(system), m.root)
	m.check(shell(t, probe), []string{"share/file"}, nil)
}

func TestProgramWritesOnlyWhereAllowed(t *testing.T) {
	m := newMachine(t)
	kept, login := m.write("tool/data", "kept"), m.write("home/.tool/login", "old")
	other := shell(t, "").Folder
	launch := shell(t, `for path in "$HOME/a" "$TMPDIR/a" a $PATHS; do (echo new >"$path") 2>/dev/null && echo "$path"; done; ln a "$TMPDIR/b"`)
	launch.Env = []string{"PATHS=" + strings.Join([]string{kept, login, m.path("new"), other.Work + "/a"}, " ")}
	launch.Read, launch.Write = []string{m.path("tool")}, []string{m.path("home/.tool")}
	got := mustRun(t, newRunner(), launch)
	if want := []string{launch.Folder.Home + "/a", launch.Folder.Temp + "/a", "a", login}; !slices.Equal(strings.Fields(got.Stdout), want) || got.ExitCode != 0 {
		t.Errorf("wrote %q, want %q: %s", got.Stdout, want, got.Stderr)
	}
	if text, err := os.ReadFile(kept); string(text) != "kept" {
		t.Errorf("the gate reads %q, %v", text, err)
	}
}
