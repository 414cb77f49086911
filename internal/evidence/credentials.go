package evidence

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// Credential locates a credential that a change adds. It holds none of its text.
type Credential struct {
	Kind   string // such as "a GitHub token"
	Path   string // empty for a commit message
	Line   int    // in the version that has it; 0 for the whole file
	Layer  string // the superseded layer that has it, if the final tree does not
	Commit string // the commit that has it, if no layer does
}

// FindCredentials returns each credential that the change adds once: those in the final tree, whose diffs
// are the snapshot's Diffs, then in the lower layers, then in commits.
func (s *Snapshot) FindCredentials(ctx context.Context, diffs []FileDiff, commits Commits) ([]Credential, error) {
	scanner := &credentialScanner{snapshot: s, diffs: diffs, reported: map[[2]string]bool{}}
	if err := s.staged.wait(ctx); err != nil {
		return nil, err
	}
	versions := s.selectVersions(diffs, commits)
	scans, err := scanVersions(ctx, s.store.objects, versions)
	if err != nil {
		return nil, err
	}
	for i, version := range versions {
		if err := scanner.reportAdded(ctx, version, scans[i]); err != nil {
			return nil, err
		}
	}
	for _, commit := range commits {
		matches := secret.FindInFile("", commit.message)
		if i := slices.IndexFunc(matches, func(m secret.Match) bool { return m.Confidence == secret.Certain }); i >= 0 {
			scanner.found = append(scanner.found, Credential{Kind: matches[i].Kind, Commit: commit.id})
		}
	}
	return scanner.found, nil
}

// selectVersions returns the versions that must be read. Redaction has already scanned the hunks of the final diffs.
func (s *Snapshot) selectVersions(diffs []FileDiff, commits Commits) (versions []fileVersion) {
	covered := make(map[[2]string]bool, len(diffs))
	add := func(version fileVersion, needsScan bool) {
		key := [2]string{version.path, version.blob.ID}
		if needsScan && blobID(version.blob) != "" && !covered[key] {
			versions = append(versions, version)
		}
		covered[key] = true
	}
	addPair := func(p pair, layer string, needsScan bool) {
		version := fileVersion{path: p.path, oldPath: p.oldPath, blob: p.after, layer: layer}
		if !absent(p.before) {
			version.previous = []gate.Blob{p.before}
		}
		add(version, needsScan)
	}
	for _, d := range diffs {
		if d.Superseded == "" {
			unscanned := !d.Shown && (d.Reason == Summarized || d.AfterSize <= sampleSize)
			addPair(pair{d.Path, d.origin(), d.Before, d.After}, "", d.holdsCredential || unscanned || secret.IsCredentialFile(d.Path) || secret.KindByName(d.Path) != "")
		}
	}
	if s.Change.Dirty {
		for _, p := range s.committedPairs {
			addPair(p, "committed", true)
		}
		for _, p := range s.staged.pairs {
			addPair(p, "staged", true)
		}
	}
	for _, commit := range commits {
		for _, version := range commit.versions {
			add(version, true)
		}
	}
	return versions
}

// blobScan is what the detector found in one version of a file.
type blobScan struct {
	size    int64
	isText  bool
	secrets []secretText // those that block
}

type secretText struct {
	secret.Match
	text string
	line int
}

func scanVersions(ctx context.Context, objects *catFile, versions []fileVersion) ([]blobScan, error) {
	ids := make([]string, len(versions))
	for i, version := range versions {
		ids[i] = version.blob.ID
	}
	scans := make([]blobScan, 0, len(versions))
	err := objects.each(ctx, ids, func(o object, body io.Reader) (err error) {
		file, scan := versions[len(scans)].path, blobScan{size: o.size}
		oldPath := versions[len(scans)].oldPath
		if secret.IsTemplate(file) { // renaming .env to .env.example replaces its values with arbitrary placeholders
			oldPath = ""
		}
		scan.isText, err = readChunks(body, o.size, func(c chunk) error {
			line, counted := c.firstLine, 0
			for _, match := range secret.FindInRenamedFile(c.detectorPath(file), c.detectorPath(oldPath), c.text) {
				if match.Blocks(file) {
					line, counted = line+strings.Count(c.text[counted:match.Start], "\n"), match.Start
					scan.secrets = append(scan.secrets, secretText{match, strings.Clone(c.text[match.Start:match.End]), line})
				}
			}
			return nil
		})
		scans = append(scans, scan)
		return err
	})
	return scans, err
}

