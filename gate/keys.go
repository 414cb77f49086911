package gate

import "slices"

// A history store indexes each entry's identity by [Entry.Keys]. Looking up [Work.Keys] then
// gives the candidates for [History.Select], without reading the rest of a repository's history.

// Limits on the keys of one lookup. Past maxContentKeys, findings are also looked up by path.
const (
	maxContentKeys   = 2048
	maxWorkspaceKeys = 256
	indexedLineCount = 8
)

// NewFindingKey returns the key of the entries that mark or rebut the finding with the given id.
func NewFindingKey(id string) Fingerprint { return NewFingerprint("finding", id) }

// Keys returns the keys under which e is indexed.
func (e Entry) Keys() Fingerprints {
	var keys []Fingerprint
	if o := e.Origin; o != nil {
		if o.HasCommits() {
			keys = append(keys, NewFingerprint("commit", o.Head))
		}
		if len(o.Lines)+len(o.Sites) == 0 {
			keys = append(keys, NewFingerprint("branch", o.Branch))
		}
		content := slices.Concat(o.Sites, o.Lines.Sample(indexedLineCount))
		keys = appendScopedKeys(keys, o.Branch, content)
		if o.Dirty {
			keys = appendScopedKeys(keys, o.Checkout, content)
		}
	}
	if e.Rebuttal != nil {
		keys = append(keys, NewFindingKey(e.Rebuttal.Finding))
	}
	for _, m := range e.Marks {
		f := m.Locate()
		keys = append(append(keys, m.Anchor...), NewFindingKey(f.ID), NewFingerprint("path", f.Path))
		for _, line := range f.Source {
			if text := NormalizeLine(line.Text); text != "" && f.Line <= line.Number && line.Number <= f.LastLine() {
				keys = append(keys, NewLineFingerprint(f.Path, text))
			}
		}
	}
	return NewFingerprints(keys)
}

// Keys returns the keys to look up for w, which changes the given files.
func (w Work) Keys(files []File) Fingerprints {
	o := w.Origin
	keys := slices.Concat(o.Lines.Sample(maxContentKeys), o.Sites.Sample(maxContentKeys), Fingerprints{NewFingerprint("branch", o.Branch)})
	for _, commit := range slices.Concat(w.Commits, w.ResetCommits) {
		keys = append(keys, NewFingerprint("commit", commit))
	}
	content := slices.Concat(o.Sites.Sample(maxWorkspaceKeys), o.Lines.Sample(maxWorkspaceKeys))
	keys = appendScopedKeys(appendScopedKeys(keys, o.Branch, content), o.Checkout, content)
	sampled := max(len(o.Lines), len(o.Sites)) > maxContentKeys
	for _, file := range files {
		if sampled {
			keys = append(keys, NewFingerprint("path", file.Path))
		}
		if file.OldPath != "" {
			keys = append(keys, NewFingerprint("path", file.OldPath))
		}
	}
	return NewFingerprints(keys)
}

// appendScopedKeys binds content to a branch or work tree, so that a line which many changes touch does not match them all.
func appendScopedKeys(keys []Fingerprint, scope string, content Fingerprints) []Fingerprint {
	if scope == "" {
		return keys
	}
	mask := NewFingerprint("scope", scope)
	for _, member := range content {
		keys = append(keys, member^mask)
	}
	return keys
}
