// Package spelling words the way out of a mistyped name.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxSlips is how many letters may be wrong in a word that is still recognised.
const maxSlips = 2

// Advice names the valid word closest to the mistyped one, or all of them when none is close.
func Advice[Word ~string](mistyped string, valid []Word) string {
	typed := strings.ToLower(strings.TrimSpace(mistyped))
	closest, best := "", min(maxSlips, len(typed)/2)+1
	names := make([]string, len(valid))
	for i, word := range valid {
		names[i] = string(word)
		if slips := distance(typed, names[i]); slips < best {
			closest, best = names[i], slips
		}
	}
	if closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return "use one of " + strings.Join(names, ", ")
}

// distance counts a name that has a part too many or too few, as in claude-code, as barely recognised.
func distance(typed, word string) int {
	hasPart := func(name, part string) bool {
		return slices.Contains(strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' }), part)
	}
	slips := levenshtein.ComputeDistance(typed, word)
	if hasPart(typed, word) || hasPart(word, typed) {
		return min(slips, maxSlips)
	}
	return slips
}

// Choose returns the valid word that text spells, whatever its letter case and outer spaces.
func Choose[Word ~string](what, text string, valid ...Word) (Word, error) {
	text = strings.TrimSpace(text)
	for _, word := range valid {
		if strings.EqualFold(text, string(word)) {
			return word, nil
		}
	}
	return "", fmt.Errorf("unknown %s %q: %s", what, text, Advice(text, valid))
}
