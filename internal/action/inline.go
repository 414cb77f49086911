package action

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report/markdown"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

// maxRemark leaves room in a comment for its marker, and for what is added when it is closed.
const maxRemark = github.MaxComment / 2

// thread is the comment that shows a finding on the diff.
type thread struct {
	github.Comment
	keys   []string // one for each reviewer's own finding
	closed bool
	text   string // without the marker
}

var threadMarker = regexp.MustCompile(`^<!-- gtwy-gate (finding|closed) ([0-9a-z ]+) -->\r?\n`)

func marker(state string, keys []string) string {
	return "<!-- gtwy-gate " + state + " " + strings.Join(keys, " ") + " -->\n"
}

// threads reads the comments on the diff, once.
func (p *pullRun) threads(ctx context.Context) (_ []thread, err error) {
	if !p.inlineRead {
		p.inline, err = p.client.InlineComments(ctx, p.pull.Number)
		p.inlineRead = err == nil
	}
	return p.board.parseThreads(p.inline), p.tolerateDenial(err)
}

func (b *board) parseThreads(inline []github.Comment) (threads []thread) {
	for _, c := range inline {
		if match := threadMarker.FindStringSubmatch(c.Body); match != nil && b.wrote(c) && c.ReplyTo == 0 {
			threads = append(threads, thread{c, strings.Fields(match[2]), match[1] == "closed", c.Body[len(match[0]):]})
		}
	}
	return threads
}

// keysOf names a finding from one run to the next. Preflight's ids change with every push, so its findings go by what they say.
func keysOf(merged gate.Finding) []string {
	var keys []string
	for _, f := range gate.Unmerge([]gate.Finding{merged}) {
		if isComputed(f) {
			f.ID = gate.Preflight + gate.Digest(f.Path, f.Issue, fmt.Sprint(f.Line))[:10]
		}
		keys = append(keys, f.ID)
	}
	return keys
}

// showInline brings the diff's comments up to date, and returns the findings that have none.
func (p *pullRun) showInline(ctx context.Context, result gate.Result) (unplaced []gate.Finding, err error) {
	hadPreflight := slices.ContainsFunc(result.Reviewers, func(r gate.Review) bool { return r.Name == gate.Preflight })
	if len(result.Findings)+len(result.Closed) == 0 && !hadPreflight && !p.inlineRead {
		return nil, nil
	}
	threads, err := p.threads(ctx)
	if err != nil {
		return result.Findings, err
	}
	posted := map[string]bool{}
	for _, t := range threads {
		for _, key := range t.keys {
			posted[key] = posted[key] || !t.closed
		}
	}
	var remarks []github.Remark
	var placed []gate.Finding
	current, history := p.raisedHere(), p.board.history()
	for _, f := range result.Findings {
		if slices.ContainsFunc(keysOf(f), func(key string) bool { return posted[key] }) {
			continue
		}
		if remark, fits := p.remark(f); fits && current(f) {
			remark.Body += encodeInlineRecord(history, f.ID)
			remarks, placed = append(remarks, remark), append(placed, f)
		} else {
			unplaced = append(unplaced, f)
		}
	}
	if len(remarks) > 0 {
		body := fmt.Sprintf("**gtwy-gate:** %s on these lines. To dispute one, reply in its thread with `%s` and your evidence.", wording.Count(len(remarks), "new finding"), rebutCommand)
		if err = p.client.PostReview(ctx, p.pull.Number, p.pull.Head, body, remarks); err != nil {
			unplaced = append(placed, unplaced...)
		}
		if errors.Is(err, github.ErrInvalid) { // GitHub's diff can differ from git's, and it doesn't say which line it refused
			p.warn(err)
			err = nil
		}
	}
	return unplaced, errors.Join(p.tolerateDenial(err), p.updateThreads(ctx, threads, result))
}

// raisedHere tells the findings whose line numbers count in this version of the change.
func (p *pullRun) raisedHere() func(gate.Finding) bool {
	identities := map[string]string{}
	for _, e := range slices.Backward(p.board.history()) {
		for _, m := range e.Marks {
			identities[m.Finding.ID] = e.Identity
		}
	}
	return func(f gate.Finding) bool {
		identity, stored := identities[f.ID]
		return !stored || identity == p.identity
	}
}

// remark places a finding on its lines, or failing that on the first of them.
func (p *pullRun) remark(f gate.Finding) (_ github.Remark, fits bool) {
	anchor := github.Anchor{Path: f.Path, Removed: f.Side == gate.Base, First: f.Line, Last: f.LastLine()}
	exact := anchor.Within(p.hunks[f.Path])
	if !exact {
		anchor.Last = anchor.First
	}
	applicable := exact && !anchor.Removed && !strings.Contains(f.Suggestion, "[redacted]")
	return github.Remark{Anchor: anchor, Body: marker("finding", keysOf(f)) + markdown.Comment(f, applicable, maxRemark)}, anchor.Within(p.hunks[f.Path])
}

// updateThreads shows what the reviewers have since said: that a finding is closed, or why it stands against a rebuttal.
func (p *pullRun) updateThreads(ctx context.Context, threads []thread, result gate.Result) error {
	known := map[string]gate.Finding{}
	for _, f := range slices.Concat(result.Closed, gate.Unmerge(result.Findings)) {
		known[keysOf(f)[0]] = f
	}
	var updates []github.ThreadUpdate
	for _, t := range threads {
		if update := t.update(known, p.pull.Head); !t.closed && update.Body != "" && update.Body != t.Body {
			updates = append(updates, update)
		}
	}
	if len(updates) == 0 {
		return nil
	}
	err := p.client.UpdateThreads(ctx, p.pull.Number, updates)
	if errors.Is(err, github.ErrDenied) { // as it is under the usual permissions
		p.logf("Threads are left unresolved: %v", err)
		return nil
	}
	return err
}

const upheldMarker = "\n<!-- gtwy-gate upheld -->\n"

// update has no Body when there is nothing to say.
func (t thread) update(known map[string]gate.Finding, head string) github.ThreadUpdate {
	const maxReason = 600
	original, _, _ := strings.Cut(t.text, upheldMarker)
	var closings, upholdings []string
	for _, key := range t.keys {
		f, found := known[key]
		if !found && strings.HasPrefix(key, gate.Preflight) {
			f = gate.Finding{Status: gate.Fixed, Reviewers: []string{gate.Preflight}, Reason: "It is no longer on this line."}
		}
		said := markdown.Text(strings.Join(f.Reviewers, ", ") + ": " + plain.Shorten(f.Reason, maxReason))
		switch {
		case f.Status == gate.Fixed:
			closings = append(closings, "✅ **Fixed** in "+head[:12]+" · "+said)
		case f.Status == gate.Withdrawn:
			closings = append(closings, "✅ **Withdrawn** · "+said)
		case len(f.Rebuttals) > 0 && f.Reason != "":
			upholdings = append(upholdings, "❌ **Upheld** · "+said)
		}
	}
	update := github.ThreadUpdate{Comment: t.NodeID, Resolve: len(closings) == len(t.keys)}
	if update.Resolve {
		update.Body = marker("closed", t.keys) + markdown.Join(markdown.Join(closings...), "<details>\n<summary>The finding</summary>", original, "</details>")
	} else if len(upholdings) > 0 {
		update.Body = marker("finding", t.keys) + original + upheldMarker + "\n" + markdown.Join(upholdings...)
	}
	return update
}
