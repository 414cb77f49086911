package realcli

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Isolated runs the body of a top-level test in a new process, in network and
// mount namespaces of its own. There the environment holds only a throwaway
// HOME, Go's caches, and a PATH with the CLIs, node, git, go, sh and bash.
func Isolated(t *testing.T, body func(*testing.T)) {
	t.Helper()
	if inside() {
		if err := raiseLoopback(); err != nil {
			t.Fatal(err)
		}
		body(t)
		return
	}
	pattern := "^" + t.Name() + "$"
	if _, subtests, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
		pattern += "/" + subtests
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	test := exec.CommandContext(t.Context(), self, "-test.run", pattern, fmt.Sprint("-test.v=", testing.Verbose()),
		"-test.timeout", flag.Lookup("test.timeout").Value.String(), "-test.parallel", flag.Lookup("test.parallel").Value.String())
	flag.Visit(func(own *flag.Flag) {
		if !strings.HasPrefix(own.Name, "test.") {
			test.Args = append(test.Args, "-"+own.Name+"="+own.Value.String())
		}
	})
	test.Env = environment(t)
	test.Stdout, test.Stderr = t.Output(), t.Output()
	if err := runInNamespaces(test); err != nil {
		t.Fatalf("the isolated test: %v", err)
	}
}

func environment(t *testing.T) []string {
	t.Helper()
	tools := t.TempDir()
	path := []string{tools}
	for _, cli := range All {
		path = append(path, filepath.Dir(cli.installed(t)))
	}
	for _, name := range []string{"node", "git", "go", "sh", "bash"} {
		program, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(program, filepath.Join(tools, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	caches, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatalf("go env: %v", err)
	}
	builds, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	return []string{
		"PATH=" + strings.Join(path, string(os.PathListSeparator)), "HOME=" + t.TempDir(),
		"GOCACHE=" + builds, "GOMODCACHE=" + modules, "GOPROXY=off", "CGO_ENABLED=0",
		cacheEnv + "=" + cache(), outsideEnv + "=" + network(),
		"OCTOKIT_PACKAGES=" + os.Getenv("OCTOKIT_PACKAGES"), // where the fake GitHub finds its schemas
	}
}
