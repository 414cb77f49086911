package evidence

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// folder is a tree's entries by name.
type folder map[string]gate.Blob

// treeOf returns the tree of a commit, or a tree itself.
func (c *catFile) treeOf(ctx context.Context, id string) (string, error) {
	o, _, err := c.read(ctx, id+"^{tree}", 0)
	return o.id, err
}

func readTree(o object, body io.Reader) (folder, error) {
	if o.kind != "tree" {
		return nil, malformed("cat-file")
	}
	content, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	return parseTree(content, len(o.id)/2)
}

func parseTree(content []byte, idSize int) (folder, error) {
	entries := folder{}
	for len(content) > 0 {
		header, rest, ended := bytes.Cut(content, []byte{0})
		octal, name, _ := strings.Cut(string(header), " ")
		mode, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || !ended || len(rest) < idSize {
			return nil, malformed("cat-file")
		}
		entries[name] = gate.Blob{Mode: canonicalMode(mode), ID: hex.EncodeToString(rest[:idSize])}
		content = rest[idSize:]
	}
	return entries, nil
}

// canonicalMode reads a mode as git does: old trees hold modes such as 100664.
func canonicalMode(mode uint64) string {
	switch mode & 0o170000 {
	case 0o040000:
		return modeTree
	case 0o120000:
		return gate.ModeSymlink
	case 0o100000:
		if mode&0o100 != 0 {
			return gate.ModeExecutable
		}
		return gate.ModeFile
	}
	return gate.ModeSubmodule
}

// lookup finds a file or folder. It follows no link.
func (c *catFile) lookup(ctx context.Context, tree, path string) (gate.Blob, error) {
	path, err := cleanPath(path)
	found := gate.Blob{Mode: modeTree, ID: tree}
	if err != nil || path == "" {
		return found, err
	}
	for name := range strings.SplitSeq(path, "/") {
		var entries folder
		if found.Mode == modeTree {
			err := c.each(ctx, []string{found.ID}, func(o object, body io.Reader) (err error) {
				entries, err = readTree(o, body)
				return err
			})
			if err != nil {
				return gate.Blob{}, err
			}
		}
		if found = entries[name]; absent(found) {
			return found, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
		}
	}
	return found, nil
}
