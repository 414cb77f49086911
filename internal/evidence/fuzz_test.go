package evidence

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func reader(text string) *bufio.Reader { return bufio.NewReaderSize(strings.NewReader(text), 16) }

func FuzzStatus(f *testing.F) {
	f.Add("1 MM N... 100644 100644 100644 a b dir/x y\x002 R. N... 100644 100644 100644 a a R100 new\x00old\x00? dir/\x00u UU N... 1 2 3 4 a b c x\x00")
	f.Add("# branch.oid (initial)\x00? x\x00")
	f.Fuzz(func(t *testing.T, out string) {
		only := filter{"dir"}
		st, err := parseStatus(out, only)
		if err != nil {
			return
		}
		paths := pathsOf(st.staged, st.removed)
		for _, file := range st.touched {
			paths.add(file.path)
		}
		for path := range paths {
			if !only.keeps(path) {
				t.Errorf("%q got past the filter", path)
			}
		}
	})
}

func FuzzPairs(f *testing.F) {
	f.Add(":100644 100755 a b M\x00x\x00:100644 100644 a a R100\x00old\x00new\x00\x00diff")
	f.Fuzz(func(t *testing.T, out string) {
		pairs, _ := readPairs(reader(out))
		for _, p := range pairs {
			if !strings.Contains(out, "\x00"+p.path+"\x00") {
				t.Errorf("%q is not a whole field", p.path)
			}
		}
	})
}

func FuzzSections(f *testing.F) {
	f.Add("diff --git a b\nindex 1..2\n@@ -1 +1 @@\n-a long line, and diff --git \n+index 3..4\ndiff --git c d\nindex 0..5\n")
	f.Fuzz(func(t *testing.T, patch string) {
		for _, s := range must(findSections(reader(patch), ""))(t) {
			if hunks := patch[s.offset:][:s.length]; hunks != "" && (!strings.HasPrefix(hunks, "@@ ") || strings.Contains(hunks, "\ndiff --git ")) {
				t.Errorf("%q is not one file's hunks", hunks)
			}
		}
	})
}

func FuzzObjects(f *testing.F) {
	f.Add("ab tree 11\n100644 x\x00ab\ncd missing\n")
	f.Fuzz(func(t *testing.T, out string) {
		_ = readObject(reader(out), func(o object, body io.Reader) error {
			entries, err := readTree(o, body)
			for name, blob := range entries {
				if !strings.Contains(out, name+"\x00") || len(blob.ID) != len(o.id)/2*2 {
					t.Errorf("%q: %+v", name, blob)
				}
			}
			return err
		})
	})
}

func FuzzExcerpt(f *testing.F) {
	f.Add("@@ -1,2 +1,2 @@ f\n a\n-b\n+c\n\\ No newline at end of file\n@@ -9,0 +10 @@\n+d\n")
	f.Fuzz(func(t *testing.T, hunks string) {
		changed := func(hunks string) (texts []string) {
			for _, line := range parseHunks(hunks) {
				if line.sign == '+' || line.sign == '-' {
					texts = append(texts, string(line.sign)+line.text)
				}
			}
			return texts
		}
		hunks = strings.ReplaceAll("@@ -1 +1 @@\n"+hunks+" \n", "\n\n", "\n \n")
		if all := excerpt(parseHunks(hunks), func(hunkLine) bool { return true }); !slices.Equal(changed(all), changed(hunks)) {
			t.Errorf("%q became %q", hunks, all)
		}
	})
}

func FuzzDecoding(f *testing.F) {
	for _, seed := range []string{"caf\xe9", encode(utf16LE, "héllo\n"), "a\x00b\x00c\x00", pointer, noise(99)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		k := classify(content)
		if k == notText && utf8.Valid(content) && !bytes.Contains(content, []byte{0}) {
			t.Error("plain text is not shown")
		}
		if text := must(io.ReadAll(k.decode(bytes.NewReader(content))))(t); k.encoding != nil && !utf8.Valid(text) {
			t.Errorf("%s decodes to %q", k.name, text)
		}
	})
}

func FuzzContentSurvivesJSON(f *testing.F) {
	f.Add("é\"\\\x00\n😀", uint8(0))
	f.Add("cut \xf0\x9f", uint8(2))
	f.Fuzz(func(t *testing.T, content string, step uint8) {
		m := newMeasure()
		for piece := range slices.Chunk([]byte(content), 1+int(step)) {
			must(m.Write(piece))(t)
		}
		var out bytes.Buffer
		j := &jsonWriter{out: bufio.NewWriter(&out)}
		j.open("", '{')
		must(0, j.content(m, strings.NewReader(content)))(t)
		j.close('}')
		must(0, j.out.Flush())(t)
		var p payload
		must(0, json.Unmarshal(out.Bytes(), &p))(t)
		if p.bytes(t) != content || (p.Encoding == "utf8") != utf8.ValidString(content) {
			t.Errorf("got %s", &out)
		}
	})
}
