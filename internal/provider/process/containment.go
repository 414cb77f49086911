package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ResolveInside resolves the symlinks in path, whose last components need not exist, and returns its
// components relative to the first of dirs that contains it. For that directory itself there are none.
//
// inside is false for a relative path, a dangling symlink, and a path with a ".." component,
// which a program may apply either before or after it resolves a symlink.
func ResolveInside(dirs []string, path string) (components []string, inside bool) {
	if !filepath.IsAbs(path) || slices.Contains(splitPath(path), "..") {
		return nil, false
	}
	existing, missing := filepath.Clean(path), ""
	for _, err := os.Lstat(existing); err != nil && existing != filepath.Dir(existing); _, err = os.Lstat(existing) {
		existing, missing = filepath.Dir(existing), filepath.Join(filepath.Base(existing), missing)
	}
	target, err := filepath.EvalSymlinks(existing)
	if err != nil {
		return nil, false
	}
	for _, dir := range realPaths(dirs) {
		switch relative, err := filepath.Rel(dir, filepath.Join(target, missing)); {
		case relative == ".":
			return nil, true
		case err == nil && filepath.IsLocal(relative):
			return splitPath(relative), true
		}
	}
	return nil, false
}

func splitPath(path string) []string { return strings.Split(filepath.ToSlash(path), "/") }

// realPaths resolves links, and drops what is missing.
func realPaths(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if target, err := realPath(path); err == nil && path != "" && !slices.Contains(resolved, target) {
			resolved = append(resolved, target)
		}
	}
	return resolved
}
