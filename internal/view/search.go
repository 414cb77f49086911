package view

import (
	"context"
	"fmt"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

const (
	matchesPerPage = 200
	excerptBytes   = 400 // of one matching line
)

func searchTool() tool {
	return tool{
		name: "pr_search",
		description: "Find lines in the text files of the repository under review. " +
			"Call it to find the callers, definitions and other uses of what the change touches.",
		parameters: []parameter{
			{name: "pattern", required: true, Type: "string", Description: "The text to find within one line. It is literal unless regexp is true."},
			{name: "regexp", Type: "boolean", Description: "Take pattern as a regular expression."},
			{name: "ignore_case", Type: "boolean", Description: "Match any letter case."},
			{name: "folder", Type: "string", Description: "Search only this folder or file. By default, the whole repository."},
			{name: "skip", Type: "integer", Description: "Matches to skip, to continue an earlier result."},
			sideParameter(),
		},
		run: search,
	}
}

func search(ctx context.Context, snapshot *evidence.Snapshot, args arguments) (answer, error) {
	query := evidence.Query{
		Pattern: args.texts["pattern"], Regexp: args.flags["regexp"], IgnoreCase: args.flags["ignore_case"],
		Skip: args.numbers["skip"], Limit: matchesPerPage,
	}
	more := false
	matches, folder, err := resolve(args.texts["folder"], func(folder string) (matches []evidence.Match, err error) {
		query.Folder = folder
		matches, more, err = snapshot.Search(ctx, args.side(), query)
		return matches, err
	})
	if err != nil {
		return answer{}, explainFolder(err, folder, args)
	}
	subject := fmt.Sprintf("%s in %s at %s", quote(query.Pattern), describeFolder(folder), args.side())
	if len(matches) == 0 {
		return answer{heading: noMatches(query, subject)}, nil
	}

	var page strings.Builder
	shown, explanation := 0, ""
	for _, match := range matches {
		line := fmt.Sprintf("%s:%d:%s\n", plain.Shorten(plain.Line(match.Path), pageBytes/2), match.Line, excerpt(match))
		if page.Len()+len(line) > pageBytes {
			more = true
			break
		}
		page.WriteString(line)
		shown++
		if match.Redacted {
			explanation = " (" + secret.Explanation + ")"
		}
	}
	last := query.Skip + shown
	footer := fmt.Sprintf("Matches %d-%d of %d.", query.Skip+1, last, last)
	if more {
		footer = fmt.Sprintf("Matches %d-%d. For the rest, repeat the call with skip=%d.", query.Skip+1, last, last)
	}
	return answer{heading: "Lines that match " + subject + ", as path:line:text" + explanation + ":", data: page.String(), footer: footer}, nil
}

func noMatches(query evidence.Query, subject string) string {
	switch {
	case query.Skip > 0:
		return fmt.Sprintf("No matches after the first %d for %s.", query.Skip, subject)
	case !query.Regexp && strings.ContainsAny(query.Pattern, `\|*+[^$`):
		return "No matches for " + subject + ". The pattern was taken literally; set regexp=true for a regular expression."
	default:
		return "No matches for " + subject + "."
	}
}

// excerpt is a line, or of a long one the stretch around its match.
func excerpt(match evidence.Match) string {
	line, start := match.Text, 0
	if len(line) > excerptBytes {
		start = characterStart(line, max(match.At-excerptBytes/4, 0))
	}
	shown, used := fit(line[start:], excerptBytes)
	if used == len(line) {
		return shown
	}
	return fmt.Sprintf("%s [bytes %d-%d of %d; for the rest, call pr_read_file with start_line and start_byte]", shown, start, start+used, len(line))
}
