package evidence

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"
)

// jsonWriter writes what JavaScript's JSON.stringify(value, null, 2) would. Unlike Go's
// encoders it can stream a string of any length. Write errors show when out is flushed.
type jsonWriter struct {
	out    *bufio.Writer
	depth  int
	filled bool // the innermost object or array has a member
	buffer []byte
}

// member starts a value. The key is "" in an array and at the top.
func (j *jsonWriter) member(key string) {
	if j.filled {
		j.out.WriteByte(',')
	}
	if j.depth > 0 {
		j.newLine()
	}
	if j.filled = true; key != "" {
		j.out.WriteString(`"` + key + `": `)
	}
}

func (j *jsonWriter) newLine() {
	j.out.WriteByte('\n')
	for range j.depth {
		j.out.WriteString("  ")
	}
}

func (j *jsonWriter) open(key string, bracket byte) {
	j.member(key)
	j.out.WriteByte(bracket)
	j.depth, j.filled = j.depth+1, false
}

func (j *jsonWriter) close(bracket byte) {
	if j.depth--; j.filled {
		j.newLine()
	}
	j.out.WriteByte(bracket)
	j.filled = true
}

func (j *jsonWriter) raw(key, value string) {
	j.member(key)
	j.out.WriteString(value)
}

func (j *jsonWriter) flag(key string, value bool) { j.raw(key, strconv.FormatBool(value)) }

func (j *jsonWriter) text(key, value string) {
	j.raw(key, `"`)
	_, _ = escaper{j.out}.Write([]byte(value))
	j.out.WriteByte('"')
}

func (j *jsonWriter) textOrNull(key, value string) {
	if value == "" {
		j.raw(key, "null")
	} else {
		j.text(key, value)
	}
}

// content writes the four members that describe and hold the measured bytes.
func (j *jsonWriter) content(m *measure, content io.Reader) error {
	name, encoder := "utf8", io.WriteCloser(escaper{j.out})
	if !m.isUTF8() {
		name, encoder = "base64", base64.NewEncoder(base64.StdEncoding, j.out)
	}
	j.text("encoding", name)
	j.raw("byteLength", strconv.FormatInt(m.length, 10))
	j.text("sha256", fmt.Sprintf("%x", m.hash.Sum(nil)))
	j.raw("content", `"`)
	if j.buffer == nil {
		j.buffer = make([]byte, 32<<10)
	}
	copied, err := io.CopyBuffer(encoder, io.LimitReader(content, m.length), j.buffer)
	if err == nil && copied != m.length {
		err = brokenFile(io.ErrUnexpectedEOF)
	}
	return errors.Join(err, encoder.Close(), j.out.WriteByte('"'))
}

// escaper writes the inside of a JSON string.
type escaper struct{ out *bufio.Writer }

// shortEscapes holds the letter that follows the backslash.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

func (e escaper) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, 1<<10) {
		if _, err := e.out.Write(appendEscaped(e.out.AvailableBuffer(), chunk)); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func appendEscaped(out, text []byte) []byte {
	const digits = "0123456789abcdef"
	for _, c := range text {
		switch short := shortEscapes[c]; {
		case short != 0:
			out = append(out, '\\', short)
		case c >= ' ':
			out = append(out, c)
		default:
			out = append(out, '\\', 'u', '0', '0', digits[c>>4], digits[c&0xf])
		}
	}
	return out
}

func (escaper) Close() error { return nil }

// measure takes the length, hash and validity of what is written to it.
type measure struct {
	hash    hash.Hash
	length  int64
	invalid bool
	partial []byte // the start of a character that the next write may complete
}

func newMeasure() *measure { return &measure{hash: sha256.New()} }

func (m *measure) isUTF8() bool { return !m.invalid && len(m.partial) == 0 }

func (m *measure) Write(p []byte) (int, error) {
	m.length += int64(len(p))
	if !m.invalid {
		text := p
		if len(m.partial) > 0 {
			text = append(m.partial, p...) //nolint:gocritic // partial is replaced below
		}
		end := len(text)
		for i := end - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
			if utf8.RuneStart(text[i]) {
				if !utf8.FullRune(text[i:]) {
					end = i
				}
				break
			}
		}
		m.invalid, m.partial = !utf8.Valid(text[:end]), append([]byte(nil), text[end:]...)
	}
	return m.hash.Write(p)
}
