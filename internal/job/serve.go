package job

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// notice is a line from a worker process: news of a job, or else the answer to an order.
// An order without a job only asks whether the process is busy.
type notice struct {
	Changed string   `json:",omitzero"`
	Busy    bool     `json:",omitzero"`
	Exists  bool     `json:",omitzero"`
	Failure *Failure `json:",omitzero"`
}

func (n notice) err() error {
	switch {
	case n.Exists:
		return ErrExists
	case n.Failure != nil:
		return n.Failure
	}
	return nil
}

// Serve is the process that [Manager.Detach] starts. It returns when its
// orders have ended and their jobs are done, or when ctx ends.
func (m *Manager) Serve(ctx context.Context, orders io.Reader, out io.Writer) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // or else writing to a server that is gone would end us
	notices := make(chan notice, 256)
	go func() {
		for n := range notices {
			line, _ := encode(n)                 // these types always encode
			_, _ = out.Write(append(line, '\n')) // nobody may be listening
		}
	}()
	m.worker.announce = func(id string) {
		m.changes.announce(id)
		select {
		case notices <- notice{Changed: id}:
		default: // a server that is stopped must not hold up the jobs; it polls too
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for decoder := jsontext.NewDecoder(orders); ; {
			var o order
			if json.UnmarshalDecode(decoder, &o) != nil {
				break
			}
			notices <- m.worker.answer(ctx, o)
		}
		m.worker.jobs.Wait()
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (w *worker) answer(ctx context.Context, o order) notice {
	if o.Spec.ID == "" {
		return notice{Busy: len(w.tracked()) > 0}
	}
	err := w.accept(ctx, o)
	failure, known := errors.AsType[*Failure](err)
	if err != nil && !known {
		failure = &Failure{Message: err.Error()}
	}
	return notice{Exists: errors.Is(err, ErrExists), Failure: failure}
}
