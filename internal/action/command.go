package action

import (
	"strings"
	"unicode"
)

const commandPrefix = "/gtwy-gate"

// The verbs.
const (
	verbReview   = "review"
	verbRebut    = "rebut"
	verbOverride = "override"
)

// command is a comment of the form "/gtwy-gate VERB TARGET TEXT".
type command struct {
	verb, target string // in lower case
	text         string
	arguments    string // TARGET and TEXT as written
}

// parseCommand reads a comment that starts with the prefix. One that merely quotes or mentions it is no command.
func parseCommand(body string) (command, bool) {
	prefix, rest := cutWord(strings.TrimPrefix(body, "\uFEFF"))
	if prefix != commandPrefix {
		return command{}, false
	}
	verb, arguments := cutWord(strings.ReplaceAll(rest, "\r\n", "\n"))
	target, text := cutWord(arguments)
	return command{verb: verb, target: strings.Trim(target, "`:<>"), text: text, arguments: arguments}, true
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		end = len(text)
	}
	return strings.ToLower(text[:end]), strings.TrimSpace(text[end:])
}

// abbreviates reports whether the target is a commit's id, or its start as GitHub shows it.
func (c command) abbreviates(commit string) bool {
	return len(c.target) >= 7 && strings.HasPrefix(commit, c.target)
}
