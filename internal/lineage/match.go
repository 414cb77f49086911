package lineage

import (
	"cmp"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// quote is a finding's source without the lines that identify nothing.
type quote struct{ lines []quotedLine }

type quotedLine struct {
	number int
	text   string // normalized
	own    bool   // within the finding's range, and not context
}

func newQuote(f gate.Finding) (q quote) {
	for _, line := range f.Source {
		if text := gate.NormalizeLine(line.Text); text != "" {
			q.lines = append(q.lines, quotedLine{line.Number, text, f.Line <= line.Number && line.Number <= f.LastLine()})
		}
	}
	return q
}

// match says how well a quote fits a file when shift is added to its line numbers.
type match struct {
	file         *file
	shift        int
	own, context byteCount
	sameFile     bool
}

type byteCount struct{ matched, total int }

func (c byteCount) isComplete() bool { return c.matched == c.total }

func (q quote) compare(f *file, shift int) match {
	m := match{file: f, shift: shift}
	for _, line := range q.lines {
		count := &m.context
		if line.own {
			count = &m.own
		}
		if count.total += len(line.text); f.lines[line.number+shift] == line.text {
			count.matched += len(line.text)
		}
	}
	return m
}

// findBestShift returns the best match of any of the quote's lines in f. Its file is nil if none matches.
func (q quote) findBestShift(f *file) (best match) {
	numbers := map[string][]int{}
	for _, line := range q.lines {
		numbers[line.text] = append(numbers[line.text], line.number)
	}
	for number, text := range f.lines {
		for _, quoted := range numbers[text] {
			if m := q.compare(f, number-quoted); best.file == nil || m.isBetterThan(best) {
				best = m
			}
		}
	}
	return best
}

func (m match) countMatched() int { return m.own.matched + m.context.matched }

// isDistinctive reports whether most of the finding's own lines match, with enough text to rule out chance.
func (m match) isDistinctive() bool {
	switch {
	case 2*m.own.matched <= m.own.total:
		return false
	case m.own.isComplete() && m.context.isComplete():
		return true
	case m.sameFile:
		return m.context.matched > 0 || m.countMatched() >= minBytesInSameFile
	}
	return m.countMatched() >= minBytesInOtherFile
}

// isBetterThan prefers the finding's own file, then more text, then the nearer position.
func (m match) isBetterThan(other match) bool {
	if m.sameFile != other.sameFile {
		return m.sameFile
	}
	return cmp.Or(
		cmp.Compare(m.countMatched(), other.countMatched()),
		cmp.Compare(max(other.shift, -other.shift), max(m.shift, -m.shift)),
		cmp.Compare(m.shift, other.shift),
	) > 0
}
