package action

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

const (
	summaryMarker = "<!-- gtwy-gate summary -->\n"
	maxSummary    = github.MaxComment - ledger.MaxHead - 100

	firstSummary = "## ⏳ gtwy-gate: review started\n\nThe result will appear here.\n"
	pageCaption  = "<sub>gtwy-gate keeps part of its record of this review in this comment. Please leave it as it is.</sub>\n"

	// partsInterval is how long a part without findings may wait to be saved.
	// Saving each of them at once would spend the token's hourly requests on one large change.
	partsInterval = time.Minute
)

// board is the summary comment, which holds the ledger after its text. It is the engine's review.Memory.
//
// GitHub can't edit a comment conditionally. So each save reads it first and
// writes the union, and a run repairs what an overlapping one dropped when it next saves.
type board struct {
	*step
	number int
	self   string

	arrivals sync.Mutex
	arrived  []gate.Entry // not yet in the ledger

	mu       sync.Mutex
	ledger   *ledger.Ledger
	pages    ledger.Pages
	comments []github.Comment // the conversation, as last listed
	comment  github.Comment   // the summary; the zero Comment until it has been seen
	spares   []github.Comment // to delete after a save: more summaries, from runs that started together, and obsolete pages
	behind   bool             // the comment lacks something
	saved    time.Time
	readOnly bool
}

func (s *step) newBoard(number int, self string) *board {
	b := &board{step: s, number: number, self: self, ledger: ledger.New(s.repository, number, s.key), pages: ledger.Pages{}, saved: time.Now()}
	b.ledger.SetRedactor(s.redact) // an earlier build may have stored a secret
	return b
}

// anyone stands for the gate's login until a posted status has shown whom the token acts as.
const anyone = ""

func (b *board) wrote(c github.Comment) bool { return b.self == anyone || c.Author == b.self }

// open reads the ledger.
func (b *board) open(ctx context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tolerateDenial(b.list(ctx))
}

func (b *board) list(ctx context.Context) error {
	comments, err := b.client.Comments(ctx, b.number)
	if err == nil {
		b.readComments(comments)
	}
	return err
}

func isSummary(c github.Comment) bool {
	return strings.HasPrefix(c.Body, strings.TrimSpace(summaryMarker))
}

func (b *board) readComments(comments []github.Comment) ledger.Reading {
	b.comments, b.comment, b.spares = comments, github.Comment{}, nil
	for _, c := range b.comments {
		switch {
		case !b.wrote(c):
		case !isSummary(c):
			b.pages.Collect(c.Body)
		case b.comment.ID == 0:
			b.comment = c
		default:
			b.spares = append(b.spares, c)
		}
	}
	for _, spare := range b.spares {
		b.ledger.Merge(spare.Body, b.pages)
	}
	reading := b.ledger.Merge(b.comment.Body, b.pages)
	for _, c := range b.comments {
		if b.wrote(c) && !isSummary(c) && b.ledger.IsObsoletePage(c.Body) {
			b.spares = append(b.spares, c)
		}
	}
	b.behind = reading.Behind
	return reading
}

func (b *board) refresh(ctx context.Context) error {
	if b.comment.ID == 0 {
		return b.list(ctx)
	}
	current, err := b.client.Comment(ctx, b.comment.ID)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return err
	}
	reading := b.ledger.Merge(current.Body, b.pages)
	if err != nil || reading.Incomplete {
		return b.list(ctx)
	}
	b.comment, b.behind = current, reading.Behind
	return nil
}

func (b *board) history() gate.History {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ledger.History()
}

func (b *board) hasEntry(id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ledger.HasEntry(id)
}

// Load makes no request: every save has just brought in what other runs wrote.
func (b *board) Load(context.Context, review.Thread, string, gate.Fingerprints) (gate.History, error) {
	return b.history(), nil
}

// Append saves an entry, along with all that arrived while it waited for its turn.
func (b *board) Append(_ context.Context, _ review.Thread, entry gate.Entry) error {
	b.arrivals.Lock()
	b.arrived = append(b.arrived, entry)
	b.arrivals.Unlock()

	b.mu.Lock()
	defer b.mu.Unlock()
	b.arrivals.Lock()
	entries := b.arrived
	b.arrived = nil
	b.arrivals.Unlock()
	if err := b.add(entries); err != nil {
		return err
	}
	if !b.behind || (entry.Part != nil && len(entry.Marks) == 0 && time.Since(b.saved) < partsInterval) {
		return nil
	}
	return b.save("")
}

// note adds entries that can wait for the next save.
func (b *board) note(entries []gate.Entry) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.add(entries)
}

func (b *board) add(entries []gate.Entry) error {
	for _, entry := range entries {
		clean, err := redacted(b.runner, entry)
		if err == nil {
			clean.Unverified = entry.Unverified // not part of its JSON
			err = b.ledger.Add(clean)
		}
		if err != nil {
			return err
		}
		b.behind = true
	}
	return nil
}

// show saves the ledger under a new text, or with "" under the text that is there.
func (b *board) show(text string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if text == "" && !b.behind {
		return nil
	}
	return b.save(text)
}

func (b *board) save(text string) error {
	if b.readOnly {
		return nil
	}
	err := b.write(b.closing, text)
	b.readOnly = errors.Is(err, github.ErrDenied)
	return b.tolerateDenial(err)
}

func (b *board) write(ctx context.Context, text string) error {
	if err := b.refresh(ctx); err != nil {
		return err
	}
	shown, head := ledger.Cut(b.comment.Body)
	switch {
	case text != "":
		shown = summaryMarker + b.redact(text) + "\n"
	case shown == "" || len(shown) > maxSummary+len(summaryMarker)+1:
		shown = summaryMarker + firstSummary + "\n"
	}
	var err error
	if b.behind || len(head) > ledger.MaxHead { // otherwise it stays as it is, with a signature that this run may be unable to make
		if head, err = b.ledger.Write(func(page string) error { return b.storePage(ctx, page) }); err != nil {
			return err
		}
	}
	switch body := shown + head; {
	case b.comment.ID == 0:
		// Its id is not kept, so the next save lists the comments and sees if another run made one too.
		_, err = b.client.PostComment(ctx, b.number, body)
	case body != b.comment.Body:
		err = b.client.EditComment(ctx, b.comment.ID, body)
	}
	if err != nil {
		return err
	}
	b.behind, b.saved = false, time.Now()
	for _, spare := range b.spares {
		err = errors.Join(err, b.client.DeleteComment(ctx, spare.ID))
	}
	b.spares = nil
	return err
}

func (b *board) storePage(ctx context.Context, page string) error {
	b.pages.Collect(page)
	_, err := b.client.PostComment(ctx, b.number, pageCaption+page)
	return err
}
