package evidence

import (
	"context"
	"io"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// maxHeadingLength is where git cuts the line that it repeats after a hunk's "@@".
const maxHeadingLength = 80

// render is renderUnredacted with the credentials in the hunks replaced.
func (d *differ) render(ctx context.Context, pairs []pair, limits Limits) ([]FileDiff, error) {
	diffs, err := d.renderUnredacted(ctx, pairs, limits)
	if err != nil {
		return nil, err
	}
	return diffs, d.redactDiffs(ctx, diffs)
}

func (d *differ) redactDiffs(ctx context.Context, diffs []FileDiff) error {
	for i := range diffs {
		diff := &diffs[i]
		if diff.Hunks != "" && (mayHoldCredential(diff.Path, diff.Hunks) || diff.OldPath != "" && mayHoldCredential(diff.OldPath, diff.Hunks)) {
			if err := d.redactHunks(ctx, diff); err != nil {
				return err
			}
		}
		diff.Hunks = trimHeadings(diff.Hunks, maxHeadingLength)
	}
	return nil
}

func mayHoldCredential(path, hunks string) bool {
	return secret.IsCredentialFile(path) || secret.MayHoldKeyFragment(hunks) || secret.MayHoldContinuedValue(hunks) ||
		len(secret.FindInFile(path, hunks)) > 0
}

// redactHunks replaces the credentials in the hunks of diff, on both sides and in the headings.
func (d *differ) redactHunks(ctx context.Context, diff *FileDiff) error {
	// A hunk may start inside a key or after a secret's name, so each line is taken from the whole redacted file.
	before, err := d.readRedactedLines(ctx, diff.Before, diff.origin(), diff.Path)
	if err != nil {
		return err
	}
	after, err := d.readRedactedLines(ctx, diff.After, diff.Path, diff.OldPath)
	if err != nil || len(before)+len(after) == 0 {
		return err
	}
	diff.holdsCredential = true
	diff.Hunks = trimHeadings(diff.Hunks, 0)
	diff.replaceLines(before, after)
	return nil
}

// readRedactedLines returns, by line number, the lines of blob that redaction changes under path or otherPath.
func (d *differ) readRedactedLines(ctx context.Context, blob gate.Blob, path, otherPath string) (map[int]string, error) {
	lines := map[int]string{}
	if blobID(blob) == "" {
		return lines, nil
	}
	return lines, d.store.objects.each(ctx, []string{blob.ID}, func(o object, body io.Reader) error {
		_, err := readChunks(body, o.size, func(c chunk) error {
			redacted, number := secret.RedactRenamedFile(c.detectorPath(path), c.detectorPath(otherPath), c.text), c.firstLine
			if redacted == c.text {
				return nil
			}
			for line := range strings.Lines(redacted) {
				if secret.IsRedacted(line) {
					lines[number] = strings.TrimSuffix(line, "\n")
				}
				number++
			}
			return nil
		})
		return err
	})
}

// replaceLines substitutes lines of f.Hunks by their numbers in the file before and after, and records which kinds changed.
func (f *FileDiff) replaceLines(before, after map[int]string) {
	var out strings.Builder
	parsed := parseHunks(f.Hunks)
	for line := range strings.Lines(f.Hunks) {
		if line[0] != '@' && line[0] != '\\' {
			text, found := after[parsed[0].new]
			if line[0] == '-' || line[0] == ' ' && !found {
				text, found = before[parsed[0].old]
			}
			if parsed = parsed[1:]; found && line[1:] != text+"\n" {
				line = line[:1] + text + "\n"
				f.Redacted, f.AddedLineRedacted = true, f.AddedLineRedacted || line[0] == '+'
			}
		}
		out.WriteString(line)
	}
	f.Hunks = out.String()
}

// mapRenamedPaths returns, for each renamed file's path on side, its path on the other side.
func (s *Snapshot) mapRenamedPaths(side gate.Side) map[string]string {
	otherPaths := map[string]string{}
	for _, p := range s.finalPairs {
		if p.renamed() && side == gate.Base {
			otherPaths[p.oldPath] = p.path
		} else if p.renamed() {
			otherPaths[p.path] = p.oldPath
		}
	}
	return otherPaths
}

// trimHeadings shortens the text after each "@@" that has at least minLength bytes: to its last whole word,
// since a cut credential is not recognized, or to nothing if minLength is 0.
func trimHeadings(hunks string, minLength int) string {
	var out strings.Builder
	copied := 0
	for start := 0; strings.HasPrefix(hunks[start:], "@@ "); {
		header, _, _ := strings.Cut(hunks[start:], "\n")
		if ranges, heading, found := strings.Cut(header, " @@ "); found && len(heading) >= minLength {
			kept := heading[:min(minLength, strings.LastIndexAny(heading, " \t")+1)]
			out.WriteString(hunks[copied:start] + strings.TrimSpace(ranges+" @@ "+kept))
			copied = start + len(header)
		}
		next := strings.Index(hunks[start:], "\n@@ ")
		if next < 0 {
			break
		}
		start += next + 1
	}
	if copied == 0 {
		return hunks
	}
	return out.String() + hunks[copied:]
}
