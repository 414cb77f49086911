package fakegithub

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"strings"
)

// Files maps paths to their new content, or to Deleted.
type Files map[string]string

// Deleted removes a file.
const Deleted = "\x00deleted"

// Commit adds a commit to a branch, which starts at main if it is new, and returns its id.
func (s *Server) Commit(branch string, files Files) string {
	s.mu.Lock()
	serial := s.nextID()
	s.mu.Unlock()

	var script strings.Builder
	fmt.Fprintf(&script, "commit refs/heads/%s\nmark :1\ncommitter Test <test@example.com> %d +0000\ndata 7\nChange\n", branch, moment(serial).Unix())
	if parent := s.Tip(branch); parent != "" {
		fmt.Fprintf(&script, "from %s\n", parent)
	} else if branch != "main" {
		fmt.Fprintf(&script, "from %s\n", s.Tip("main"))
	}
	for path, content := range files {
		if content == Deleted {
			fmt.Fprintf(&script, "D %s\n", path)
		} else {
			fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
		}
	}
	return s.git(script.String()+"\nget-mark :1\n", "fast-import", "--quiet")
}

// Tip is a branch's commit, or "" if there is no such branch.
func (s *Server) Tip(branch string) string {
	return s.git("", "for-each-ref", "--format=%(objectname)", "refs/heads/"+branch)
}

// Git runs git in the server's repository, and returns its output without the last newline.
func (s *Server) Git(args ...string) string { return s.git("", args...) }

func (s *Server) git(stdin string, args ...string) string {
	cmd := exec.Command("git", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = s.Dir, s.gitEnv(), strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Errorf("fake GitHub: git %v: %v: %s", args, err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (s *Server) gitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// serveGit serves fetches, as of a private repository.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	level := s.permissions["contents"]
	s.mu.Unlock()
	if name, token, _ := r.BasicAuth(); name != "x-access-token" || token != s.Token {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	}
	if level == "none" {
		http.Error(w, "Repository not found.", http.StatusNotFound)
		return
	}
	if strings.Contains(r.URL.String(), "receive-pack") {
		s.t.Errorf("fake GitHub: surprise push")
		return
	}
	program, err := exec.LookPath("git")
	if err != nil {
		s.t.Error(err)
		return
	}
	body, _ := io.ReadAll(r.Body) // CGI takes no chunked body, and git reports a short one
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	backend := cgi.Handler{
		Path:   program,
		Args:   []string{"-c", "uploadpack.allowFilter=true", "http-backend"},
		Root:   "/" + Repository + ".git",
		Env:    append(s.gitEnv(), "GIT_PROJECT_ROOT="+s.Dir, "GIT_HTTP_EXPORT_ALL=1"),
		Stderr: io.Discard,
	}
	backend.ServeHTTP(w, r)
}
