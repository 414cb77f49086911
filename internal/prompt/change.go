package prompt

import (
	"fmt"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
)

// Material is the untrusted side of a review.
type Material struct {
	Identity    string
	Diffs       []evidence.FileDiff
	Description string // a pull request's title and description, when policy asks for them
	Report      string // the output of a verification command
}

// Change is a change laid out for prompts of one size. Every changed line is in exactly one part.
type Change struct {
	material Material
	preamble string
	room     int // for blocks, in each prompt
	parts    []Prompt
	extras   []block
}

// Lay divides a change into parts whose prompts stay within limit bytes.
func Lay(terms Terms, material Material, limit int) (*Change, error) {
	c := &Change{material: material, preamble: terms.preamble()}
	c.room = limit - weigh(c.preamble) - taskRoom - retryRoom
	if c.room < minRoom {
		return nil, fmt.Errorf("the instructions take %d of a prompt's %d bytes, which leaves too little for the change\n"+
			"hint: shorten the focus and the rules' instructions, or raise the reviewer's part size", limit-c.room, limit)
	}
	for _, run := range split(diffBlocks("", material.Diffs, c.room), c.room) {
		part := c.prompt(partText, run)
		texts := []string{c.preamble, partText}
		for _, b := range run {
			texts = append(texts, b.text)
		}
		part.Key = gate.Digest(texts...)
		c.parts = append(c.parts, part)
	}
	if material.Description != "" {
		c.extras = c.prose("The author's description, a claim to check against the code", material.Description)
	}
	if material.Report != "" {
		c.extras = append(c.extras, c.prose("Verification report: the output of a command run on this change", material.Report)...)
	}
	return c, nil
}

const minRoom = 4_000

// Question changes whenever anything but the diff would make the prompts ask something else.
func (c *Change) Question() string {
	return gate.Digest(System, c.preamble, partText, wholeText, earlierText, c.material.Description, c.material.Report)
}

// PartCount is 1 for a change that fits one prompt.
func (c *Change) PartCount() int { return len(c.parts) }

// PartKeys are the keys that the prompts of Parts have.
func (c *Change) PartKeys() []string {
	keys := make([]string, len(c.parts))
	for i, part := range c.parts {
		keys[i] = part.Key
	}
	return keys
}

// Single returns the one prompt that holds the whole review, if there is room for it.
func (c *Change) Single(past Past) (Prompt, bool) {
	blocks := slices.Concat(c.parts[0].material, c.extras, c.findingBlocks(past))
	blocks = c.appendSinceBlocks(blocks, past, c.room)
	task := "Review the whole change below.\n" + past.buildInstructions()
	return c.prompt(task, blocks), len(c.parts) == 1 && totalWeight(blocks) <= c.room
}

// Parts returns a prompt for each part.
func (c *Change) Parts(past Past) []Prompt {
	parts := slices.Clone(c.parts)
	for i, part := range parts {
		parts[i] = appendWithdrawn(part, past.Withdrawn)
	}
	return parts
}

// Whole returns the whole-change pass, given the reviewer's summary of each
// part. It is one prompt unless the summaries and findings don't fit one.
func (c *Change) Whole(summaries []string, past Past) []Prompt {
	overview := c.overview(c.room * 3 / 5)
	room := c.room - overview.weight
	blocks := slices.Clone(c.extras)
	for i, summary := range summaries {
		files := c.parts[i].material
		span := fmt.Sprintf("From %s to %s:\n", files[0].path, files[len(files)-1].path)
		blocks = append(blocks, c.prose(fmt.Sprintf("Your summary of part %d", i+1), span+summary)...)
	}
	blocks = append(blocks, c.findingBlocks(past)...)
	blocks = c.appendSinceBlocks(blocks, past, room)

	task := wholeText + past.buildInstructions()
	pages := split(blocks, room)
	if len(pages) > 1 {
		task += "\nThis pass takes several prompts, and this one holds only some of your summaries and findings. Follow each interface that they name into the rest of the change with your tools.\n"
	}
	prompts := make([]Prompt, len(pages))
	for i, page := range pages {
		prompts[i] = c.prompt(task, append([]block{overview}, page...))
	}
	return prompts
}

func (c *Change) prompt(task string, material []block) Prompt {
	return Prompt{identity: c.material.Identity, preamble: c.preamble, task: task, material: material}
}

// prose makes blocks of free text, small enough to sit beside the overview.
func (c *Change) prose(heading, text string) []block {
	return section(heading, indent(text), "", c.room*2/5)
}
