package prompt

import (
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

func TestFitTakesAsManyWholeCharactersAsItMay(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 0)), []rune("a@é概😀\n")
	for range 5000 {
		runes := make([]rune, random.IntN(15))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		text, limit := string(runes), random.IntN(40)
		end := fit(text, limit)
		_, next := utf8.DecodeRuneInString(text[end:])
		if !utf8.ValidString(text[:end]) || weigh(text[:end]) > limit || (next > 0 && weigh(text[:end+next]) <= limit) {
			t.Fatalf("fit(%q, %d) = %d", text, limit, end)
		}
	}
}
