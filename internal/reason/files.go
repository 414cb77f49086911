package reason

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// Limits on attached files.
const (
	MaxFileBytes  = 512 << 10
	MaxFilesBytes = 768 << 10
	MaxFiles      = 256
)

// File is an attached file as it was when the run was asked for.
type File struct {
	Path  string `json:"path"`
	Bytes int    `json:"bytes"`
	Text  string `json:"text,omitempty"`
}

// ReadFiles reads the files at absolute paths, and refuses any that is missing, too large or not text.
func ReadFiles(paths []string) ([]File, error) {
	if len(paths) > MaxFiles {
		return nil, fmt.Errorf("%d files are over the limit of %d\nhint: attach fewer", len(paths), MaxFiles)
	}
	var files []File
	total := 0
	for _, path := range paths {
		if slices.ContainsFunc(files, func(f File) bool { return f.Path == path }) {
			continue
		}
		file, err := readFile(path)
		if err != nil {
			return nil, err
		}
		if total += file.Bytes; total > MaxFilesBytes {
			return nil, fmt.Errorf("with %s the files are over the limit of %d KiB in all\nhint: attach fewer", path, MaxFilesBytes>>10)
		}
		files = append(files, file)
	}
	return files, nil
}

func readFile(path string) (File, error) {
	if !filepath.IsAbs(path) {
		return File{}, fmt.Errorf("the file %q is a relative path\nhint: give the whole path", path)
	}
	// Checked before it is opened, since opening a pipe would wait for a writer.
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	var data []byte
	if err == nil {
		data, err = readStart(path)
	}
	if err != nil {
		return File{}, fmt.Errorf("%w\nhint: attach only files that exist and can be read", err)
	}
	if len(data) > MaxFileBytes {
		return File{}, fmt.Errorf("%s is over the limit of %d KiB for a file\nhint: attach the part that matters", path, MaxFileBytes>>10)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil || strings.ContainsRune(text, 0) {
		return File{}, fmt.Errorf("%s is not text\nhint: leave it out, or convert it", path)
	}
	return File{Path: path, Bytes: len(data), Text: plain.Text(secret.RedactFile(filepath.ToSlash(path), text))}, nil
}

func readStart(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
}
