// Package secret is the one credential detector, and the one redaction step built on it.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Confidence says how sure the detector is of a match. Every match is redacted.
type Confidence int

// The confidence levels, in ascending order.
const (
	Possible Confidence = iota // often public or made up, so it never blocks
	Likely                     // blocks, except in tests, examples and documentation
	Certain                    // always blocks
)

// Match is one credential in a text, or one line of a private key. It never spans a line break.
type Match struct {
	Kind       string // such as "a GitHub token"; it never quotes the text
	Start, End int    // byte offsets
	Confidence Confidence
	Continues  bool // a further line of the private key in the preceding match

	executableIn languageSet // where the text could be a command or a variable instead of a literal
}

// syntax says what an unquoted value in a text can be, which decides how much may be redacted.
type syntax int

const (
	codeSyntax     syntax = iota // an expression, which a reviewer must see
	dataSyntax                   // a literal: prose, logs and configuration formats
	settingsSyntax               // a literal, in a file that is meant for credentials, such as .env
	passwordSyntax               // as settingsSyntax, and a value needs no name, as in .pgpass
)

// FindInFile returns the credentials in the text of the file at path, in order and without overlap.
func FindInFile(path, text string) []Match { return find(text, detectSyntax(path)) }

// FindInRenamedFile is FindInFile under the rules of both paths of a renamed file. otherPath may be "" or equal to path.
func FindInRenamedFile(path, otherPath, text string) []Match {
	matches := FindInFile(path, text)
	if otherPath == "" || detectSyntax(otherPath) <= detectSyntax(path) {
		return matches
	}
	return mergeMatches(append(matches, FindInFile(otherPath, text)...))
}

// Blocks reports whether adding the match to the file at path blocks a change.
// A Likely match that could be code also blocks in a test or an example, since redaction hides it from the reviewers.
func (m Match) Blocks(path string) bool {
	if m.Kind == assignedSecret && strings.HasSuffix(path, "Podfile.lock") { // it lists a checksum under each pod's name
		return false
	}
	return m.Confidence == Certain || m.Confidence == Likely && (!holdsSamples(path) || m.executableIn&detectLanguages(path) != 0)
}

// triggers holds the first two bytes of every token prefix and separator: the quick test that most text fails.
var triggers [1 << 16]bool

func init() {
	for _, prefix := range []string{pemOpening, puttyOpening, encodedPEMOpening, jwtOpening, "Basic", "Bearer"} {
		triggers[bigram(prefix, 0)] = true
	}
	for _, format := range tokenFormats {
		triggers[bigram(format.prefix, 0)] = true
	}
	for second := range 256 {
		triggers['='<<8|second], triggers[':'<<8|second] = true, true
	}
}

func bigram(text string, index int) uint16 { return uint16(text[index])<<8 | uint16(text[index+1]) }

// findTrigger returns the index of the first of the triggers from offset, or len(text).
// It is not inlined, so that its loop keeps its variables in registers.
//
//go:noinline
func findTrigger(text string, offset int) int {
	pair := uint16(text[offset])
	for index := offset + 1; index < len(text); index++ {
		if pair = pair<<8 | uint16(text[index]); triggers[pair] {
			return index - 1
		}
	}
	return len(text)
}

// find runs in linear time.
func find(text string, s syntax) []Match {
	const maxRescanLength = 256 // of a rejected value, in which further separators are tried
	var matches []Match
	for i, tokenEnd, valueEnd := 0, 0, 0; i < len(text)-1; i++ {
		switch i = findTrigger(text, i); {
		case i == len(text):
		case text[i] == '=' || text[i] == ':':
			if i < valueEnd {
				continue
			}
			if match, found := matchSeparator(text, i, s); found {
				matches, valueEnd = append(matches, match), match.End
			} else if match.End-match.Start > maxRescanLength {
				valueEnd = match.End
			}
		case i >= tokenEnd && startsWord(text, i):
			if found := matchPrefix(text, i); len(found) > 0 {
				matches, tokenEnd = append(matches, found...), found[0].End
			}
		}
	}
	if s == passwordSyntax {
		matches = append(matches, findBarePasswords(text)...)
	}
	return mergeMatches(append(matches, findNamedValues(text)...))
}

func matchPrefix(text string, start int) []Match {
	if lines := matchPrivateKey(text, start); len(lines) > 0 {
		return lines
	}
	for _, matcher := range [...]func(string, int) (Match, bool){matchToken, matchJWT, matchEncodedKey, matchAuthorization} {
		match, found := matcher(text, start)
		if found && match.Kind == awsAccessKey {
			return append([]Match{match}, findAWSSecrets(text, match)...)
		} else if found {
			return []Match{match}
		}
	}
	return nil
}

// mergeMatches sorts matches and joins those that overlap, under the kind with the highest confidence.
func mergeMatches(matches []Match) []Match {
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	merged := matches[:0]
	for _, match := range matches {
		if len(merged) == 0 || match.Start >= merged[len(merged)-1].End {
			merged = append(merged, match)
			continue
		}
		last := &merged[len(merged)-1]
		if match.Confidence > last.Confidence || match.Confidence == last.Confidence && last.Kind == assignedSecret {
			if match.Confidence > last.Confidence {
				last.executableIn = match.executableIn
			}
			last.Kind, last.Confidence = match.Kind, match.Confidence
		}
		last.End = max(last.End, match.End)
	}
	return merged
}

// startsWord keeps a token from starting inside a word. An escape such as \n, %3D or a color code ends a word.
func startsWord(text string, index int) bool {
	if index > 0 && text[index-1] == '\\' && strings.IndexByte("bfnrt", text[index]) >= 0 {
		return false // replacing the letter of an escape would make JSON invalid
	}
	if index == 0 || !isAlphanumeric(text[index]) || !isAlphanumeric(text[index-1]) {
		return true
	}
	return index >= 2 && text[index-2] == '\\' || index >= 6 && text[index-6:index-4] == `\u` ||
		index >= 3 && (text[index-3] == '%' || text[index-1] == 'm' && isDigit(text[index-2]) && containsAny(text[max(0, index-4):index], "[", ";"))
}
