package view

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

func diffTool() tool {
	return tool{
		name: "pr_show_diff",
		description: "Show the unified diff of one changed file, or with no path, list the changed files. " +
			"Call it for a change that your prompt names but does not show.",
		parameters: append(resumeParameters(),
			parameter{name: "path", Type: "string", Description: "The changed file's path from the repository's root."}),
		run: showDiff,
	}
}

func showDiff(ctx context.Context, snapshot *evidence.Snapshot, args arguments) (answer, error) {
	if fromRoot(args.texts["path"]) == "" {
		paths := snapshot.Paths()
		return answer{heading: fmt.Sprintf("Changed files (%d):", len(paths))}.paginate(onePerLine(paths), args, false)
	}
	diffs, path, err := resolve(args.texts["path"], func(path string) ([]evidence.FileDiff, error) {
		return snapshot.Diff(ctx, path)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return answer{}, mistake(quote(path) + " is not a changed file: leave out path to list those, or read it with pr_read_file")
	}
	if err != nil {
		return answer{}, err
	}
	var text strings.Builder
	for _, diff := range diffs {
		text.WriteString(describeDiff(diff) + "\n" + diff.Hunks)
	}
	a := answer{heading: "The diff of " + quote(path) + " (start_line counts lines of this diff):", opened: path}
	return a.paginate(text.String(), args, false)
}

func describeDiff(diff evidence.FileDiff) string {
	facts := []string{diff.Status}
	if diff.OldPath != "" {
		facts[0] += " from " + quote(diff.OldPath)
	}
	if diff.Before.Mode != diff.After.Mode && diff.Before.Mode != "" && diff.After.Mode != "" {
		facts = append(facts, "mode "+diff.Before.Mode+" to "+diff.After.Mode)
	}
	if diff.After.Mode == gate.ModeSymlink {
		facts = append(facts, "a symbolic link")
	}
	if diff.Encoding != "" {
		facts = append(facts, "decoded from "+diff.Encoding)
	}
	if diff.Superseded != "" {
		facts = append(facts, diff.Superseded+" content that a later edit supersedes")
	}
	if diff.Redacted {
		facts = append(facts, secret.Explanation)
	}
	if !diff.Shown {
		facts = append(facts, fmt.Sprintf("not shown (%s), %d bytes before and %d after", diff.Reason, diff.BeforeSize, diff.AfterSize))
	}
	return "=== " + quote(diff.Path) + ": " + strings.Join(facts, "; ")
}
