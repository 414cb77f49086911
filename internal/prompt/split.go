package prompt

import (
	"crypto/sha256"
	"encoding/binary"
	"path"
	"sort"
	"strings"
)

// split divides blocks, in order, into runs that each weigh at most room.
//
// Every gap between two blocks has a rank that depends only on the paths on
// either side of it. A run that is too heavy is cut at its best-ranked gap, so
// folders stay together, and an edit to one file moves no boundary far from it.
func split(blocks []block, room int) [][]block {
	offsets := make([]int, len(blocks)+1)
	for i, b := range blocks {
		offsets[i+1] = offsets[i] + b.weight
	}
	if offsets[len(blocks)] <= room {
		return [][]block{blocks}
	}
	ranks := make([]uint64, len(blocks))
	for i := 1; i < len(blocks); i++ {
		ranks[i] = rankGap(blocks[i-1], blocks[i])
	}

	var runs [][]block
	var cut func(from, to int)
	cut = func(from, to int) {
		if to-from == 1 || offsets[to]-offsets[from] <= room {
			runs = append(runs, blocks[from:to:to])
			return
		}
		// Gaps near either end would make a part too small to be worth a model call.
		margin := room * 2 / 5
		first := min(sort.SearchInts(offsets, offsets[from]+margin), to-1)
		best := first
		for i := first + 1; i < to && offsets[to]-offsets[i] >= margin; i++ {
			if ranks[i] < ranks[best] {
				best = i
			}
		}
		cut(from, best)
		cut(best, to)
	}
	cut(0, len(blocks))
	return runs
}

// rankGap is lower the less two blocks have to do with each other.
// A hash of the first name that differs orders gaps of the same depth.
func rankGap(before, after block) uint64 {
	shared := 0
	for shared < min(len(before.path), len(after.path)) && before.path[shared] == after.path[shared] {
		shared++
	}
	closeness := uint64(strings.Count(after.path[:shared], "/"))
	name := after.path
	if slash := strings.IndexByte(after.path[shared:], '/'); slash >= 0 {
		name = after.path[:shared+slash]
	}
	switch {
	case before.path == after.path:
		closeness, name = closeness+2, after.text
	case stem(before.path) == stem(after.path):
		closeness++
	}
	hash := sha256.Sum256([]byte(name))
	return closeness<<32 | uint64(binary.BigEndian.Uint32(hash[:]))
}

// stem is the same for a file, its header and its test.
func stem(file string) string {
	folder, name := path.Split(file)
	name, _, _ = strings.Cut(name, ".")
	return folder + strings.TrimSuffix(name, "_test")
}
