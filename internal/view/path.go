package view

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// resolve calls find with each path that the model may have meant, until one is no mistake.
// The path as sent comes first, so that a file with an odd name is never taken for another.
func resolve[T any](sent string, find func(path string) (T, error)) (found T, meant string, err error) {
	restored := restoreSpelled(sent)
	loose := strings.NewReplacer(`\u0040`, "@", `\@`, "@", `\`, "/").Replace(strings.TrimSpace(restored))
	for _, meant = range slices.Compact([]string{fromRoot(sent), fromRoot(restored), fromRoot(loose)}) {
		if found, err = find(meant); !isMistake(err) {
			break
		}
	}
	return found, meant, err
}

// fromRoot drops "./", doubled slashes and outer ones. The root itself is "".
func fromRoot(name string) string { return path.Clean("/" + name)[1:] }

// restoreSpelled undoes plain.Line, because a model knows a path only as it was shown.
func restoreSpelled(shown string) string {
	pieces := strings.Split(shown, "⟦")
	for i, piece := range pieces[1:] {
		code, rest, closed := strings.Cut(piece, "⟧")
		number, err := strconv.ParseUint(code[min(2, len(code)):], 16, 21)
		switch {
		case closed && err == nil && strings.HasPrefix(code, "U+"):
			pieces[i+1] = string(rune(number)) + rest
		case closed && err == nil && strings.HasPrefix(code, "0x"):
			pieces[i+1] = string([]byte{byte(number)}) + rest
		default:
			pieces[i+1] = "⟦" + piece
		}
	}
	return strings.Join(pieces, "")
}
