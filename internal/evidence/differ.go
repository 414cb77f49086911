package evidence

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// differ learns what rendering needs to know of blobs, in batches, and each fact only once.
type differ struct {
	store *store

	mu       sync.Mutex // held for a whole rendering
	shared   []*patch   // being made anyway, and not yet taken into sections
	sizes    map[string]int64
	kinds    map[string]kind
	decoded  map[string]string // the id of a blob's text in UTF-8
	sections map[blobPair]section
}

func newDiffer(s *store, shared ...*patch) *differ {
	return &differ{store: s, shared: shared, sizes: map[string]int64{}, kinds: map[string]kind{}, decoded: map[string]string{}, sections: map[blobPair]section{}}
}

// unknown returns the distinct ids that facts lacks. They keep their order, in which git finds them soonest.
func unknown[Fact any](facts map[string]Fact, ids []string) (missing []string) {
	seen := set{"": {}}
	for _, id := range ids {
		if _, known := facts[id]; !known && !seen.has(id) {
			seen.add(id)
			missing = append(missing, id)
		}
	}
	return missing
}

func (d *differ) learnSizes(ctx context.Context, ids []string) error {
	if ids = unknown(d.sizes, ids); len(ids) <= maxInlineSizeCount {
		if err := d.readSmallSizes(ctx, ids); err != nil {
			return err
		}
	}
	if ids = unknown(d.sizes, ids); len(ids) == 0 {
		return nil
	}
	return d.store.git.stream(ctx, onePerLine(ids), func(out *bufio.Reader) error {
		for _, id := range ids {
			o, err := readHeader(out)
			if err != nil {
				return err
			}
			d.sizes[id] = o.size
		}
		return nil
	}, "cat-file", "--batch-check", "--buffer")
}

// For few and small blobs, skipping their content in the running process is quicker than starting another.
const (
	maxInlineSizeCount = 32
	maxInlineBlobBytes = 256 << 10
)

// readSmallSizes learns the sizes of ids up to the first large blob.
func (d *differ) readSmallSizes(ctx context.Context, ids []string) error {
	large := false
	err := d.store.objects.each(ctx, ids, func(o object, _ io.Reader) error {
		if d.sizes[o.id] = o.size; o.size > maxInlineBlobBytes {
			large = true
			return errEnough
		}
		return nil
	})
	if large {
		return nil
	}
	return err
}

// kindOf needs the blob's size to be known.
func (d *differ) kindOf(ctx context.Context, blob gate.Blob) (kind, error) {
	if blob.Mode == gate.ModeSubmodule {
		return repository, nil
	}
	if k, known := d.kinds[blob.ID]; known || absent(blob) {
		return k, nil
	}
	var sample []byte
	var err error
	if d.sizes[blob.ID] <= 4*sampleSize {
		_, sample, err = d.store.objects.read(ctx, blob.ID, sampleSize)
	} else { // starting a process is quicker than skipping the rest
		err = d.store.git.eachObject(ctx, []string{blob.ID}, func(_ int, _ object, body io.Reader) error {
			sample = make([]byte, sampleSize)
			if _, err := io.ReadFull(body, sample); err != nil {
				return err
			}
			return errEnough
		})
	}
	if err != nil {
		return kind{}, err
	}
	d.kinds[blob.ID] = classify(sample)
	return d.kinds[blob.ID], nil
}

// learnDecoded stores the text of blobs in another encoding, so that git can compare it.
func (d *differ) learnDecoded(ctx context.Context, ids []string) error {
	if ids = unknown(d.decoded, ids); len(ids) == 0 {
		return nil
	}
	var files strings.Builder
	err := d.store.git.eachObject(ctx, ids, func(_ int, o object, body io.Reader) error {
		file, err := os.CreateTemp(d.store.scratch, "text-")
		if err != nil {
			return brokenFile(err)
		}
		files.WriteString(cQuote(file.Name()) + "\n")
		_, err = io.Copy(file, d.kinds[o.id].decode(body))
		return errors.Join(err, file.Close())
	})
	if err != nil {
		return err
	}
	out, err := d.store.git.output(ctx, files.String(), "hash-object", "-w", "--no-filters", "--stdin-paths")
	if err != nil {
		return err
	}
	written := records(out, "\n")
	if len(written) != len(ids) {
		return malformed("hash-object")
	}
	for i, id := range ids {
		d.decoded[id] = written[i]
	}
	return nil
}

// learnSections finds the pairs' hunks in the shared patches, and has git make the
// rest in one run, between two trees that hold nothing else.
func (d *differ) learnSections(ctx context.Context, pairs []blobPair) error {
	if len(pairs) == 0 {
		return nil
	}
	for ; len(d.shared) > 0; d.shared = d.shared[1:] {
		if err := d.take(ctx, d.shared[0]); err != nil {
			return err
		}
	}
	before, after := folder{}, folder{}
	for i, p := range pairs {
		if _, known := d.sections[p]; !known {
			before.put(strconv.Itoa(i), p.from)
			after.put(strconv.Itoa(i), p.to)
		}
	}
	if len(before)+len(after) == 0 {
		return nil
	}
	from, fromErr := d.store.writeTree(before)
	to, toErr := d.store.writeTree(after)
	if err := errors.Join(fromErr, toErr); err != nil {
		return brokenFile(err)
	}
	return d.take(ctx, d.store.startPatch(from, to, noRenames))
}

func (d *differ) take(ctx context.Context, p *patch) error {
	if err := p.wait(ctx); err != nil {
		return err
	}
	if len(p.sections) > len(d.sections) { // the patch has no other use for them
		d.sections, p.sections = p.sections, d.sections
	}
	maps.Copy(d.sections, p.sections)
	return nil
}

func (f folder) put(name, id string) {
	if id != "" {
		f[name] = gate.Blob{Mode: gate.ModeFile, ID: id}
	}
}
