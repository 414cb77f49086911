package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxInterpreters bounds a chain of scripts, each run by the next.
	maxInterpreters = 4
	// maxShebang is as much of a script's first line as Linux reads.
	maxShebang = 256
	// installDepth tells an install in a private folder, such as ~/.local/share/tool,
	// from a place where a script merely lies, such as ~/Downloads.
	installDepth = 3
)

var (
	// prefixParts are what a program in PREFIX/bin needs. The rest of a prefix, such as ~/.local or ~/.cargo, holds data and keys.
	prefixParts = []string{"bin", "lib", "lib64", "libexec", "ssl", "pyvenv.cfg"}
	shells      = []string{"sh", "bash", "dash", "zsh"}
	// wrapped are the interpreters that a shell script is usually a wrapper for.
	wrapped = []string{"node", "python3", "python"}
)

// allowProgram opens a program, its install, and the same for its interpreter.
func (a *access) allowProgram(program string, interpreters int) {
	file, err := realPath(program)
	if err != nil || slices.Contains(a.read, file) {
		return
	}
	a.read = append(a.read, file)
	a.allowInstall(file)
	// The python of a virtual environment is a link, and its libraries are beside the link.
	if dir, err := realPath(filepath.Dir(program)); err == nil && exists(filepath.Join(dir, "..", "pyvenv.cfg")) {
		a.allowInstall(filepath.Join(dir, filepath.Base(program)))
	}
	a.allowInterpreter(file, interpreters)
	if slices.Contains(shells, filepath.Base(file)) {
		for _, name := range wrapped {
			a.allowOnPath(name, interpreters)
		}
	}
}

func (a *access) allowInterpreter(script string, interpreters int) {
	words := shebang(script)
	if len(words) == 0 || interpreters == 0 {
		return
	}
	a.allowProgram(words[0], interpreters-1)
	if filepath.Base(words[0]) != "env" {
		return
	}
	isProgram := func(word string) bool { return !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") }
	if i := slices.IndexFunc(words[1:], isProgram); i >= 0 {
		a.allowOnPath(words[1+i], interpreters-1)
	}
}

func (a *access) allowOnPath(name string, interpreters int) {
	if program, err := exec.LookPath(name); err == nil {
		a.allowProgram(program, interpreters)
	}
}

// allowInstall opens what was installed with a file, unless that would open the checkout or a private folder.
func (a *access) allowInstall(file string) {
	if withinAny(file, a.checkout) {
		return
	}
	for _, path := range realPaths(a.installOf(file)) {
		if !a.holdsClosed(path) && !withinAny(path, a.checkout) {
			a.read = append(a.read, path)
		}
	}
}

func (a *access) installOf(file string) []string {
	if project, _, found := strings.Cut(file, "/node_modules/"); found {
		return []string{project + "/node_modules"}
	}
	dir := filepath.Dir(file)
	prefix := filepath.Dir(dir)
	switch name := filepath.Base(dir); {
	case withinAny(file, systemFolders):
		return nil
	case name == "shims": // of a version manager, such as pyenv
		return []string{prefix}
	case name == "bin" && !slices.Contains(a.private, prefix):
		var parts []string
		for _, part := range prefixParts {
			parts = append(parts, filepath.Join(prefix, part))
		}
		return parts
	case slices.ContainsFunc(a.private, func(private string) bool { return within(dir, private) && depth(dir)-depth(private) < installDepth }):
		return nil
	}
	return []string{dir}
}

func shebang(file string) []string {
	script, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer script.Close()
	start := make([]byte, maxShebang)
	n, _ := script.Read(start)
	line, _, _ := strings.Cut(string(start[:n]), "\n")
	if command, found := strings.CutPrefix(line, "#!"); found {
		return strings.Fields(command)
	}
	return nil
}

func depth(path string) int { return strings.Count(path, "/") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
