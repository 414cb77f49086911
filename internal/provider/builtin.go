package provider

import "context"

// builtin is a CLI that the gate knows how to drive.
type builtin struct {
	name        string
	executables []string // in order of preference

	npmPackage, testedVersion string
	installFix                string // for a CLI without an npm package

	loggedIn func(context.Context, program) bool // presence of a login, at no cost
	loginFix string

	provider  func(program) Provider
	abilities Abilities // for tasks
	unescape  func(string) string
}

var builtins = []builtin{
	claudeCLI,
	codexCLI,
	geminiCLI,
	grokCLI,
	mistralCLI,
	devinCLI,
	cursorCLI,
}
