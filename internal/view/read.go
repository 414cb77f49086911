package view

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

func readTool() tool {
	return tool{
		name: "pr_read_file",
		description: "Read any file of the repository under review, with line numbers. " +
			"Call it for the code around a change, and to confirm a finding and its line before you report it.",
		parameters: append(resumeParameters(),
			parameter{name: "path", required: true, Type: "string", Description: "The file's path from the repository's root."},
			parameter{name: "end_line", Type: "integer", Description: "Last line to return. By default, the end of the file."},
			sideParameter()),
		run: read,
	}
}

func read(ctx context.Context, snapshot *evidence.Snapshot, args arguments) (answer, error) {
	content, path, err := resolve(args.texts["path"], func(path string) (evidence.Content, error) {
		return snapshot.Read(ctx, args.side(), path)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return answer{}, mistake(fmt.Sprintf("there is no file %s at %s: find its path with pr_list_files, or try the other side", quote(path), args.side()))
	}
	if err != nil {
		return answer{}, err
	}
	a := answer{heading: fmt.Sprintf("%s at %s", quote(path), args.side()), opened: path}
	switch {
	case content.Blob.Mode == gate.ModeSubmodule:
		a.heading += " is a submodule at commit " + content.Blob.ID + ". Its files are not part of this repository."
		return a, nil
	case content.Size == 0:
		a.heading += " is empty."
		return a, nil
	case !content.IsText:
		a.heading += fmt.Sprintf(" is not text: %d bytes, object %s.", content.Size, content.Blob.ID)
		return a, nil
	case content.Blob.Mode == gate.ModeSymlink:
		a.heading += " is a symbolic link, which is not followed. Its target"
	}
	if content.Redacted {
		a.heading += " (" + secret.Explanation + ")"
	}
	a.heading += ":"
	return a.paginate(content.Text, args, true)
}
