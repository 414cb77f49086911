package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// keepWarm is how long after its last order a worker process is kept for the next, if it has no job.
const keepWarm = time.Minute

// Detach has jobs run in a process of their own from now on, which goes on when this one ends.
// That process is started when needed, as command says, and has to call [Manager.Serve].
func (m *Manager) Detach(command func() (*exec.Cmd, error)) {
	m.detached = &detached{command: command, changes: m.changes}
}

// detached is the ordering end of the pipes to a worker process.
type detached struct {
	command func() (*exec.Cmd, error)
	changes *changes

	mu      sync.Mutex // held from an order to its answer
	process *workerProcess
}

type workerProcess struct {
	orders  io.WriteCloser
	answers chan notice // closed when the process has ended
	stderr  strings.Builder
	idle    *time.Timer
}

func (d *detached) accept(_ context.Context, o order) error {
	line, err := encode(o)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	// A process that died since the last order gets one successor. An id starts at most one job.
	for fresh := d.process == nil; ; fresh = true {
		if fresh {
			if d.process, err = d.start(); err != nil {
				return fmt.Errorf("cannot start the process that runs jobs: %w", err)
			}
		}
		process := d.process
		if answer, answered := process.ask(line); answered {
			process.idle.Reset(keepWarm)
			return answer.err()
		}
		if d.process = nil; fresh {
			return errors.New("the process that runs jobs ended early: " + strings.TrimSpace(process.stderr.String()))
		}
	}
}

func (p *workerProcess) ask(line []byte) (answer notice, answered bool) {
	_, _ = p.orders.Write(append(line, '\n')) // a process that is gone shows below
	answer, answered = <-p.answers
	return answer, answered
}

func (d *detached) start() (*workerProcess, error) {
	cmd, err := d.command()
	if err != nil {
		return nil, err
	}
	p := &workerProcess{answers: make(chan notice)}
	cmd.Stderr, cmd.SysProcAttr = &p.stderr, ownSession()
	if p.orders, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	notices, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	p.idle = time.AfterFunc(keepWarm, func() { d.releaseIfIdle(p) })
	go func() {
		for decoder := jsontext.NewDecoder(notices); ; {
			var n notice
			if json.UnmarshalDecode(decoder, &n) != nil {
				break
			}
			if n.Changed != "" {
				d.changes.announce(n.Changed)
			} else {
				p.answers <- n
			}
		}
		_ = p.orders.Close()
		_ = cmd.Wait() // its jobs now read as orphaned, which says all
		close(p.answers)
	}()
	return p, nil
}

// releaseIfIdle keeps a busy process, so that all of a server's jobs share one limit on providers' processes.
func (d *detached) releaseIfIdle(p *workerProcess) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.process != p {
		return
	}
	if answer, _ := p.ask([]byte("{}")); answer.Busy {
		p.idle.Reset(keepWarm)
		return
	}
	_, d.process = p.orders.Close(), nil
}

// release lets the process end once its jobs have.
func (d *detached) release() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.process != nil {
		_, d.process = d.process.orders.Close(), nil
	}
}
