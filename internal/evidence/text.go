package evidence

import (
	"bytes"
	"encoding/binary"
	"io"
	"regexp"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// sampleSize is how much of a file's start decides what it is.
const sampleSize = 1 << 20

// kind is what a blob holds. The zero kind is text that needs no decoding:
// UTF-8, perhaps with stray bytes, which plain.Text spells out.
type kind struct {
	opaque   string // why it cannot be shown
	name     string // of the encoding
	encoding encoding.Encoding
}

var (
	notText    = kind{opaque: "not text"}
	inLFS      = kind{opaque: "stored in Git LFS"}
	repository = kind{opaque: "a submodule or nested repository"}

	lfsPointer = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\noid sha256:[0-9a-f]{64}\nsize \d+\n$`)
	})
)

// lfsSign is in every Git LFS pointer, and in any diff of one.
const lfsSign = "oid sha256:"

func (k kind) isText() bool { return k.opaque == "" }

func (k kind) decode(content io.Reader) io.Reader {
	if k.encoding == nil {
		return content
	}
	return k.encoding.NewDecoder().Reader(content)
}

// classify judges content by what most of it is. No name, attribute or magic number has a say.
func classify(content []byte) kind {
	sample := content[:min(len(content), sampleSize)]
	if len(sample) < 200 && bytes.Contains(sample, []byte(lfsSign)) && lfsPointer().Match(sample) {
		return inLFS
	}
	if bytes.IndexByte(sample, 0) < 0 && utf8.Valid(sample) {
		return kind{}
	}
	if wide, ok := asWide(sample); ok && holdsASCII(sample) {
		return kind{}
	} else if ok {
		return wide
	}
	switch counts := count(sample); {
	case !counts.isText() && !bytes.HasPrefix(sample, []byte("#!")):
		return notText
	case counts.stray > 0 && counts.multibyte == 0:
		return kind{name: "ISO-8859-1", encoding: charmap.ISO8859_1}
	}
	return kind{}
}

// census counts what content is made of.
type census struct {
	printable, multibyte, stray int
	readable                    int // printable bytes in stretches too long for chance
	noise                       int // control bytes; padding with one of them counts little
}

func count(content []byte) (c census) {
	const longStretch, paddingPerNoise = 8, 256
	stretch, repeats := 0, 0
	endStretch := func() {
		if stretch >= longStretch {
			c.readable += stretch
		}
		stretch = 0
	}
	for i := 0; i < len(content); {
		r, size := utf8.DecodeRune(content[i:])
		if repeats++; i == 0 || content[i] != content[i-1] {
			repeats = 0
		}
		switch {
		case r == utf8.RuneError && size == 1:
			c.stray++
			endStretch()
		case r >= utf8.RuneSelf || isPrintable(byte(r)) || r == '\x1b' || r == '\f':
			c.printable++
			c.multibyte += min(size-1, 1)
			stretch++
		default:
			if repeats%paddingPerNoise == 0 {
				c.noise++
			}
			if r != 0 { // shells read straight past a NUL
				endStretch()
			}
		}
		i += size
	}
	endStretch()
	return c
}

// isText holds for text with some noise in it. Compressed data has one control byte in nine, and hardly a long stretch.
func (c census) isText() bool {
	return c.printable > 0 && (c.readable >= c.noise || c.noise*32 <= c.printable+c.stray || (c.stray == 0 && c.printable > c.noise && c.noise <= 8))
}

func isPrintable(b byte) bool { return (b >= ' ' && b <= '~') || b == '\n' || b == '\r' || b == '\t' }

// asWide recognizes UTF-16 and UTF-32 with a byte order mark, and UTF-16 without one that is mostly ASCII.
func asWide(sample []byte) (kind, bool) {
	for _, form := range []struct {
		name     string
		encoding encoding.Encoding
		mark     string
		unmarked binary.ByteOrder
	}{
		{"UTF-32LE", utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM), "\xff\xfe\x00\x00", nil},
		{"UTF-32BE", utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM), "\x00\x00\xfe\xff", nil},
		{"UTF-16LE", utf16.UTF16(utf16.LittleEndian, utf16.ExpectBOM), "\xff\xfe", nil},
		{"UTF-16BE", utf16.UTF16(utf16.BigEndian, utf16.ExpectBOM), "\xfe\xff", nil},
		{"UTF-16LE without BOM", utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM), "", binary.LittleEndian},
		{"UTF-16BE without BOM", utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM), "", binary.BigEndian},
	} {
		if !bytes.HasPrefix(sample, []byte(form.mark)) || (form.unmarked != nil && !mostlyASCII(sample, form.unmarked)) {
			continue
		}
		if text, err := form.encoding.NewDecoder().Bytes(sample); err == nil && readsWell(text) {
			return kind{name: form.name, encoding: form.encoding}, true
		}
	}
	return kind{}, false
}

func mostlyASCII(sample []byte, order binary.ByteOrder) bool {
	ascii := 0
	for i := 0; i+1 < len(sample); i += 2 {
		if unit := order.Uint16(sample[i:]); unit < utf8.RuneSelf && isPrintable(byte(unit)) {
			ascii++
		}
	}
	return ascii > 1 && ascii*4 > len(sample)
}

// readsWell tells decoded text from what any bytes at all decode to.
func readsWell(text []byte) bool {
	runes, meaningless := 0, 0
	for _, r := range string(text) {
		if runes++; r == utf8.RuneError || unicode.Is(unicode.Co, r) {
			meaningless++
		}
	}
	return runes == 0 || (meaningless <= 1+runes/16 && count(text).isText())
}

// holdsASCII finds a stretch of one-byte text, which decoding as UTF-16 would disguise as Chinese.
// Japanese kana look like one too, but with a '0' for every other byte.
func holdsASCII(sample []byte) bool {
	const longStretch = 20
	stretch, sinceZero := 0, 0
	for _, b := range sample {
		stretch, sinceZero = stretch+1, sinceZero+1
		if !isPrintable(b) {
			stretch, sinceZero = 0, 0
		} else if b == '0' {
			sinceZero = 0
		}
		if sinceZero >= longStretch || (stretch >= 6 && stretch == len(sample)-2) {
			return true
		}
	}
	return false
}
