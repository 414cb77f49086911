package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Count is a number with its noun, which must take a plain s in the plural.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Join sets the phrases that are not empty side by side.
func Join(phrases ...string) string {
	return strings.Join(slices.DeleteFunc(phrases, func(phrase string) bool { return phrase == "" }), " · ")
}

// Abbreviate shortens a hash for people.
func Abbreviate(hash string) string { return hash[:min(len(hash), 12)] }

// Subject says which change was reviewed.
func Subject(change gate.Change) string {
	head := cmp.Or(change.Branch, Abbreviate(change.Head), "a new repository")
	switch change.Scope {
	case "uncommitted":
		return "uncommitted work on " + head
	case "commit":
		return "commit " + Abbreviate(change.Head)
	}
	if change.Dirty {
		head += " with uncommitted work"
	}
	if change.Target == "" {
		return head + " since " + Abbreviate(change.Base)
	}
	return fmt.Sprintf("%s against %s (%s)", head, change.Target, Abbreviate(change.Base))
}

// Size counts the files and lines of a change.
func Size(evidence gate.Evidence) string {
	paths := map[string]bool{}
	added, removed := 0, 0
	for _, file := range evidence.Files {
		paths[file.Path] = true
		if file.Superseded == "" {
			added, removed = added+file.Added, removed+file.Removed
		}
	}
	size := fmt.Sprintf("%s, +%d -%d", Count(len(paths), "file"), added, removed)
	if evidence.Parts > 1 {
		size += fmt.Sprintf(", in %d parts", evidence.Parts)
	}
	return size
}

// Round is empty for the first one.
func Round(r gate.Result) string {
	if r.Round < 2 {
		return ""
	}
	return fmt.Sprintf("round %d", r.Round)
}

// Terms names the policy, and whatever else is not as usual.
func Terms(terms gate.Terms) string {
	phrases := []string{"no policy"}
	if terms.Policy != "" {
		phrases[0] = "policy " + terms.Policy
	}
	if terms.Stance == gate.Adversarial {
		phrases = append(phrases, "adversarial stance")
	}
	if terms.FullAccess {
		phrases = append(phrases, "reviewers had full access")
	}
	if terms.Focus != "" {
		phrases = append(phrases, "focus: "+terms.Focus)
	}
	return Join(phrases...)
}

// Place is where a finding points, as path:line. It is empty for one about the whole change.
func Place(f gate.Finding) string {
	place := f.Path
	if place == "" || f.Line <= 0 {
		return place
	}
	place += fmt.Sprintf(":%d", f.Line)
	if f.LastLine() > f.Line {
		place += fmt.Sprintf("-%d", f.LastLine())
	}
	if f.Side == gate.Base {
		place += " (before the change)"
	}
	return place
}

// Hidden is the files that reviewers were told of but not shown.
func Hidden(evidence gate.Evidence) []gate.File {
	return slices.DeleteFunc(slices.Clone(evidence.Files), func(file gate.File) bool { return file.Shown })
}

// Caveat is what sets a file apart from an ordinary shown one, if anything.
func Caveat(file gate.File) string {
	superseded := ""
	if file.Superseded != "" {
		superseded = file.Superseded + ", then superseded"
	}
	return Join(file.Reason, superseded)
}
