package evidence

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"sync"
)

// object is what git says of an object before its content.
type object struct {
	id, kind string
	size     int64
}

// catFile reads objects through one long-lived git process, which starts on first use.
type catFile struct {
	git git

	mu      sync.Mutex
	closed  bool
	process *process
	in      io.Writer
	out     *bufio.Reader
}

// read returns the named object and the first limit bytes of its content.
func (c *catFile) read(ctx context.Context, name string, limit int64) (found object, content []byte, err error) {
	err = c.each(ctx, []string{name}, func(o object, body io.Reader) error {
		found, content = o, make([]byte, min(o.size, limit))
		_, err := io.ReadFull(body, content)
		return err
	})
	return found, content, err
}

// each visits the named objects in order. Git does not wait for one to be read before it looks for the next.
func (c *catFile) each(ctx context.Context, names []string, visit func(o object, body io.Reader) error) (err error) {
	if len(names) == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.start(ctx); err != nil {
		return err
	}
	p, in := c.process, c.in
	defer context.AfterFunc(ctx, func() { _ = p.Process.Kill() })()
	go io.WriteString(in, onePerLine(names)) //nolint:errcheck // a failure shows as an answer that does not come

	answered := 0
	for ; answered < len(names) && err == nil; answered++ {
		err = readObject(c.out, visit)
	}
	missing := errors.Is(err, errMissingObject) && ctx.Err() == nil
	switch {
	case missing && answered < len(names):
		c.stop()
	case !missing && (err != nil || ctx.Err() != nil):
		c.stop()
		return p.failure(ctx, err)
	}
	return err
}

// streaming keeps git from holding a large object in memory.
func (g git) streaming() git {
	return g.withSettings("core.bigFileThreshold=1m", "core.packedGitWindowSize=8m", "core.packedGitLimit=48m")
}

func (c *catFile) start(ctx context.Context) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case c.closed:
		return fs.ErrClosed
	case c.process != nil:
		return nil
	}
	p := c.git.streaming().prepare(context.WithoutCancel(ctx), "cat-file", "--batch")
	in, inErr := p.StdinPipe()
	out, outErr := p.StdoutPipe()
	if err := errors.Join(inErr, outErr, p.Start()); err != nil {
		return p.failure(ctx, err)
	}
	c.process, c.in, c.out = p, in, bufio.NewReader(out)
	return nil
}

// warm starts the process ahead of its first use, where a failure will be reported.
func (c *catFile) warm(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.start(ctx)
}

func (c *catFile) stop() {
	if c.process != nil {
		_ = c.process.Process.Kill() // it only reads
		_ = c.process.Wait()
		c.process = nil
	}
}

func (c *catFile) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.stop()
}

// eachObject streams the objects in order, through a process of its own.
func (g git) eachObject(ctx context.Context, ids []string, visit func(i int, o object, body io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	return g.streaming().stream(ctx, onePerLine(ids), func(out *bufio.Reader) error {
		for i := range ids {
			if err := readObject(out, func(o object, body io.Reader) error { return visit(i, o, body) }); err != nil {
				return err
			}
		}
		return nil
	}, "cat-file", "--batch", "--buffer")
}

// readObject reads one answer of `git cat-file --batch`. What visit leaves of the body is skipped.
func readObject(out *bufio.Reader, visit func(o object, body io.Reader) error) error {
	o, err := readHeader(out)
	if err != nil {
		return err
	}
	body := &io.LimitedReader{R: out, N: o.size}
	if err := visit(o, body); err != nil {
		return err
	}
	_, err = out.Discard(int(body.N) + 1)
	return err
}

func readHeader(out *bufio.Reader) (object, error) {
	line, err := out.ReadString('\n')
	if err != nil {
		return object{}, err
	}
	if name, missing := strings.CutSuffix(line, " missing\n"); missing {
		return object{}, missingObject(name)
	}
	fields := strings.Fields(line)
	if len(fields) != 3 {
		return object{}, malformed("cat-file")
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	if err != nil || size < 0 {
		return object{}, malformed("cat-file")
	}
	return object{id: fields[0], kind: fields[1], size: size}, nil
}
