package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// /proc is not here: it would give away the environment of other processes, with their keys.
	systemFolders = []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc",
		"/nix/store", "/gnu/store", "/snap", "/var/lib/ca-certificates", "/run/systemd/resolve",
	}
	// A rule holds for what a link points to, and these often point out of /etc.
	systemFiles = []string{
		"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/localtime",
		"/dev/urandom", "/dev/random", "/dev/zero",
	}
)

// access is what a confined program may open.
type access struct {
	read, write []string
	// The folders below are never opened as a whole. All are real paths.
	checkout []string
	private  []string // the user's home and the gate's folders, which may hold installs
	temp     string   // where other reviewers' folders are
}

func accessFor(launch Launch, private []string) access {
	home, _ := os.UserHomeDir()
	a := access{
		read:     slices.Concat(systemFiles, launch.Read),
		write:    slices.Concat([]string{launch.Folder.root, os.DevNull}, launch.Write),
		checkout: realPaths(launch.Checkout),
		private:  realPaths(append([]string{home}, private...)),
		temp:     filepath.Dir(launch.Folder.root),
	}
	for _, folder := range realPaths(systemFolders) {
		a.allowAround(folder)
	}
	for _, variable := range trustVariables {
		for _, path := range realPaths(trustPaths(variable)) {
			a.allowAround(path)
		}
	}
	a.allowProgram(launch.Program, maxInterpreters)
	for _, word := range slices.Concat(launch.Args, launch.Env) {
		a.allowNamedFile(word)
	}
	return a
}

// allowAround opens a path except for the closed folders below it, such as a checkout in /usr/src.
func (a *access) allowAround(path string) {
	if !a.holdsClosed(path) {
		a.read = append(a.read, path)
		return
	}
	if slices.Contains(a.closed(), path) {
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			a.allowAround(filepath.Join(path, entry.Name()))
		}
	}
}

// allowNamedFile opens the file in a word such as /path or NAME=/path.
func (a *access) allowNamedFile(word string) {
	if !filepath.IsAbs(word) {
		_, word, _ = strings.Cut(word, "=")
	}
	if !filepath.IsAbs(word) {
		return
	}
	if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() {
		a.read = append(a.read, word)
		a.allowInterpreter(word, maxInterpreters)
	}
}

func (a *access) closed() []string { return slices.Concat(a.checkout, a.private, []string{a.temp}) }

func (a *access) holdsClosed(folder string) bool {
	return slices.ContainsFunc(a.closed(), func(closed string) bool { return within(closed, folder) })
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}

// within reports whether path is folder or lies below it. Both are clean and absolute.
func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}
