package view

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestMain(m *testing.M) {
	gitrepo.Isolate()
	os.Exit(m.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t testing.TB, r *gitrepo.Repo) *Server {
	t.Helper()
	repo, err := evidence.Open(t.Context(), r.Dir)
	check(t, err)
	defer repo.Close()
	snapshot, err := repo.Capture(t.Context(), evidence.Selection{}, t.TempDir())
	check(t, err)
	t.Cleanup(snapshot.Close)
	server, err := Start(snapshot)
	check(t, err)
	t.Cleanup(server.Close)
	return server
}

// reviewer is an MCP client that holds a grant.
type reviewer struct {
	*Grant
	t      *testing.T
	client *client.Client
}

func dial(t *testing.T, url string, options ...transport.StreamableHTTPCOption) (*client.Client, error) {
	c, err := client.NewStreamableHttpClient(url, options...)
	check(t, err)
	t.Cleanup(func() { c.Close() })
	check(t, c.Start(t.Context()))
	_, err = c.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "test", Version: "1"}}})
	return c, err
}

func connect(t *testing.T, server *Server) reviewer {
	grant := server.Grant()
	c, err := dial(t, grant.URL())
	check(t, err)
	return reviewer{grant, t, c}
}

func (r reviewer) call(tool, args string) (text string, isError bool) {
	r.t.Helper()
	result, err := r.client.CallTool(r.t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "pr_" + tool, Arguments: json.RawMessage(args)}})
	if err != nil {
		return err.Error(), true
	}
	if text = mcp.GetTextFromContent(result.Content[0]); len(text) >= 30_000 || !utf8.ValidString(text) {
		r.t.Errorf("%s %s gives %d bytes, or invalid UTF-8", tool, args, len(text))
	}
	return text, result.IsError
}

var (
	fenced     = regexp.MustCompile(`(?s)\n<<<(\w{16}) [^\n]*\n(.*)(\w{16})>>>\n(.*)$`)
	resumption = regexp.MustCompile(`(\w+)=(\d+)`)
)

// all follows the footers to the end, as a model would, and joins the data. It drops what a page adds to a cut line.
func (r reviewer) all(tool, args string) (data string, pages int) {
	r.t.Helper()
	for more := ""; ; pages++ {
		text, isError := r.call(tool, "{"+args+more+"}")
		found := fenced.FindStringSubmatch(text)
		if isError || found == nil || found[1] != found[3] {
			r.t.Fatalf("%s%s: %.300s", args, more, text)
		}
		page, footer := found[2], found[4]
		if strings.Contains(more, "start_byte") && tool == "read_file" {
			_, page, _ = strings.Cut(page, "\t")
		}
		if strings.Contains(footer, "start_byte=") {
			page = strings.TrimSuffix(page, "\n")
		}
		data, more = data+page, ""
		for _, argument := range resumption.FindAllStringSubmatch(footer, -1) {
			more += fmt.Sprintf(",%q:%s", argument[1], argument[2])
		}
		if more == "" {
			return data, pages + 1
		}
	}
}

func sample(t testing.TB) *gitrepo.Repo {
	r := gitrepo.Feature(t, map[string]string{"src/a.go": "one\nold\n", "gone": "bye\n", ".gitignore": "ignored\n"})
	r.Write("src/a.go", "one\nstaged\n")
	r.Git("add", ".")
	r.Write("src/a.go", "one\nNew(x)\n")
	r.Remove("gone")
	r.Write("ignored", "PRIVATE\n")
	r.Symlink("link", "ignored")
	r.Symlink("folder", "src")
	r.Write("empty", "")
	r.Write("image", strings.Repeat("\x00\x01\x02\xff", 99))
	r.Write("nul.sh", "some text\x00 and New(y)\u202E\n")
	r.Write("utf16", "\xff\xfeN\x00e\x00w\x00(\x00\xe9\x00\n\x00")
	r.Write("odd\nname", "odd\n")
	r.Git("init", "--quiet", "nested")
	r.Write("nested/file", "PRIVATE\n")
	return r
}

