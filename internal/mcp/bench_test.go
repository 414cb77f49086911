package mcp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

// BenchmarkStartToToolList also reports the size of the list, and of the idle server where /proc tells it.
func BenchmarkStartToToolList(b *testing.B) {
	g := e2e.New(b)
	idle := connect(b, g)
	listed := idle.send("tools/list", arguments{})
	for b.Loop() {
		c := connect(b, g)
		c.tools()
		b.StopTimer()
		c.kill()
		b.StartTimer()
	}
	b.ReportMetric(float64(len(listed.String())), "list-bytes")
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", idle.process.Process.Pid))
	if _, rest, found := strings.Cut(string(status), "VmRSS:"); found {
		var kibibytes float64
		_, _ = fmt.Sscan(rest, &kibibytes)
		b.ReportMetric(kibibytes/1024, "idle-MiB")
	}
}

// BenchmarkPingDuringALargeCapture reports the slowest ping while 2,000 changed files are captured and reviewed.
func BenchmarkPingDuringALargeCapture(b *testing.B) {
	g, repo := e2e.New(b), changedRepo(b, "preflight")
	for i := range 2000 {
		repo.Write(fmt.Sprintf("dir%d/file%d.txt", i%50, i), strings.Repeat(fmt.Sprintln("a line of file", i), 200))
	}
	c := connect(b, g)
	var slowest time.Duration
	for b.Loop() {
		done := make(chan document, 1)
		go func() { done <- c.result("review_run", arguments{"workingDir": repo.Dir}) }()
		for len(done) == 0 {
			sent := time.Now()
			c.send("ping", arguments{})
			slowest = max(slowest, time.Since(sent))
			time.Sleep(5 * time.Millisecond)
		}
		(<-done).expect(b, "structuredContent.decision", approved)
	}
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ping-ms")
}

// BenchmarkRequestToAnInstantProvider is a synchronous request: with a worker that is running, and as a server's first.
func BenchmarkRequestToAnInstantProvider(b *testing.B) {
	g := e2e.New(b)
	g.Configure("[providers.claude]\ncommand = [\"sh\", \"-c\", \"echo done\"]")
	request := func(b *testing.B, c *client) {
		c.result("claude_request", arguments{"prompt": "Hello."}).expect(b, "structuredContent.exitCode", "0")
	}
	b.Run("later", func(b *testing.B) {
		c := connect(b, g)
		for request(b, c); b.Loop(); {
			request(b, c)
		}
	})
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			c := connect(b, g)
			b.StartTimer()
			request(b, c)
			b.StopTimer()
			c.kill()
			b.StartTimer()
		}
	})
}

// BenchmarkWorkspaceTools times the tools that only a remote server has, with HTTP and the check of the token.
func BenchmarkWorkspaceTools(b *testing.B) {
	g, root := e2e.New(b), b.TempDir()
	g.Configure(workspace("app", changedRepo(b, "preflight").Dir))
	g.Configure(fmt.Sprintf("[[workspaces.allowed_roots]]\nalias = \"src\"\npath = %q", root))
	admin := serveRemote(b, g, newIssuer(b), "requests_per_minute = 100000").as("root", arguments{"scope": "gtwy-gate:admin"})
	admin.call("workspace_create", arguments{"alias": "first", "root": "src", "slug": "first"})
	calls := 0
	for tool, next := range map[string]func(fresh string) arguments{
		"workspace_list":   func(string) arguments { return nil },
		"workspace_get":    func(string) arguments { return arguments{"alias": "app"} },
		"workspace_create": func(fresh string) arguments { return arguments{"alias": fresh, "root": "src", "slug": fresh} },
		"workspace_register_existing_repo": func(fresh string) arguments {
			return arguments{"alias": fresh, "path": filepath.Join(root, "first")}
		},
	} {
		b.Run(tool, func(b *testing.B) {
			for b.Loop() {
				calls++
				admin.call(tool, next(fmt.Sprint("w", calls)))
			}
		})
	}
}
