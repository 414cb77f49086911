package evidence

import (
	"context"
	"encoding/hex"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// edit sets one path to a blob. The zero Blob removes it.
type edit struct {
	path string
	blob gate.Blob
}

// editor makes new trees in a store from those of a repository. It reads and writes only
// the folders above an edit, so its cost does not grow with the repository.
type editor struct {
	source *catFile
	store  *store
	known  map[string]folder // by tree id: all that it has read or written
}

func newEditor(source *catFile, s *store) *editor {
	return &editor{source: source, store: s, known: map[string]folder{s.format.emptyTree(): {}}}
}

// revision is a folder on its way from one tree to another.
type revision struct {
	tree    string
	edits   []edit // from this folder
	folders map[string]*revision
}

// apply returns the tree with the edits made. It asks git once for each level of folders.
func (e *editor) apply(ctx context.Context, tree string, edits []edit) (string, error) {
	if len(edits) == 0 {
		return tree, nil
	}
	root := &revision{tree: tree, edits: edits}
	for level := []*revision{root}; len(level) > 0; {
		if err := e.load(ctx, level); err != nil {
			return "", err
		}
		var below []*revision
		for _, r := range level {
			e.divide(r)
			below = slices.AppendSeq(below, maps.Values(r.folders))
		}
		level = below
	}
	return e.write(root)
}

func (e *editor) load(ctx context.Context, level []*revision) error {
	ids := make([]string, len(level))
	for i, r := range level {
		ids[i] = r.tree
	}
	return e.source.each(ctx, unknown(e.known, ids), func(o object, body io.Reader) (err error) {
		e.known[o.id], err = readTree(o, body)
		return err
	})
}

// divide hands the edits below subfolders on to those.
func (e *editor) divide(r *revision) {
	all := r.edits
	r.edits, r.folders = nil, map[string]*revision{}
	for _, change := range all {
		name, rest, nested := strings.Cut(change.path, "/")
		if !nested {
			r.edits = append(r.edits, change)
			continue
		}
		if r.folders[name] == nil {
			r.folders[name] = &revision{tree: e.store.format.emptyTree()}
			if entry := e.known[r.tree][name]; entry.Mode == modeTree {
				r.folders[name].tree = entry.ID
			}
		}
		r.folders[name].edits = append(r.folders[name].edits, edit{rest, change.blob})
	}
}

// write lets a file take the name of a folder, and a folder that of a file.
func (e *editor) write(r *revision) (string, error) {
	entries := maps.Clone(e.known[r.tree])
	for name, below := range r.folders {
		tree, err := e.write(below)
		if err != nil {
			return "", err
		}
		if len(e.known[tree]) > 0 {
			entries[name] = gate.Blob{Mode: modeTree, ID: tree}
		} else if entries[name].Mode == modeTree {
			delete(entries, name)
		}
	}
	for _, change := range r.edits {
		if !absent(change.blob) {
			entries[change.path] = change.blob
		} else if entries[change.path].Mode != modeTree {
			delete(entries, change.path)
		}
	}
	tree, err := e.store.writeTree(entries)
	e.known[tree] = entries
	return tree, err
}

func (s *store) writeTree(entries folder) (string, error) {
	keys := make([]string, 0, len(entries))
	for name, blob := range entries {
		if blob.Mode == modeTree {
			name += "/" // which is how git sorts a folder
		}
		keys = append(keys, name)
	}
	slices.Sort(keys)
	var content []byte
	for _, key := range keys {
		name := strings.TrimSuffix(key, "/")
		content = append(content, strings.TrimPrefix(entries[name].Mode, "0")+" "+name+"\x00"...)
		var err error
		if content, err = hex.AppendDecode(content, []byte(entries[name].ID)); err != nil {
			return "", err
		}
	}
	return s.writeObject("tree", content)
}
