package process

import (
	"context"
	"errors"
	"io"
	"time"
)

// partingWait lets a program whose stdin has closed save its conversation.
const partingWait = 3 * time.Second

var errLingered = errors.New("it went on after its stdin had closed")

// talk starts [Launch.Talk], if there is one. Call hangUp when the program has ended: it waits for the talk to end too.
func (s *streams) talk(talk func(context.Context, io.Writer)) (hangUp func()) {
	if talk == nil {
		return func() {}
	}
	s.stdin.Close() // or a write to a program that has ended would wait for ever
	s.lingering = make(chan struct{})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		talk(ctx, s.mouth)
		s.mouth.Close()
		select {
		case <-time.After(partingWait):
			close(s.lingering)
		case <-ctx.Done():
		}
	}()
	return func() {
		cancel()
		s.mouth.Close()
		<-done
	}
}
