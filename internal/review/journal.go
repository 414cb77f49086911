package review

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// journal is a round's working copy of its history. It writes through to the engine's Memory, if there is one.
type journal struct {
	memory   Memory
	thread   Thread
	identity string
	origin   *gate.Origin      // for the entries that it records
	keys     gate.Fingerprints // to look up
	// selectEntries narrows what Memory returns to what applies to this change. It is nil if all of it does.
	selectEntries func(context.Context, gate.History) (gate.History, error)

	mu      sync.Mutex
	history gate.History
	seen    map[string]bool // entry ids
}

// refresh adds the entries that other runs have stored.
func (j *journal) refresh(ctx context.Context) error {
	if j.memory == nil {
		return nil
	}
	stored, err := j.memory.Load(ctx, j.thread, j.identity, j.keys)
	if err == nil && j.selectEntries != nil {
		stored, err = j.selectEntries(ctx, stored)
	}
	if err != nil {
		return fmt.Errorf("reading earlier rounds: %w", err)
	}
	j.add(stored...)
	return nil
}

func (j *journal) add(entries ...gate.Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.seen == nil {
		j.seen = map[string]bool{}
	}
	for _, e := range entries {
		if !j.seen[e.ID] {
			j.seen[e.ID] = true
			j.history = append(j.history, e)
		}
	}
}

// record stores an entry even if the round has just been cancelled, because it is already paid for.
func (j *journal) record(ctx context.Context, e gate.Entry) (id string, err error) {
	e.ID, e.At, e.Identity, e.Origin = newID(), time.Now().UTC(), j.identity, j.origin
	j.add(e)
	if j.memory != nil {
		if err := j.memory.Append(context.WithoutCancel(ctx), j.thread, e); err != nil {
			return e.ID, fmt.Errorf("saving the answer: %w", err)
		}
	}
	return e.ID, nil
}

func (j *journal) entries() gate.History {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.history)
}

func (j *journal) concluded(round string) bool {
	_, found := j.entries().Last(func(e gate.Entry) bool { return e.Conclusion != nil && e.Conclusion.Round == round })
	return found
}

// number counts the versions of the change that were reviewed, up to this one.
func (j *journal) number() int {
	versions := map[string]bool{j.identity: true}
	for _, e := range j.entries() {
		if e.Conclusion != nil {
			versions[e.Identity] = true
		}
	}
	return len(versions)
}
