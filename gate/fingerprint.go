package gate

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
)

// Fingerprint is a short hash by which earlier reviews are found and compared. Its values are stored.
// A collision can only send a finding to a reviewer once more.
type Fingerprint uint32

// NewFingerprint hashes a list of texts.
func NewFingerprint(texts ...string) Fingerprint {
	var hash uint64
	for _, text := range texts {
		hash = mixHashes(hash, xxhash.Sum64String(text))
	}
	return Fingerprint(hash >> 32)
}

func mixHashes(first, second uint64) uint64 { return (first ^ second) * 0x9e3779b97f4a7c15 }

// NormalizeLine returns the part of a source line by which it is recognized in another version.
// It is empty for a line with no letter or digit, which identifies nothing.
func NormalizeLine(text string) string {
	const maxBytes = 160 // below the width to which a SourceLine is shortened
	text = strings.TrimSpace(text)
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return ""
	}
	return text[:min(len(text), maxBytes)]
}

// NewLineFingerprint hashes a normalized line. A short line is too common to be recognized outside its path.
func NewLineFingerprint(path, line string) Fingerprint {
	const minUniqueBytes = 24
	if len(line) >= minUniqueBytes {
		return NewFingerprint(line)
	}
	return NewFingerprint(path, line)
}

// Fingerprints is a sorted set.
type Fingerprints []Fingerprint

// NewFingerprints sorts values in place and drops duplicates.
func NewFingerprints(values []Fingerprint) Fingerprints {
	slices.Sort(values)
	return slices.Compact(values)
}

// Sample returns the count smallest members. Samples of similar sets have most members in common.
func (f Fingerprints) Sample(count int) Fingerprints { return slices.Clone(f[:min(len(f), count)]) }

// CountShared returns how many members of sample are in f.
func (f Fingerprints) CountShared(sample Fingerprints) (count int) {
	for _, member := range sample {
		if f.Contains(member) {
			count++
		}
	}
	return count
}

// ContainsMost reports whether f has at least three quarters of a sample that is not empty.
func (f Fingerprints) ContainsMost(sample Fingerprints) bool {
	return len(sample) > 0 && 4*f.CountShared(sample) >= 3*len(sample)
}

// Contains reports whether member is in f.
func (f Fingerprints) Contains(member Fingerprint) bool {
	_, found := slices.BinarySearch(f, member)
	return found
}

// subtractSample returns the members of f that the set from which other was sampled is known to lack.
func (f Fingerprints) subtractSample(other Fingerprints, sampleSize int) Fingerprints {
	limit := Fingerprint(math.MaxUint32)
	if len(other) >= sampleSize {
		limit = other[len(other)-1]
	}
	return slices.DeleteFunc(slices.Clone(f), func(member Fingerprint) bool { return member > limit || other.Contains(member) })
}

// MarshalText encodes the members as base64 of big-endian integers.
func (f Fingerprints) MarshalText() ([]byte, error) {
	packed, err := binary.Append(nil, binary.BigEndian, []Fingerprint(f))
	return base64.StdEncoding.AppendEncode(nil, packed), err
}

// UnmarshalText reverses MarshalText.
func (f *Fingerprints) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	var members []Fingerprint
	for ; len(packed) >= 4; packed = packed[4:] {
		members = append(members, Fingerprint(binary.BigEndian.Uint32(packed)))
	}
	*f = NewFingerprints(members)
	return err
}
