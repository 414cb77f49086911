package review

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// sentPrompts archives each prompt of a round once, however many seats it goes to.
type sentPrompts struct {
	archive Archive // may be nil

	mu    sync.Mutex
	saved map[string]bool // by digest
}

// save returns the prompt's SHA-256, once the prompt is stored. It redacts text as provider.Seat.Ask does.
func (p *sentPrompts) save(ctx context.Context, text []byte) (digest string, err error) {
	text = []byte(secret.RedactCode(string(text)))
	digest = fmt.Sprintf("%x", sha256.Sum256(text))
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.archive == nil || p.saved[digest] {
		return digest, nil
	}
	if err := p.archive.SavePrompt(ctx, digest, text); err != nil {
		return digest, fmt.Errorf("saving the prompt: %w", err)
	}
	p.saved[digest] = true
	return digest, nil
}
