// Package hook is the pre-push hook: the lines in git's hook file, and the check that they run.
package hook

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/plain"
)

const (
	opening = "# >>> gtwy-gate: `gtwy-gate hook uninstall` removes these lines\n"
	closing = "# <<< gtwy-gate\n"

	// A hook that is no shell script gets this suffix, and is called by one.
	keptSuffix = ".before-gtwy-gate"
	wrapper    = "#!/bin/sh\n" + `[ ! -x "$0` + keptSuffix + `" ] || exec "$0` + keptSuffix + `" "$@"` + "\n"
)

// Install makes the pre-push hook in a folder run the gate with the given arguments first, and returns its path.
// The gate on PATH is preferred to fallback, which an upgrade may remove.
//
// An existing shell script is added to and not renamed, because hook managers find their way by its name and folder.
func Install(folder, fallback string, args []string) (string, error) {
	path := filepath.Join(folder, "pre-push")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	script, err := readScript(path)
	if err != nil {
		return "", err
	}
	if script == "" {
		script = wrapper
		if err := setAside(path); err != nil {
			return "", err
		}
	}
	shebang, rest, _ := strings.Cut(withoutBlock(script), "\n")
	return path, replace(path, shebang+"\n"+block(fallback, args)+rest)
}

// Uninstall leaves the hook as it was before Install, and reports whether the gate was in it.
func Uninstall(folder string) (bool, error) {
	path := filepath.Join(folder, "pre-push")
	script, err := readScript(path)
	rest := withoutBlock(script)
	switch {
	case err != nil || rest == script:
		return false, err
	case rest != wrapper:
		return true, replace(path, rest)
	}
	if err := os.Rename(path+keptSuffix, path); !errors.Is(err, fs.ErrNotExist) {
		return true, err
	}
	return true, os.Remove(path)
}

// block hands the refs that git pipes in to the gate, and then again to the rest of the script.
func block(fallback string, args []string) string {
	return opening + `gtwy_gate=$(command -v gtwy-gate) || gtwy_gate=` + plain.Command(filepath.ToSlash(fallback)) + `
gtwy_refs=$(while IFS= read -r line; do printf '%s\n' "$line"; done)
if [ -n "$gtwy_refs" ]; then
  printf '%s\n' "$gtwy_refs" | "$gtwy_gate" ` + plain.Command(args...) + ` || exit
  exec <<GTWY_REFS
$gtwy_refs
GTWY_REFS
fi
` + closing
}

func withoutBlock(script string) string {
	before, rest, opened := strings.Cut(script, opening)
	if _, after, closed := strings.Cut(rest, closing); opened && closed {
		return before + after
	}
	return script
}

// readScript returns the hook if it is a shell script that git runs, and else "".
// A link doesn't count: what it points to may be tracked or shared.
func readScript(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", nil
	}
	data, err := os.ReadFile(path)
	script := string(data)
	enabled := info.Mode()&0o100 != 0 || runtime.GOOS == "windows" || strings.Contains(script, opening)
	if !enabled || !regexp.MustCompile(`^#!.*[/ ](ba|da|k|z)?sh( .*)?\n`).MatchString(script) {
		return "", err
	}
	return script, err
}

func setAside(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if _, err := os.Lstat(path + keptSuffix); err == nil {
		return &fs.PathError{Op: "keep the existing hook as", Path: path + keptSuffix, Err: fs.ErrExist}
	}
	return os.Rename(path, path+keptSuffix)
}

// replace never leaves half a script, which would have lost the user's part of it.
func replace(path, script string) error {
	draft := path + ".draft-gtwy-gate"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(script), 0o777); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
