package view

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

func listTool() tool {
	return tool{
		name: "pr_list_files",
		description: "List the files of the repository under review. " +
			"Call it to learn the layout, or to find a file by name, such as the tests of a changed one.",
		parameters: append(resumeParameters(),
			parameter{name: "folder", Type: "string", Description: "List only below this folder. By default, the whole repository."},
			parameter{name: "contains", Type: "string", Description: "List only paths that contain this text, in any letter case."},
			sideParameter()),
		run: list,
	}
}

func list(ctx context.Context, snapshot *evidence.Snapshot, args arguments) (answer, error) {
	paths, folder, err := resolve(args.texts["folder"], func(folder string) ([]string, error) {
		return snapshot.List(ctx, args.side(), folder)
	})
	if err != nil {
		return answer{}, explainFolder(err, folder, args)
	}
	where := fmt.Sprintf("%s at %s", describeFolder(folder), args.side())
	wanted := strings.ToLower(args.texts["contains"])
	if wanted != "" {
		paths = slices.DeleteFunc(paths, func(path string) bool { return !strings.Contains(strings.ToLower(path), wanted) })
		where += " whose path contains " + quote(wanted)
	}
	if len(paths) == 0 {
		return answer{heading: "There are no files in " + where + "."}, nil
	}
	a, text := answer{heading: fmt.Sprintf("Files in %s (%d):", where, len(paths))}, onePerLine(paths)
	if len(text) > pageBytes && wanted == "" {
		a.heading += " too many for one result, so each subfolder is only counted. Pass one as folder to see inside."
		text = onePerLine(outline(paths, folder))
	}
	return a.paginate(text, args, false)
}

// outline is the subfolders of a folder with the number of files in each, and then its own files.
func outline(paths []string, folder string) []string {
	prefix := strings.TrimPrefix(folder+"/", "/")
	var folders, files []string
	counts := map[string]int{}
	for _, path := range paths {
		if subfolder, _, deeper := strings.Cut(strings.TrimPrefix(path, prefix), "/"); deeper {
			counts[subfolder]++
		} else {
			files = append(files, path)
		}
	}
	for _, subfolder := range slices.Sorted(maps.Keys(counts)) {
		folders = append(folders, fmt.Sprintf("%s%s/ (%d)", prefix, subfolder, counts[subfolder]))
	}
	return append(folders, files...)
}

func onePerLine(paths []string) string {
	var text strings.Builder
	for _, path := range paths {
		text.WriteString(plain.Line(path) + "\n")
	}
	return text.String()
}

func describeFolder(folder string) string {
	if folder == "" {
		return "the repository"
	}
	return quote(folder)
}

func explainFolder(err error, folder string, args arguments) error {
	if errors.Is(err, fs.ErrNotExist) {
		return mistake(fmt.Sprintf("there is no folder %s at %s: pr_list_files shows what there is", quote(folder), args.side()))
	}
	return err
}
