package tomlfile_test

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

type rule struct {
	Paths []string `toml:"paths"`
}

type settings struct {
	Title string          `toml:"title"`
	Rules []rule          `toml:"rule"`
	Named map[string]rule `toml:"named"`
	Run   struct {
		Parallel int  `toml:"parallel"`
		Quiet    bool `toml:"quiet"`
	} `toml:"run"`
}

// decode refuses the path "bad", wherever it is.
func decode(text string) (s settings, err error) {
	check := func(r rule) error {
		for _, path := range r.Paths {
			if path == "bad" {
				return tomlfile.At(errors.New("a bad path"), "paths", path)
			}
		}
		if len(r.Paths) == 0 {
			return tomlfile.At(errors.New("no paths"), "paths")
		}
		return nil
	}
	err = tomlfile.Decode([]byte(text), &s, func() (err error) {
		for i, r := range s.Rules {
			err = errors.Join(err, tomlfile.At(check(r), "rule", strconv.Itoa(i+1)))
		}
		for name, r := range s.Named {
			err = errors.Join(err, tomlfile.At(check(r), "named", name))
		}
		return err
	})
	return s, err
}

const clean = "# café\ntitle = \"café\"\n\n[[rule]]\npaths = [\"a\"]\n\n[run]\nparallel = 2\n"

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	want, err := decode(clean)
	if err != nil || want.Title != "café" || want.Run.Parallel != 2 {
		t.Fatalf("%+v, %v", want, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"BOM":             "\uFEFF" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          utf16,
		"Latin-1 comment": strings.Replace(clean, "é", "\xe9", 1),
		"stray spaces":    strings.ReplaceAll(clean, "\n", " \t\n  "),
		"capitals":        strings.NewReplacer("title", "Title", "[run]", "[RUN]").Replace(clean),
	} {
		if got, err := decode(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

var mistakes = map[string]string{
	"\ntitel = 'a'":                       `line 2: unknown key "titel": did you mean "title"?`,
	"[named.a]\npath = []":                `line 2: unknown key "named.a.path": did you mean "paths"?`,
	"[[rules]]\npaths = []":               `line 1: unknown key "rules": did you mean "rule"?`,
	"[run]\ncolour = 1":                   "use one of parallel, quiet",
	"[run]\ntitle = 'a'":                  "move it above the first [table]",
	"parallel = 1":                        "move it under [run]",
	"title = 1":                           "line 1: title has to be text in quotes",
	"[run]\nparallel = '2'":               "line 2: run.parallel has to be a whole number",
	"[run]\nparallel = 2.5":               "line 2: run.parallel has to be a whole number",
	"[run]\nquiet = 'yes'":                "line 2: run.quiet has to be true or false",
	"[[rule]]\npaths = 'a'":               "line 2: rule.paths has to be a list of texts",
	"[[run]]\nquiet = true":               "line 1: run has to be a table, under [run]",
	"named = ['a']":                       "line 1: named has to be a table for each name, under [named.NAME]",
	"title = plain":                       `hint: a setting is written as key = "text"`,
	"title: plain":                        `hint: a setting is written as key = "text"`,
	"title =\u00A0'a'":                    "line 1: it has a non-breaking",
	"title = 'a'\r[run]\r":                "line 1: it ends with a carriage return alone",
	"title = “a”":                         "hint: use straight quotes",
	`title = "C:\Users"`:                  "'single quotes'",
	"\ntitle = 'caf\xe9'":                 "line 2: the text is not UTF-8",
	"title = 'a'\nTitle = 'b'":            "line 2: Title is there twice, as title on line 1",
	"[[rule]]\npaths = ['a']\n\n[[rule]]": "line 4: no paths",

	"[[rule]]\npaths = ['a']\n[[Rule]]\npaths = ['b']":           "line 3: Rule is there twice, as rule on line 1",
	"[[rule]]\npaths = ['a']\n[[rule]]\npaths = [\n'a',\n'bad']": "line 6: a bad path",
	"rule = [\n{paths = ['a']},\n{paths = ['bad']}]":             "line 3: a bad path",
	"named.a.paths = ['a']\r\nnamed.'A.b' = { paths = ['bad'] }": "line 2: a bad path",
}

func TestAMistakeGetsItsLineAndItsCure(t *testing.T) {
	for text, want := range mistakes {
		if got, err := decode(text); err == nil || !strings.HasPrefix(err.Error(), "line ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %+v, %v\nwant %s", text, got, err, want)
		}
	}
}

func TestOutsizeFilesAreRefused(t *testing.T) {
	for _, text := range []string{strings.Repeat("#", tomlfile.MaxBytes+1), "title = " + strings.Repeat("[", tomlfile.MaxBytes-10)} {
		if _, err := decode(text); err == nil {
			t.Errorf("%.20s was accepted", text)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(clean)
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decode(text); err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("no line in %v", err)
		}
	})
}
