// Package doctor finds out whether this machine can run reviews, and says how to mend what it cannot.
package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

// Grade is how a check came out.
type Grade string

// The grades. Only Failed stands in the way of a review.
const (
	Passed  Grade = "ok"
	Unused  Grade = "-" // absent, and nothing asks for it
	Warning Grade = "warn"
	Failed  Grade = "FAIL"
)

// Check is one thing that was looked at.
type Check struct {
	Grade   Grade
	Subject string
	Detail  string
	Fix     string
}

// problem divides an error into its cause and its hint.
func problem(grade Grade, subject string, err error) Check {
	cause, hint, _ := strings.Cut(err.Error(), "\nhint: ")
	return Check{grade, subject, cause, strings.ReplaceAll(hint, "\nhint: ", "\n")}
}

// Healthy reports whether no check failed.
func Healthy(checks []Check) bool {
	return !slices.ContainsFunc(checks, func(c Check) bool { return c.Grade == Failed })
}

// Write prints a line for each check, with its fix below it.
func Write(w io.Writer, checks []Check) error {
	width := 0
	for _, c := range checks {
		width = max(width, len(c.Subject))
	}
	var out strings.Builder
	for _, c := range checks {
		text := c.Detail
		if c.Fix != "" {
			text += "\nfix: " + c.Fix
		}
		margin := fmt.Sprintf("%-4s  %-*s  ", c.Grade, width, plain.Line(c.Subject))
		for line := range strings.SplitSeq(plain.Text(text), "\n") {
			out.WriteString(margin + line + "\n")
			margin = strings.Repeat(" ", len(margin))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