func TestTools(t *testing.T) {
	repo := sample(t)
	r := connect(t, serve(t, repo))
	repo.Write("src/a.go", "PRIVATE, and written after the capture\n")
	for _, c := range []struct {
		tool, args, want string
		isError          bool
	}{
		{"read_file", `{"path": "src/a.go"}`, "1\tone\n2\tNew(x)\n", false},
		{"read_file", `{"path": " ./src\\a.go", "side": "Base", "start_line": "2", "end_line": 9.0}`, "instructions\n2\told\n", false},
		{"read_file", `{"path": "src/a.go", "end_line": 1, "side": null}`, "Lines 1-1 of 2.", false},
		{"read_file", `{"path": "src/a.go", "offset": 2}`, `no argument "offset"`, false},
		{"read_file", `{"path": "link"}`, "symbolic link", false},
		{"read_file", `{"path": "empty"}`, "is empty", false},
		{"read_file", `{"path": "image"}`, "not text: 396 bytes", false},
		{"read_file", `{"path": "nested"}`, "submodule", false},
		{"read_file", `{"path": "nul.sh"}`, "text⟦U+0000⟧ and New(y)⟦U+202E⟧", false},
		{"read_file", `{"path": "odd⟦U+000A⟧name"}`, "1\todd\n", false},
		{"read_file", `{"path": "gone"}`, "try the other side", true},
		{"read_file", `{"path": "ignored"}`, "no file", true},
		{"read_file", `{"path": "folder/a.go"}`, "no file", true},
		{"read_file", `{"path": "nested/file"}`, "no file", true},
		{"read_file", `{"path": ".git/config"}`, "no file", true},
		{"read_file", `{"path": "../ignored"}`, "no file", true},
		{"read_file", `{"path": ` + strconv.Quote(repo.Path("ignored")) + `}`, "no file", true},
		{"read_file", `{"path": "a\u0000b"}`, "not inside", true},
		{"read_file", `{"path": "src"}`, "is a folder", true},
		{"read_file", `{}`, "path is required", true},
		{"read_file", `{"path": "src/a.go", "start_line": 3}`, "the last line is 2", true},
		{"read_file", `{"path": "src/a.go", "start_byte": 99}`, "past the end of line 1", true},
		{"read_file", `{"path": "src/a.go", "start_line": 1.5}`, "whole number", true},
		{"read_file", `{"path": "src/a.go", "side": "haed"}`, `"head"`, true},
		{"search", `{"pattern": "New("}`, "nul.sh:1:some text⟦U+0000⟧ and New(y)⟦U+202E⟧\nsrc/a.go:2:New(x)\nutf16:1:New(é\n", false},
		{"search", `{"pattern": "^new\\(.\\)$", "regexp": "true", "ignore_case": true}`, "Matches 1-1 of 1.", false},
		{"search", `{"pattern": "old", "side": "base", "folder": "src/a.go"}`, "src/a.go:2:old", false},
		{"search", `{"pattern": "RIVAT"}`, "No matches", false},
		{"search", `{"pattern": "a|b"}`, "set regexp=true", false},
		{"search", `{"pattern": "(", "regexp": true}`, "RE2", true},
		{"search", `{"pattern": "x", "folder": "none"}`, "no folder", true},
		{"list_files", `{"side": "base"}`, ".gitignore\ngone\nsrc/a.go\n", false},
		{"list_files", `{"contains": "NAME"}`, "instructions\nodd⟦U+000A⟧name\n", false},
		{"list_files", `{"folder": "none"}`, "no folder", true},
		{"show_diff", `{}`, "Changed files (10)", false},
		{"show_diff", `{"path": "src/a.go"}`, "-old\n+New(x)\n=== \"src/a.go\": modified; staged content that a later edit supersedes\n", false},
		{"show_diff", `{"path": "image"}`, "not shown (not text)", false},
		{"show_diff", `{"path": ".gitignore"}`, "not a changed file", true},
	} {
		if text, isError := r.call(c.tool, c.args); isError != c.isError || !strings.Contains(text, c.want) || strings.Contains(text, "PRIVATE") {
			t.Errorf("%s %s: error %t, %q", c.tool, c.args, isError, text)
		}
	}
	want := []string{"empty", "image", "link", "nested", "nul.sh", "odd\nname", "src/a.go"}
	if r.Broken() != nil || !slices.Equal(r.Opened(), want) {
		t.Errorf("broken: %v; opened %q", r.Broken(), r.Opened())
	}
}

func TestPagesAddUpToTheWhole(t *testing.T) {
	text := strings.Repeat("a short line\r\n", 3000) + strings.Repeat("é\x00世界 long ", 7000) + "NEEDLE\n\nlast\n"
	repo := gitrepo.New(t)
	repo.Write("big", text)
	for i := range 150 {
		repo.Write(fmt.Sprintf("many/%s%03d", strings.Repeat("n", 200), i), "")
	}
	r := connect(t, serve(t, repo))

	var numbered, added strings.Builder
	for i, line := range slices.Collect(strings.Lines(plain.Text(text))) {
		fmt.Fprintf(&numbered, "%d\t%s", i+1, line)
		added.WriteString("+" + line)
	}
	if got, pages := r.all("read_file", `"path": "big"`); got != numbered.String() || pages < 5 {
		t.Errorf("read %d bytes in %d pages, want %d bytes", len(got), pages, numbered.Len())
	}
	if got, _ := r.all("show_diff", `"path": "big"`); !strings.HasSuffix(got, "@@\n"+added.String()) {
		t.Errorf("the diff has %d bytes", len(got))
	}
	if got, pages := r.all("search", `"pattern": "short"`); strings.Count(got, "\n") != 3000 || !strings.HasSuffix(got, "big:3000:a short line\n") || pages != 15 {
		t.Errorf("found %d lines in %d pages", strings.Count(got, "\n"), pages)
	}
	if got, _ := r.all("search", `"pattern": "NEEDLE"`); !strings.Contains(got, "NEEDLE [bytes ") || len(got) > 2*excerptBytes {
		t.Errorf("got %.999q", got)
	}
	if got, _ := r.all("list_files", `"folder": ""`); got != "many/ (150)\nbig\n" {
		t.Errorf("got %.999q", got)
	}
	if got, pages := r.all("list_files", `"folder": "many"`); strings.Count(got, "\n") != 150 || pages != 2 {
		t.Errorf("listed %d files in %d pages", strings.Count(got, "\n"), pages)
	}
}

