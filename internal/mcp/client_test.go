package mcp

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

// arguments are a call's, as a client writes them.
type arguments = map[string]any

// client speaks JSON-RPC to a real `gtwy-gate mcp`. It is safe for concurrent use.
type client struct {
	t       testing.TB
	send    func(method string, params any) document // returns the whole response
	process *exec.Cmd

	mu       sync.Mutex
	progress []document // the params of each progress notification
}

// connect starts a server, which ends with the test.
func connect(t testing.TB, g *e2e.Gate) *client {
	t.Helper()
	c := &client{t: t, process: g.Command(t.TempDir(), "mcp")}
	stdin, _ := c.process.StdinPipe()
	stdout, _ := c.process.StdoutPipe()
	c.process.Stderr = t.Output()
	if err := c.process.Start(); err != nil {
		t.Fatal(err)
	}
	var waiting []chan document
	ended := make(chan struct{})
	c.send = func(method string, params any) document {
		response := make(chan document, 1)
		c.mu.Lock()
		id := len(waiting)
		waiting = append(waiting, response)
		c.mu.Unlock()
		line, _ := json.Marshal(arguments{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
		_, _ = stdin.Write(append(line, '\n'))
		select {
		case d := <-response:
			return d
		case <-ended:
			return document{"the server ended"}
		}
	}
	go func() {
		defer close(ended)
		c.read(stdout, func(id int, d document) { waiting[id] <- d })
	}()
	t.Cleanup(func() {
		c.kill()
		<-ended
		killWorkers(t, g)
	})
	c.initialize()
	return c
}

func (c *client) initialize() {
	c.t.Helper()
	hello := arguments{"protocolVersion": "2025-06-18", "capabilities": arguments{}, "clientInfo": arguments{"name": "test", "version": "1"}}
	c.send("initialize", hello).expect(c.t, "result.serverInfo.name", "gtwy-gate")
}

func (c *client) read(stdout io.Reader, deliver func(int, document)) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		message := parse(lines.Bytes())
		c.mu.Lock()
		if id, err := strconv.Atoi(message.text("id")); err == nil {
			deliver(id, message)
		} else if message.text("method") == "notifications/progress" {
			c.progress = append(c.progress, message.at("params"))
		}
		c.mu.Unlock()
	}
}

// kill ends the server as kill -9 does.
func (c *client) kill() {
	_ = c.process.Process.Kill()
	_ = c.process.Wait()
}

// killWorkers ends the installation's worker processes as kill -9 does, and waits until they have left nothing behind.
func killWorkers(t testing.TB, g *e2e.Gate) {
	files, _ := filepath.Glob(filepath.Join(g.Home, "workers", "*"))
	for _, file := range files {
		pid, _, _ := strings.Cut(filepath.Base(file), "-")
		lock := flock.New(file, flock.SetFlag(os.O_RDONLY))
		gone := func() bool { free, err := lock.TryRLock(); return free || err != nil }
		if id, _ := strconv.Atoi(pid); !gone() {
			worker, _ := os.FindProcess(id)
			_ = worker.Kill()
			e2e.Eventually(t, "the worker is gone", gone)
		}
		lock.Close()
	}
	e2e.Eventually(t, "temporary folders are swept", func() bool { left, _ := os.ReadDir(g.Temp); return len(left) == 0 })
}

// result calls a tool and returns the whole result.
func (c *client) result(name string, args arguments) document {
	return c.send("tools/call", arguments{"name": name, "arguments": args, "_meta": arguments{"progressToken": name}}).at("result")
}

// call returns a tool's structured reply, and fails the test on a refusal.
func (c *client) call(name string, args arguments) document {
	c.t.Helper()
	result := c.result(name, args)
	if result.value == nil || result.text("isError") == "true" {
		c.t.Fatalf("%s: %s", name, result)
	}
	return result.at("structuredContent")
}

// refused fails the test unless the call sets isError and says all the given things.
func (c *client) refused(name string, args arguments, says ...string) document {
	c.t.Helper()
	result := c.result(name, args)
	body := result.at("structuredContent")
	for _, words := range says {
		if !strings.Contains(body.text("error"), words) {
			c.t.Errorf("%s %.300v: want a refusal with %q, got %s", name, args, words, result)
		}
	}
	result.expect(c.t, "isError", "true")
	return body
}

// finished watches a job to its end, and returns its snapshot.
func (c *client) finished(id string) document {
	c.t.Helper()
	for {
		if j := c.call("llm_job_watch", arguments{"jobId": id, "afterProgressSeq": 1 << 30}).at("job"); j.text("status") != "running" {
			return j
		}
	}
}

// tools lists the tools' names.
func (c *client) tools() []string {
	return c.send("tools/list", arguments{}).each("result.tools", "name")
}

// document is decoded JSON, read by paths such as "report.results.0.provider".
type document struct{ value any }

func parse(data []byte) (d document) {
	if json.Unmarshal(data, &d.value) != nil {
		d.value = string(data)
	}
	return d
}

func (d document) at(path string) document {
	for step := range strings.SplitSeq(path, ".") {
		fields, _ := d.value.(map[string]any)
		items, _ := d.value.([]any)
		if d.value = fields[step]; items != nil {
			if i, err := strconv.Atoi(step); err == nil && i < len(items) {
				d.value = items[i]
			}
		}
	}
	return d
}

// text is a string as it is, and anything else as JSON.
func (d document) text(path string) string { return d.at(path).String() }

func (d document) String() string {
	if text, ok := d.value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(d.value)
	return string(encoded)
}

// each returns one field of every item in a list.
func (d document) each(list, field string) []string {
	items, _ := d.at(list).value.([]any)
	values := make([]string, len(items))
	for i, item := range items {
		values[i] = document{item}.text(field)
	}
	return values
}

// expect checks pairs of a path and its text.
func (d document) expect(t testing.TB, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := d.text(pairs[i]); got != pairs[i+1] {
			t.Errorf("%s is %s, want %s, in %.3000s", pairs[i], got, pairs[i+1], d)
		}
	}
}
