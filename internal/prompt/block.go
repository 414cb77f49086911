package prompt

import (
	"strings"
	"unicode/utf8"
)

// block is a section of untrusted text that is never divided between prompts.
type block struct {
	text    string
	weight  int
	path    string // of the file that it shows
	finding string // id of the earlier finding that it asks about
}

func newBlock(text, path string) block { return block{text: text, weight: weigh(text), path: path} }

// escapedAt is the most that a CLI's escaping makes of one @.
const escapedAt = len(`\u0040`)

// weigh is the size of text as the most demanding CLI receives it.
func weigh(text string) int { return len(text) + (escapedAt-1)*strings.Count(text, "@") }

func totalWeight(blocks []block) int {
	total := 0
	for _, b := range blocks {
		total += b.weight
	}
	return total
}

// fit is the length of the longest start of text that weighs at most limit and ends between characters.
func fit(text string, limit int) int {
	end := 0
	for {
		rest := text[end:min(len(text), limit)]
		at := strings.IndexByte(rest, '@')
		if at < 0 {
			end += len(rest)
			break
		}
		if limit -= escapedAt - 1; end+at >= limit {
			return end + at
		}
		end += at + 1
	}
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

// section makes one block of a heading and a body that ends in a newline, or
// several if that would weigh more than room. Even a single line is divided.
func section(heading, body, path string, room int) []block {
	if opening := "=== " + heading + "\n"; weigh(opening)+weigh(body) <= room {
		return []block{newBlock(opening+body, path)}
	}
	// Pieces well under a prompt's size leave the choice of boundaries to split.
	size := room / 4
	if end := fit(heading, size); end < len(heading) {
		heading, body = heading[:end], "↪ "+heading[end:]+"\n"+body
	}
	var blocks []block
	for opening, midLine := "=== "+heading+"\n", false; body != ""; opening = "=== " + heading + " (continued)\n" {
		if midLine {
			opening += "↪ "
		}
		end, ending := fit(body, size), ""
		if lineEnd := strings.LastIndexByte(body[:end], '\n'); lineEnd >= 0 {
			end, midLine = lineEnd+1, false
		} else {
			ending, midLine = "\n", true
		}
		blocks = append(blocks, newBlock(opening+body[:end]+ending, path))
		body = body[end:]
	}
	return blocks
}
