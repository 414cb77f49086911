package evidence

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// git is one way of running the git program: in a folder, with an environment and settings.
type git struct {
	dir      string
	env      []string
	settings []string // name=value
}

// userGit runs git under the user's configuration, but never lets it write an
// index, start a monitor, rewrite history or reach the network.
func userGit(dir string) git {
	return git{dir: dir, env: slices.DeleteFunc(os.Environ(), redirectsGit)}.withEnv(
		"LC_ALL=C",
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_GRAFT_FILE="+os.DevNull+"/none",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=", // for a git that predates GIT_NO_LAZY_FETCH
	).withSettings("core.fsmonitor=", "core.useReplaceRefs=false")
}

// redirectsGit picks the variables that a calling hook or alias sets for its own repository and command.
func redirectsGit(entry string) bool {
	kept := []string{"GIT_CONFIG_", "GIT_EXEC_PATH=", "GIT_ATTR_NOSYSTEM=", "GIT_CEILING_DIRECTORIES=", "GIT_DISCOVERY_ACROSS_FILESYSTEM="}
	return strings.HasPrefix(entry, "GIT_") && !slices.ContainsFunc(kept, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
}

func (g git) withEnv(entries ...string) git {
	g.env = slices.Concat(g.env, entries)
	return g
}

func (g git) withSettings(settings ...string) git {
	g.settings = slices.Concat(g.settings, settings)
	return g
}

// process is one run of git.
type process struct {
	*exec.Cmd
	name   string
	stderr firstBytes
}

func (g git) prepare(ctx context.Context, args ...string) *process {
	var options []string
	for _, setting := range g.settings {
		options = append(options, "-c", setting)
	}
	p := &process{Cmd: exec.CommandContext(ctx, "git", append(options, args...)...), name: args[0]}
	p.Dir, p.Env, p.Stderr = g.dir, g.env, &p.stderr
	p.WaitDelay = 5 * time.Second // a filter's own child may hold the pipes open
	return p
}

// output runs git to its end.
func (g git) output(ctx context.Context, stdin string, args ...string) (string, error) {
	return g.prepare(ctx, args...).output(ctx, stdin)
}

func (p *process) output(ctx context.Context, stdin string) (string, error) {
	var out strings.Builder
	p.Stdout = &out
	p.feed(stdin)
	if err := p.Run(); err != nil {
		return "", p.failure(ctx, err)
	}
	return out.String(), nil
}

func (p *process) feed(stdin string) {
	if stdin != "" {
		p.Stdin = strings.NewReader(stdin)
	}
}

// errEnough lets the reader of a stream end it early, without a failure.
var errEnough = errors.New("read enough")

// stream hands git's output to read as it comes.
func (g git) stream(ctx context.Context, stdin string, read func(*bufio.Reader) error, args ...string) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	p := g.prepare(running, args...)
	p.feed(stdin)
	out, err := p.StdoutPipe()
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		return p.failure(ctx, err)
	}
	readErr := read(bufio.NewReaderSize(out, 64<<10))
	if readErr != nil && !endedEarly(readErr) {
		stop()
		_ = p.Wait() // it was just killed
		if errors.Is(readErr, errEnough) {
			return nil
		}
		return cmp.Or(ctx.Err(), readErr)
	}
	if err := cmp.Or(p.Wait(), readErr); err != nil {
		return p.failure(ctx, err)
	}
	return nil
}

func endedEarly(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// failure words why the process, which has ended, failed.
func (p *process) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return &Error{Category: GitFailed, Cause: "git is not installed", Hint: "install git 2.31 or later and put it on PATH", err: err}
	}
	words := plain.Text(strings.TrimSpace(p.stderr.String()))
	failure := &Error{Category: GitFailed, Cause: fmt.Sprintf("git %s failed: %s", p.name, cmp.Or(words, err.Error())), err: err}
	if regexp.MustCompile(`(?i)unable to read (tree )?\(?[0-9a-f]{40}|could not (read|fetch) [0-9a-f]{40}|bad (tree )?object|not a tree object`).MatchString(words) {
		failure.Hint, failure.err = missingObjectHint, errMissingObject
	}
	return failure
}

// saidNo reports the exit status by which git answers a question with "there is none".
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct{ kept bytes.Buffer }

func (f *firstBytes) Write(p []byte) (int, error) {
	const limit = 4 << 10
	f.kept.Write(p[:min(len(p), limit-f.kept.Len())])
	return len(p), nil
}

func (f *firstBytes) String() string { return f.kept.String() }

// records splits output in which every record ends with the terminator.
func records(out, terminator string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, terminator), terminator)
}

func onePerLine(texts []string) string { return strings.Join(texts, "\n") + "\n" }

// cQuote writes a path the way that git quotes and unquotes it.
func cQuote(path string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(path) {
		switch {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case c < ' ' || c > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}
