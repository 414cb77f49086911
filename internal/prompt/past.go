package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// Past is what a reviewer is reminded of. The zero Past is a first round.
type Past struct {
	Pending   []EarlierFinding    // it must mark these fixed, withdrawn or open
	Standing  []gate.Finding      // raised on these very bytes, and not up for discussion
	Withdrawn []EarlierFinding    // shown so that they are not raised again
	Since     []evidence.FileDiff // the author's edits since its last round
	BaseDiffs []evidence.FileDiff // the base's edits to files that it opened when it approved this change
}

// EarlierFinding is a finding with the rulings that have been made on it.
type EarlierFinding struct {
	gate.Finding
	Rulings []gate.Ruling
}

// buildInstructions returns what the task says about the sections of p.
func (p Past) buildInstructions() string {
	var text string
	if len(p.Withdrawn) > 0 {
		text += withdrawnText
	}
	if len(p.BaseDiffs) > 0 {
		text += "\nYou approved this same change on an earlier base. The base has since changed files that you opened, as shown below. " +
			"Those edits are not the author's and are not under review: check whether the change is still correct with them.\n"
	}
	return text
}

const withdrawnText = "\nFindings that were withdrawn in earlier rounds are listed below. Do not raise one again, " +
	"unless the code has changed so that the reason for withdrawing it no longer holds.\n"

// formatDiscussion lists the rebuttals and the rulings in the order in which they were made.
func (f EarlierFinding) formatDiscussion() string {
	var text strings.Builder
	shownCount := 0
	writeRebuttals := func(count int) {
		for ; shownCount < min(count, len(f.Rebuttals)); shownCount++ {
			text.WriteString("\nRebuttal: " + f.Rebuttals[shownCount].Text)
		}
	}
	for _, ruling := range f.Rulings {
		writeRebuttals(ruling.RebuttalCount)
		fmt.Fprintf(&text, "\nEarlier ruling, %s: %s", ruling.Status, ruling.Reason)
	}
	writeRebuttals(len(f.Rebuttals))
	return text.String()
}

func (c *Change) findingBlocks(past Past) []block {
	var blocks []block
	for _, f := range past.Pending {
		pieces := c.prose(fmt.Sprintf("Earlier finding, id %s, by %s", f.ID, strings.Join(f.Reviewers, ", ")), describe(f.Finding)+f.formatDiscussion())
		// Each prompt that holds a piece of it has to give its word.
		for i := range pieces {
			pieces[i].finding = f.ID
		}
		blocks = append(blocks, pieces...)
	}
	if len(past.Standing) > 0 {
		var list strings.Builder
		for _, f := range past.Standing {
			fmt.Fprintf(&list, "%s: %s\n", place(f), f.Issue)
		}
		blocks = append(blocks, c.prose("Already reported on this version. These stand: don't repeat them, and give your verdict on the rest", list.String())...)
	}
	for _, f := range past.Withdrawn {
		blocks = append(blocks, c.prose(withdrawnHeading, place(f.Finding)+": "+f.Issue+f.formatDiscussion())...)
	}
	return blocks
}

const withdrawnHeading = "Withdrawn in an earlier round"

// appendWithdrawn adds to a part the withdrawn findings on its files. They use the room for
// the task, so that the part's boundaries do not move; the whole-change pass has them in full.
func appendWithdrawn(part Prompt, withdrawn []EarlierFinding) Prompt {
	const maxBytes, maxIssueBytes, maxDiscussionBytes = taskRoom / 2, 200, 400
	var list strings.Builder
	for _, f := range withdrawn {
		if slices.ContainsFunc(part.material, func(b block) bool { return b.path == f.Path }) {
			list.WriteString(indent(plain.Shorten(place(f.Finding)+": "+f.Issue, maxIssueBytes) + plain.Shorten(f.formatDiscussion(), maxDiscussionBytes)))
		}
	}
	if text := list.String(); text != "" {
		part.task += withdrawnText
		part.material = append(slices.Clip(part.material), newBlock("=== "+withdrawnHeading+"\n"+strings.TrimSuffix(text[:fit(text, maxBytes)], "\n")+"\n", ""))
	}
	return part
}

// appendSinceBlocks adds the base's and the author's edits since the last round to blocks.
// Each is a list of files instead if its diffs would make blocks weigh more than room.
// Nothing is lost by that: the parts and the view show every file as it is now.
func (c *Change) appendSinceBlocks(blocks []block, past Past, room int) []block {
	blocks = append(blocks, c.buildEditBlocks("Changed in the base since you opened it", past.BaseDiffs, room-totalWeight(blocks))...)
	return append(blocks, c.buildEditBlocks("Changed since your last round", past.Since, room-totalWeight(blocks))...)
}

func (c *Change) buildEditBlocks(heading string, diffs []evidence.FileDiff, room int) []block {
	if blocks := diffBlocks(heading+": ", diffs, c.room*2/5); len(diffs) == 0 || totalWeight(blocks) <= room {
		return blocks
	}
	var names strings.Builder
	for _, d := range diffs {
		names.WriteString(d.Path + "\n")
	}
	return c.prose(heading+", in these files", names.String())
}
