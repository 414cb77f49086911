package gate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

// PolicyFile is the policy's path from the root of a repository.
const PolicyFile = ".gtwy-gate.toml"

// Stance is the attitude that reviewers are asked to take.
type Stance string

// The stances.
const (
	Standard    Stance = "standard"
	Adversarial Stance = "adversarial"
)

// ParseStance reads a stance in any letter case.
func ParseStance(text string) (Stance, error) {
	return spelling.Choose("stance", text, Standard, Adversarial)
}

// Policy is what a repository asks of every change. It names reviewers and
// never defines one, so cloning a repository hands it no command or endpoint.
type Policy struct {
	Reviewers    []string          `toml:"reviewers"`
	Judge        string            `toml:"judge"` // merges and ranks findings; none by default
	Stance       Stance            `toml:"stance"`
	MinSeverity  Severity          `toml:"min_severity"`
	Summarize    Patterns          `toml:"summarize"`  // files named to reviewers instead of shown
	NotSecret    Patterns          `toml:"not_secret"` // files that only look like credentials
	MaxBytes     int64             `toml:"max_bytes"`  // of shown text
	Reviewer     map[string]Tuning `toml:"reviewer"`
	Rules        []Rule            `toml:"rule"`
	PullRequests PullRequests      `toml:"pull_request"`
}

// Tuning picks a reviewer's model and effort. An empty field leaves the choice to the provider.
type Tuning struct {
	Model  string `toml:"model" json:"model,omitempty"`
	Effort string `toml:"effort" json:"effort,omitempty"`
}

// Rule adds reviewers or instructions to changes that touch certain paths.
type Rule struct {
	Paths        Patterns `toml:"paths"`
	Reviewers    []string `toml:"reviewers"`
	Instructions string   `toml:"instructions"`
}

// DefaultPolicy applies where a repository has none, and to every key that a policy leaves out.
func DefaultPolicy() Policy {
	return Policy{Stance: Standard, MinSeverity: Major, MaxBytes: 16 << 20, PullRequests: defaultPullRequests()}
}

// ParsePolicy reads the contents of a [PolicyFile]. An unknown key or value is an error, never ignored.
func ParsePolicy(data []byte) (Policy, error) {
	policy := DefaultPolicy()
	if err := tomlfile.Decode(data, &policy, policy.tidy); err != nil {
		return Policy{}, err
	}
	return policy, nil
}

// Summarizer returns a test for the files that are named to reviewers instead of shown.
func (p Policy) Summarizer() func(file string) bool { return p.Summarize.fileMatcher() }

// Named lists every reviewer that the policy can call on: the roster, those that rules add, and the judge.
func (p Policy) Named() []string {
	names := slices.Clone(p.Reviewers)
	for _, rule := range p.Rules {
		names = union(names, rule.Reviewers...)
	}
	if p.Judge != "" {
		names = union(names, p.Judge)
	}
	return names
}

func (p *Policy) tidy() (err error) {
	if p.Reviewers, err = ParseReviewers(p.Reviewers); err != nil {
		return tomlfile.At(fmt.Errorf("reviewers: %w", err), "reviewers")
	}
	if p.Judge != "" {
		if p.Judge, err = ParseReviewer(p.Judge); err != nil {
			return tomlfile.At(fmt.Errorf("judge: %w", err), "judge")
		}
	}
	if p.Stance, err = ParseStance(string(p.Stance)); err != nil {
		return tomlfile.At(fmt.Errorf("stance: %w", err), "stance")
	}
	if p.MinSeverity, err = ParseSeverity(string(p.MinSeverity)); err != nil {
		return tomlfile.At(fmt.Errorf("min_severity: %w", err), "min_severity")
	}
	if p.MaxBytes <= 0 {
		return tomlfile.At(errors.New("max_bytes must be above 0: leave it out for the default"), "max_bytes")
	}
	if err := errors.Join(p.Summarize.tidy("summarize"), p.NotSecret.tidy("not_secret"), p.tidyTunings()); err != nil {
		return err
	}
	for _, pattern := range p.Summarize {
		if strings.HasSuffix(pattern, "/") || strings.HasSuffix(pattern, "/**") {
			return tomlfile.At(fmt.Errorf(`summarize: %q is a folder, and a folder could hide anything: name files, as in "dist/*.min.js"`, pattern), "summarize", pattern)
		}
	}
	for i := range p.Rules {
		if err := p.Rules[i].tidy(); err != nil {
			return tomlfile.At(fmt.Errorf("rule %d: %w", i+1, err), "rule", strconv.Itoa(i+1))
		}
	}
	return nil
}

func (p *Policy) tidyTunings() error {
	tidied := make(map[string]Tuning, len(p.Reviewer))
	for key, tuning := range p.Reviewer {
		name, err := ParseReviewer(key)
		if err == nil {
			tuning, err = tuning.Tidy()
		}
		if err != nil {
			return tomlfile.At(fmt.Errorf("reviewer.%s: %w", key, err), "reviewer", key)
		}
		tidied[name] = tuning
	}
	p.Reviewer = tidied
	return nil
}

func (r *Rule) tidy() (err error) {
	if r.Reviewers, err = ParseReviewers(r.Reviewers); err != nil {
		return tomlfile.At(fmt.Errorf("reviewers: %w", err), "reviewers")
	}
	r.Instructions = strings.TrimSpace(strings.ReplaceAll(r.Instructions, "\r\n", "\n"))
	switch {
	case len(r.Paths) == 0:
		return errors.New(`it has no paths: add paths = ["*"] to apply it to every change`)
	case len(r.Reviewers) == 0 && r.Instructions == "":
		return errors.New("it adds nothing: give it reviewers or instructions")
	}
	return r.Paths.tidy("paths")
}

// These values end up in argument lists and settings files, so they can't start with a dash or hold a quote.
var (
	plainWord = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)
	modelName = regexp.MustCompile(`^[A-Za-z0-9][\w.:/@+\[\]-]*$`)
)

// Tidy returns t without stray spaces, or an error if a value is not safe to hand to a program.
func (t Tuning) Tidy() (Tuning, error) {
	t.Model, t.Effort = strings.TrimSpace(t.Model), strings.ToLower(strings.TrimSpace(t.Effort))
	if t.Model != "" && !modelName.MatchString(t.Model) {
		return Tuning{}, tomlfile.At(fmt.Errorf("model %q is not a model id: use letters, digits and . : / @ + _ - [ ]", t.Model), "model")
	}
	if t.Effort != "" && !plainWord.MatchString(t.Effort) {
		return Tuning{}, tomlfile.At(fmt.Errorf(`effort %q is not one word: use a level such as "high"`, t.Effort), "effort")
	}
	return t, nil
}

// ParseReviewer returns a reviewer's name in its one spelling: lower case, no outer spaces.
func ParseReviewer(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if !plainWord.MatchString(name) {
		return "", fmt.Errorf(`%q is not a reviewer's name: give one name each, such as "claude", of letters, digits and . _ -`, text)
	}
	return name, nil
}

// ParseReviewers is ParseReviewer for a roster. It keeps the order and drops repeats.
func ParseReviewers(texts []string) ([]string, error) {
	var names []string
	for _, text := range texts {
		name, err := ParseReviewer(text)
		if err != nil {
			return nil, err
		}
		names = union(names, name)
	}
	return names, nil
}

func union(names []string, more ...string) []string {
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
