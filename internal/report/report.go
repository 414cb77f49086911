// Package report presents a review to people and programs: while it runs, and once it is decided.
package report

import (
	"errors"
	"io"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/report/markdown"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// Format is a way to write a result.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	SARIF    Format = "sarif"
)

const rebutCommand = "gtwy-gate rebut"

// ParseFormat reads a format in any letter case.
func ParseFormat(text string) (Format, error) {
	return spelling.Choose("format", text, Text, JSON, Markdown, SARIF)
}

// Write writes a result. Text is coloured and wrapped only when w is a terminal.
func Write(w io.Writer, format Format, result gate.Result) error {
	result.Findings = gate.Unmerge(result.Findings)
	switch format {
	case JSON:
		return WriteJSON(w, result)
	case SARIF:
		return WriteJSON(w, newSARIF(result))
	case Markdown:
		report, _ := markdown.Report(result, rebutCommand, markdown.Unlimited)
		return writeLines(w, report)
	default:
		return writeLines(w, resultText(result, detect(w)))
	}
}

// WritePlan writes what a review would send.
func WritePlan(w io.Writer, format Format, plan gate.Plan) error {
	switch format {
	case JSON:
		return WriteJSON(w, plan)
	case SARIF:
		return errors.New("a dry run has no SARIF form: it would read as a review that found nothing\nhint: use --format text, json or markdown")
	case Markdown:
		return writeLines(w, markdown.Plan(plan))
	default:
		return writeLines(w, planText(plan, detect(w)))
	}
}

// writeLines is for all output, since any of it may end up in a job's log.
func writeLines(w io.Writer, text string) error {
	_, err := io.WriteString(w, WithoutCommands(text))
	return err
}

// WithoutCommands spells out what GitHub's runner would take for a command.
func WithoutCommands(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "##[", "##⟦U+005B⟧")) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, ":", "⟦U+003A⟧", 1)
		}
		out.WriteString(line)
	}
	return out.String()
}
