package gate

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

// Patterns select paths in .gitignore syntax. The last one that matches decides.
type Patterns []string

// Matcher returns a test for a file, which also holds when a folder above it matches.
func (p Patterns) Matcher() func(file string) bool {
	matcher := p.compile()
	return func(file string) bool { return len(p) > 0 && matcher.Match(strings.Split(file, "/"), false) }
}

// fileMatcher is Matcher for patterns that must name the file itself, so that
// a folder called yarn.lock can't hide what is inside it.
func (p Patterns) fileMatcher() func(file string) bool {
	matches, matcher := p.Matcher(), p.compile()
	return func(file string) bool {
		folder := path.Dir(file)
		return matches(file) && (folder == "." || !matcher.Match(strings.Split(folder, "/"), true))
	}
}

func (p Patterns) compile() gitignore.Matcher {
	compiled := make([]gitignore.Pattern, len(p))
	for i, pattern := range p {
		// go-git hands character classes to filepath.Match, which knows only ^ for negation.
		compiled[i] = parsePattern(strings.ReplaceAll(pattern, "[!", "[^"))
	}
	return gitignore.NewMatcher(compiled)
}

// gapped is a pattern with ** before its last name. go-git tries only the
// first folder that fits after one, so it gets the runs between them instead.
type gapped struct {
	runs   []run // the first starts at the root, and may be empty
	result gitignore.MatchResult
}

type run struct {
	gitignore.Pattern
	depth int
}

var lastGap = regexp.MustCompile(`(^!?|/)\*\*(/?)$`)

func parsePattern(pattern string) gitignore.Pattern {
	pattern = lastGap.ReplaceAllString(pattern, "${1}*$2") // what is in a folder that matches, matches
	g := gapped{result: gitignore.Exclude}
	rest, negated := strings.CutPrefix(pattern, "!")
	if negated {
		g.result = gitignore.Include
	}
	for rest = "/" + strings.TrimPrefix(rest, "/"); ; {
		before, after, found := strings.Cut(rest, "/**/")
		if !found {
			break
		}
		names := strings.FieldsFunc(before, func(c rune) bool { return c == '/' }) // go-git passes over a doubled slash
		g.runs, rest = append(g.runs, run{gitignore.ParsePattern(before, nil), len(names)}), "/"+after
	}
	if len(g.runs) == 0 {
		return gitignore.ParsePattern(pattern, nil)
	}
	g.runs = append(g.runs, run{Pattern: gitignore.ParsePattern(rest, nil)})
	return g
}

// Match gives each run its earliest place, which leaves the most to those after it.
func (g gapped) Match(steps []string, isDir bool) gitignore.MatchResult {
	last := len(g.runs) - 1
	for i, r := range g.runs {
		for (r.depth > 0 || i == last) && r.Match(steps, isDir) == gitignore.NoMatch {
			if i == 0 || len(steps) == 0 {
				return gitignore.NoMatch
			}
			steps = steps[1:]
		}
		steps = steps[r.depth:]
	}
	return g.result
}

// tidy undoes harmless slips in place, and refuses patterns that would quietly match nothing.
func (p Patterns) tidy(key string) error {
	for i, pattern := range p {
		pattern = strings.TrimSpace(pattern)
		if rest, ok := strings.CutPrefix(pattern, "./"); ok {
			pattern = "/" + rest
		}
		if problem := patternProblem(pattern); problem != "" {
			return tomlfile.At(fmt.Errorf("%s: pattern %q %s", key, p[i], problem), key, p[i])
		}
		p[i] = pattern
	}
	return nil
}

func patternProblem(pattern string) string {
	if strings.Trim(pattern, "/!") == "" {
		return `names nothing: use "*" for every file`
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(pattern, "!"), "/") {
		if step != "**" && strings.Contains(step, "**") {
			return `has ** inside a name: write it as a folder of its own, as in "src/**/*.go"`
		}
		if strings.Contains(step, "[[:") {
			return `has a named class: list its characters, as in "[a-zA-Z]"`
		}
		for _, escaped := range strings.Split(step, `\`)[1:] {
			if escaped != "" && !strings.ContainsAny(escaped[:1], `*?[]!# `) {
				return "has a backslash: separate folders with /"
			}
		}
		if _, err := path.Match(step, ""); err != nil {
			return "is malformed: check its brackets and backslashes"
		}
	}
	return ""
}
