package report

import (
	"fmt"
	"io"

	"github.com/gtwy-gate/gtwy-gate/internal/fix"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

// WriteStep writes the start of an untrusted text as one item of progress.
func WriteStep(w io.Writer, text string) {
	const shown = 1000 // bytes
	s := &sheet{terminal: detect(w)}
	s.paragraph("• ", piece{normal, plain.Shorten(inert(text), shown)})
	_ = writeLines(w, s.String()) // progress is not worth failing for
}

// WriteFix writes how a fix loop ended, as Text or JSON: its last review, then where the work is.
func WriteFix(w io.Writer, format Format, o fix.Outcome) error {
	if format == JSON {
		return WriteJSON(w, o)
	}
	s := &sheet{terminal: detect(w)}
	if o.Result != nil {
		s.WriteString(resultText(*o.Result, s.terminal))
		s.gap()
	}
	s.flow("", fixHeadline(o), piece{faint, wording.Join(wording.Count(o.Turns, "turn"), wording.Tokens(o.Usage), wording.Cost(o.Usage))})
	s.paragraph("  ", piece{normal, o.Error})
	if v := o.Verification; v != nil && !v.Passed {
		s.paragraph("  ", piece{normal, "The verification command fails:"})
		s.paragraph("    ", piece{faint, v.Report})
	}
	// A command is meant to be copied, so it is not wrapped.
	command := func(text string) { s.flow("    ", piece{cyan, text}) }
	switch start := wording.Abbreviate(o.Start); {
	case o.Branch == "":
		s.paragraph("  ", piece{normal, "Nothing was edited."})
	case o.From.Dirty:
		s.paragraph("  ", piece{normal, "The edits are on " + o.Branch + ", after a copy of your uncommitted work. To apply them to your files, run at the repository's root:"})
		command(fmt.Sprintf("git diff-tree -p --binary %s %s | git apply", start, o.Branch))
	default:
		s.paragraph("  ", piece{normal, "The edits are on " + o.Branch + ". To read them, and to take them:"})
		command(fmt.Sprintf("git diff %s %s", start, o.Branch))
		command("git merge --ff-only " + o.Branch)
	}
	return writeLines(w, s.String())
}

func fixHeadline(o fix.Outcome) piece {
	switch {
	case o.ExitCode() == 0:
		return piece{green, "Done: approved"}
	case o.Ending == fix.Stalled:
		return piece{red, "Not done: the implementer brought nothing new"}
	case o.Ending == fix.Failed:
		return piece{yellow, "Not done: the implementer was stopped"}
	default:
		return piece{yellow, "Not done: the review could not approve"}
	}
}
