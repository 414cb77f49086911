package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

const frameInterval = 100 * time.Millisecond

// Live shows a running review: on a terminal as one redrawn line for each
// reviewer, elsewhere as a plain line whenever there is news.
type Live struct {
	w       io.Writer
	started time.Time
	frames  *time.Timer // nil when w can't be redrawn

	mu     sync.Mutex
	seats  []gate.Progress
	said   map[string]bool // the plain lines so far, without their times
	drawn  int             // the lines that are on the terminal now
	closed bool
}

// NewLive starts the clock. Nothing else may write to w until [Live.Close].
func NewLive(w io.Writer, roster []string) *Live {
	l := &Live{w: w, started: time.Now(), said: map[string]bool{}}
	for _, name := range roster {
		l.seats = append(l.seats, gate.Progress{Reviewer: name})
	}
	if detect(w).redraws {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.frames = time.AfterFunc(frameInterval, l.redraw)
	}
	return l
}

// Update records a step. It may be called from any goroutine, also for a name that was not on the roster.
func (l *Live) Update(step gate.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.seats, func(seat gate.Progress) bool { return seat.Reviewer == step.Reviewer }); i >= 0 {
		l.seats[i] = step
	} else {
		l.seats = append(l.seats, step)
	}
	// A reviewer goes back and forth between thinking and reading; that is news once for each part.
	news := plain.Line(step.Reviewer + ": " + status(step))
	if l.frames == nil && !l.closed && !l.said[news] {
		l.said[news] = true
		_ = writeLines(l.w, fmt.Sprintf("%s [%s]\n", news, wording.Elapsed(time.Since(l.started)))) // progress is not worth failing a review for
	}
}

// Close takes the lines off the terminal, for the report to take their place.
func (l *Live) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.frames != nil {
		l.frames.Stop()
		l.replace(nil)
	}
}

func (l *Live) redraw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.replace(frame(l.seats, time.Since(l.started), detect(l.w)))
		l.frames.Reset(frameInterval)
	}
}

// replace overwrites the drawn lines in one write, so that they don't flicker.
func (l *Live) replace(lines []string) {
	if l.drawn+len(lines) == 0 {
		return
	}
	const up, eraseRight, eraseBelow = "\x1b[A", "\x1b[K", "\x1b[J"
	var out strings.Builder
	out.WriteString("\r" + strings.Repeat(up, l.drawn))
	for _, line := range lines {
		out.WriteString(line + eraseRight + "\n")
	}
	fmt.Fprint(l.w, out.String()+eraseBelow)
	l.drawn = len(lines)
}

// frame keeps within the terminal, since a line that wrapped or scrolled away could not be redrawn.
func frame(seats []gate.Progress, elapsed time.Duration, t terminal) []string {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	names := 0
	for _, seat := range seats {
		names = max(names, cells(plain.Line(seat.Reviewer)))
	}
	var lines []string
	for _, seat := range seats[:min(len(seats), max(t.rows-1, 0))] {
		mark, took := piece{cyan, string(spinner[int(elapsed/frameInterval)%len(spinner)])}, wording.Elapsed(elapsed)
		if seat.Finished != nil {
			mark, took = verdictMark(*seat.Finished), wording.Took(*seat.Finished)
		}
		line := t.paint(mark.style, mark.text)
		if room := t.columns - cells("x ") - 1; room > 0 {
			line += " " + clip(fmt.Sprintf("%s %6s  %s", pad(plain.Line(seat.Reviewer), names), took, plain.Line(status(seat))), room)
		}
		lines = append(lines, line)
	}
	return lines
}

func status(step gate.Progress) string {
	if review := step.Finished; review != nil {
		if review.Verdict == gate.ChangesRequired && review.Error != "" {
			return wording.Verdict(*review) + ", unfinished" // the next run asks for the rest
		}
		return wording.Verdict(*review)
	}
	activity := cmp.Or(step.Activity, "waiting")
	if step.Total > 1 {
		return fmt.Sprintf("%d/%d done, %s", step.Done, step.Total, activity)
	}
	return activity
}