// credentialScanner separates the credentials that a change adds from those that it only keeps or moves.
type credentialScanner struct {
	snapshot *Snapshot
	diffs    []FileDiff
	inBase   set                // the secrets in the base versions of the changed files; nil until needed
	reported map[[2]string]bool // by path and secret; the empty secret stands for any in that file
	found    []Credential
}

func (c *credentialScanner) reportAdded(ctx context.Context, version fileVersion, scan blobScan) error {
	report := func(kind string, line int) {
		c.found = append(c.found, Credential{Kind: kind, Path: version.path, Line: line, Layer: version.layer, Commit: version.commit})
		c.reported[[2]string{version.path, ""}] = true
	}
	if len(scan.secrets) > 0 {
		existing, err := c.loadExisting(ctx, version)
		if err != nil {
			return err
		}
		reportedLine, keyReported := 0, false
		for _, s := range scan.secrets {
			key := [2]string{version.path, s.text}
			keyReported = keyReported && s.Continues
			if !existing.has(s.text) && !c.inBase.has(s.text) && !c.reported[key] {
				if !keyReported && s.line != reportedLine {
					report(s.Kind, s.line)
				}
				c.reported[key], reportedLine, keyReported = true, s.line, true
			}
		}
	}
	if kind := version.kindByName(scan); kind != "" && !c.reported[[2]string{version.path, ""}] {
		report(kind, 0)
	}
	return nil
}

// kindByName returns the kind of credential that the version is by its name, if the name or the binary content is new.
func (v fileVersion) kindByName(scan blobScan) string {
	hasNewName := len(v.previous) == 0 || path.Base(v.oldPath) != path.Base(v.path)
	hasNewContent := !slices.ContainsFunc(v.previous, func(b gate.Blob) bool { return b.ID == v.blob.ID })
	switch {
	case !v.blob.IsRegular() || scan.size == 0:
		return ""
	case !scan.isText && (hasNewName || hasNewContent):
		return secret.KindOfBinary(v.path, scan.size)
	case hasNewName || hasNewContent && !secret.IsCredentialFile(v.path):
		return secret.KindByName(v.path)
	}
	return ""
}

// loadExisting returns the secrets in the previous versions of version, and loads c.inBase on first use.
func (c *credentialScanner) loadExisting(ctx context.Context, version fileVersion) (existing set, err error) {
	if c.inBase == nil {
		var inBase []fileVersion
		for _, d := range c.diffs {
			if d.Superseded == "" && d.holdsCredential {
				inBase = append(inBase, fileVersion{path: d.origin(), blob: d.Before})
			}
		}
		if c.inBase, err = c.collectSecrets(ctx, inBase); err != nil {
			return nil, err
		}
	}
	var previous []fileVersion
	for _, blob := range version.previous {
		previous = append(previous, fileVersion{path: version.oldPath, blob: blob})
	}
	return c.collectSecrets(ctx, previous)
}

func (c *credentialScanner) collectSecrets(ctx context.Context, versions []fileVersion) (set, error) {
	versions = slices.DeleteFunc(versions, func(v fileVersion) bool { return blobID(v.blob) == "" })
	scans, err := scanVersions(ctx, c.snapshot.store.objects, versions)
	secrets := set{}
	for _, scan := range scans {
		for _, s := range scan.secrets {
			secrets.add(s.text)
		}
	}
	return secrets, err
}
