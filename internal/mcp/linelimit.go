package mcp

import (
	"bytes"
	"errors"
	"io"
)

// maxLineBytes leaves room for the longest prompt with every byte escaped.
const maxLineBytes = 16 << 20

var errLongLine = errors.New("a message is over the limit of 16 MiB\nhint: send less, and end each message with a newline")

// lineLimit fails at a line that is too long. The stdio transport would keep all of it in memory.
type lineLimit struct {
	in   io.Reader
	line int // bytes since the last newline
}

func (l *lineLimit) Read(p []byte) (int, error) {
	if l.line > maxLineBytes {
		return 0, errLongLine
	}
	// Reading no further than one byte past the limit, a newline can only end a line that is within it.
	n, err := l.in.Read(p[:min(len(p), maxLineBytes+1-l.line)])
	if l.line += n; bytes.IndexByte(p[:n], '\n') >= 0 {
		l.line = n - 1 - bytes.LastIndexByte(p[:n], '\n')
	}
	return n, err
}
