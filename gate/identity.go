package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Blob is one side of a changed file. The zero Blob means that the file is absent there.
type Blob struct {
	Mode string `json:"mode"` // git's six octal digits, such as "100644"
	ID   string `json:"id"`   // the full object id
}

// Git's modes for a Blob.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeSymlink    = "120000"
	ModeSubmodule  = "160000"
)

// IsRegular is false for a link, a submodule and an absent file.
func (b Blob) IsRegular() bool { return b.Mode == ModeFile || b.Mode == ModeExecutable }

// Delta is one path that differs between two trees. A rename is two deltas.
type Delta struct {
	Path          string
	Before, After Blob
}

// Identity names a change by its content alone, so that staging, committing,
// amending or rebasing over other files leaves it the same.
//
// It is the hex SHA-256 of one record for each delta, sorted by the bytes of
// the path: path, mode before, id before, mode after and id after, each followed by a NUL.
func Identity(deltas []Delta) string {
	hash := sha256.New()
	byPath := func(a, b Delta) int { return strings.Compare(a.Path, b.Path) }
	for _, d := range slices.SortedFunc(slices.Values(deltas), byPath) {
		fmt.Fprintf(hash, "%s\x00%s\x00%s\x00%s\x00%s\x00", d.Path, d.Before.Mode, d.Before.ID, d.After.Mode, d.After.ID)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Digest is the hex SHA-256 of a list of texts. Moving a boundary between them changes it.
func Digest(texts ...string) string {
	hash := sha256.New()
	var buffer [4096]byte // hashing through it avoids a copy of each large text
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:", len(text))
		for text != "" {
			n := copy(buffer[:], text)
			hash.Write(buffer[:n])
			text = text[n:]
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
