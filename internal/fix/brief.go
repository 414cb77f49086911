package fix

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

//go:embed brief.md
var instructions string

// What one brief holds, to stay under every CLI's limit. Findings past it stay open, and come in a later one.
const (
	maxFindingsBytes = 80 << 10
	maxFilesBytes    = 8 << 10
)

// brief is the implementer's prompt.
func brief(task string, result gate.Result, verification *Verification) string {
	var files, findings strings.Builder
	for _, file := range result.Evidence.Files {
		fmt.Fprintln(&files, file.Status, plain.Line(file.Path))
	}
	for _, f := range result.Findings {
		if findings.Len() < maxFindingsBytes {
			findings.WriteString(plain.Shorten(describe(f), maxFindingsBytes/4) + "\n")
		}
	}
	text := instructions
	if task != "" {
		text += "\nThe user's task:\n" + secret.Redact(task) + "\n"
	}
	text += fenced("Files in the change so far", plain.Shorten(files.String(), maxFilesBytes)) + fenced("Findings to fix", findings.String())
	if verification != nil && !verification.Passed {
		text += fenced("This command fails, and has to pass", verification.Report)
	}
	return text
}

func describe(f gate.Finding) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Finding %s (%s)\n", f.ID, f.Severity)
	for _, field := range [][2]string{
		{"Place", wording.Place(f)}, {"Issue", f.Issue}, {"Evidence", f.Evidence}, {"Required", f.RequiredAction},
		{"Suggested lines", f.Suggestion}, {"Still open because", f.Reason},
	} {
		if field[1] != "" {
			fmt.Fprintf(&text, "%s: %s\n", field[0], field[1])
		}
	}
	return text.String()
}

// fenced sets text between lines that it cannot contain.
func fenced(title, text string) string {
	if text == "" {
		return ""
	}
	fence := "===== " + gate.Digest(text)[:16] + " ====="
	return fmt.Sprintf("\n%s:\n%s\n%s\n%s\n", title, fence, strings.TrimSpace(plain.Text(text)), fence)
}

// rebuttalsIn reads the REBUT lines of the implementer's reply, also when they are dressed in Markdown.
func rebuttalsIn(reply, author string) []gate.Rebuttal {
	var rebuttals []gate.Rebuttal
	for _, line := range regexp.MustCompile(`(?m)^[-*\x60 \t]*REBUT[ ,*\x60]+([0-9a-f]+)[*\x60 ]*:[* ]*(\S.*)`).FindAllStringSubmatch(reply, -1) {
		rebuttals = append(rebuttals, gate.Rebuttal{Finding: line[1], Author: author, Text: plain.Shorten(line[2], gate.MaxRebuttalBytes)})
	}
	return rebuttals
}
