// Package version says which build of gtwy-gate is running.
package version

import (
	"regexp"
	"runtime/debug"
)

// release is set by the linker in a release build.
var release string

// String is the release, or else the module version that Go recorded.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Ref is the tag of this build's release, or the main branch for a build from any other commit.
func Ref() string {
	v := String()
	// Go's version for an untagged commit has a second hyphen, and for a modified tree a plus.
	if !regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`).MatchString(v) {
		return "main"
	}
	return v
}