func TestMissingObjectBreaksTheGrant(t *testing.T) {
	for object, calls := range map[string][][2]string{
		"HEAD:src/a.go": {{"read_file", `{"path": "src/a.go", "side": "base"}`}, {"search", `{"pattern": "absent", "side": "base"}`}, {"show_diff", `{"path": "src/a.go"}`}},
		"HEAD:src":      {{"read_file", `{"path": "src/a.go", "side": "base"}`}, {"list_files", `{"side": "base"}`}, {"search", `{"pattern": "x", "side": "base"}`}},
	} {
		repo := sample(t)
		server, id := serve(t, repo), repo.Git("rev-parse", object)
		repo.Remove(".git/objects/" + id[:2] + "/" + id[2:])
		for _, call := range calls {
			r := connect(t, server)
			if text, isError := r.call(call[0], call[1]); !isError || r.Broken() == nil || !strings.Contains(text, "could not be read") {
				t.Errorf("without %s, %s: %q; broken: %v", object, call, text, r.Broken())
			}
		}
	}
}

func TestEachGrantHasItsOwnSecretAndRecord(t *testing.T) {
	server := serve(t, sample(t))
	first, second := connect(t, server), server.Grant()
	bearer := func(token string) transport.StreamableHTTPCOption {
		return transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + token})
	}
	for _, url := range []string{second.Endpoint(), second.Endpoint() + "/wrong", second.URL() + "x"} {
		if _, err := dial(t, url, bearer("wrong")); err == nil {
			t.Errorf("%s admits a stranger", url)
		}
	}
	c, err := dial(t, second.Endpoint(), bearer(second.Token()))
	check(t, err)
	listed, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
	check(t, err)
	if len(listed.Tools) != len(second.Tools()) || !*listed.Tools[0].Annotations.ReadOnlyHint || !second.Listed() || first.Listed() {
		t.Errorf("listed %+v", listed.Tools)
	}

	var uses atomic.Int32
	first.OnUse(func() { uses.Add(1) })
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { first.call("read_file", `{"path": "src/a.go"}`) })
	}
	calls.Wait()
	first.Close()
	if _, isError := first.call("read_file", `{"path": "link"}`); !isError {
		t.Error("a closed grant answers over MCP")
	}
	if _, isError := first.Call(t.Context(), "pr_list_files", nil); !isError {
		t.Error("a closed grant answers a direct call")
	}
	if uses.Load() != 8 || len(first.Opened()) != 1 || len(second.Opened()) != 0 {
		t.Errorf("%d uses; opened %q and %q", uses.Load(), first.Opened(), second.Opened())
	}
}

func TestOversizedRequestIsRefused(t *testing.T) {
	grant := serve(t, sample(t)).Grant()
	body := `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"` + strings.Repeat(" ", maxRequestBytes) + "}"
	response, err := http.Post(grant.URL(), "application/json", strings.NewReader(body))
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode < 400 || grant.Listed() {
		t.Errorf("status %d", response.StatusCode)
	}
}

func TestManualListsEveryToolAndArgument(t *testing.T) {
	manual, err := os.ReadFile("../../docs/evidence.md")
	check(t, err)
	for _, tool := range tools() {
		var names []string
		for _, p := range tool.parameters {
			names = append(names, "`"+p.name+"`")
		}
		slices.Sort(names)
		if row := "| `" + tool.name + "` | " + strings.Join(names, ", ") + " |"; !strings.Contains(string(manual), row) {
			t.Errorf("the manual lacks %s", row)
		}
	}
}

func FuzzCall(f *testing.F) {
	grant := serve(f, sample(f)).Grant()
	for tool := range uint8(4) {
		f.Add(tool, `{"path": "⟦0xFF⟧nul.sh", "pattern": "e", "folder": "src", "start_line": 1, "start_byte": "3", "skip": 1e99}`)
	}
	f.Fuzz(func(t *testing.T, tool uint8, args string) {
		text, _ := grant.Call(t.Context(), tools()[tool%4].name, json.RawMessage(args))
		if len(text) >= 30_000 || plain.Text(text) != text || grant.Broken() != nil {
			t.Errorf("broken: %v; %q", grant.Broken(), text)
		}
	})
}
