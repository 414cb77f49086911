package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	// maxKept bounds what is held in memory: a stream that is kept whole, or one line of one that is not.
	maxKept = 16 << 20
	// maxStreamed bounds a stream that is handed on line by line.
	maxStreamed = 1 << 30
	// filePoll is how often an output file is checked for more.
	filePoll = 50 * time.Millisecond
)

// ErrTooMuchOutput is the error of a program whose output passed the bound. Output is never just cut.
var ErrTooMuchOutput = errors.New("too much output")

// streams are a program's stdin, stdout and stderr.
type streams struct {
	stdin, mouth   *os.File // with Launch.Talk, the two ends of a pipe
	stdout, stderr output
	life           chan struct{}
	lingering      chan struct{} // closed when the program has outlasted its talk
	failed         chan error
	ended          chan struct{} // closed when the processes are gone
	readers        sync.WaitGroup
}

// output is the two ends of a pipe or a file, and what has come through it.
type output struct {
	reader, writer *os.File
	isFile         bool
	line           func([]byte)
	kept           strings.Builder
}

func openStreams(launch Launch, owner *User) (*streams, error) {
	s := &streams{life: make(chan struct{}, 1), failed: make(chan error, 2), ended: make(chan struct{})}
	s.stdout.isFile, s.stdout.line = launch.StdoutFile, launch.Line
	err := errors.Join(s.openStdin(launch), s.stdout.open(launch.Folder), s.stderr.open(launch.Folder))
	if err == nil && owner != nil {
		// A script that writes to /dev/stderr opens the pipe anew, which takes its owner.
		err = errors.Join(launch.Folder.giveTo(*owner), s.stdout.writer.Chown(owner.UID, owner.GID), s.stderr.writer.Chown(owner.UID, owner.GID))
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *streams) openStdin(launch Launch) (err error) {
	if launch.Talk != nil {
		s.stdin, s.mouth, err = os.Pipe()
		return err
	}
	if s.stdin, err = os.CreateTemp(launch.Folder.root, "stdin"); err != nil {
		return err
	}
	if _, err = s.stdin.WriteString(launch.Stdin); err != nil {
		return err
	}
	_, err = s.stdin.Seek(0, io.SeekStart)
	return err
}

func (o *output) open(folder *Folder) (err error) {
	if !o.isFile {
		o.reader, o.writer, err = os.Pipe()
		return err
	}
	if o.writer, err = os.CreateTemp(folder.root, "stdout"); err != nil {
		return err
	}
	o.reader, err = os.Open(o.writer.Name())
	return err
}

// follow starts reading. The program must hold its own ends by now.
func (s *streams) follow() {
	for _, o := range []*output{&s.stdout, &s.stderr} {
		o.writer.Close()
		s.readers.Go(func() {
			if err := o.read(s); err != nil {
				s.failed <- err
			}
		})
	}
}

func (o *output) read(s *streams) error {
	if o.line == nil {
		_, err := io.Copy(&o.kept, &follower{output: o, streams: s, limit: maxKept})
		return err
	}
	lines := bufio.NewScanner(&follower{output: o, streams: s, limit: maxStreamed})
	lines.Buffer(nil, maxKept)
	for lines.Scan() {
		o.line(lines.Bytes())
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%w: a line of over %d MiB", ErrTooMuchOutput, maxKept>>20)
	}
	return lines.Err()
}

// finish reads what the ended processes left unread.
func (s *streams) finish() (Outcome, error) {
	close(s.ended)
	for _, o := range []*output{&s.stdout, &s.stderr} {
		_ = o.reader.SetReadDeadline(time.Now()) // a stray holder of the pipe is not waited for
	}
	s.readers.Wait()
	outcome := Outcome{Stdout: s.stdout.kept.String(), Stderr: s.stderr.kept.String()}
	select {
	case err := <-s.failed:
		return outcome, err
	default:
		return outcome, nil
	}
}

func (s *streams) close() {
	for _, file := range []*os.File{s.stdin, s.mouth, s.stdout.reader, s.stdout.writer, s.stderr.reader, s.stderr.writer} {
		file.Close()
	}
}

// follower reads an output to its true end, reports life and enforces the bound.
type follower struct {
	output      *output
	streams     *streams
	read, limit int
	ended       bool
}

func (f *follower) Read(p []byte) (int, error) {
	n, err := f.next(p)
	if f.read += n; f.read > f.limit {
		return 0, fmt.Errorf("%w: over %d MiB", ErrTooMuchOutput, f.limit>>20)
	}
	if n > 0 {
		Signal(f.streams.life)
	}
	return n, err
}

func (f *follower) next(p []byte) (int, error) {
	for {
		n, err := f.output.reader.Read(p)
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return readLeftOver(f.output.reader, p)
		case errors.Is(err, io.EOF) && f.output.isFile && !f.ended:
			select {
			case <-f.streams.ended:
				f.ended = true
			case <-time.After(filePoll):
			}
		default:
			return n, err
		}
	}
}

// Signal reports life on a channel with room for one report. It never waits.
func Signal(life chan<- struct{}) {
	select {
	case life <- struct{}{}:
	default:
	}
}
