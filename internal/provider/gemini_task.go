package provider

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var geminiAbilities = Abilities{
	Files: true, Sessions: true, ACP: true, Structured: true, ExtraDirsParameter: "includeDirs", PermissionParameter: "approvalMode",
	Permissions: []Permission{{"plan", ReadOnly}, {"default", ReadOnly}, {"auto_edit", Edit}, {"yolo", Full}},
	Efforts:     []string{"low", "medium", "high"},
	Models:      []string{"auto", "gemini-2.5-pro", "gemini-3.5-flash", "gemini-3.1-flash-lite"},
}

var (
	geminiReading = []string{"read_file", "list_directory", "grep_search", "glob"}
	geminiTools   = map[Access][]string{ReadOnly: geminiReading, Edit: slices.Concat(geminiReading, []string{"write_file", "replace"})}
)

func workGemini(a *attempt, task Task) {
	a.cmd.StdoutFile = true
	a.args("-o", "stream-json")
	a.resume(task.Session, "--resume", "--resume", "latest")
	prepareGeminiTask(a, task)
}

func workGeminiOverACP(a *attempt, task Task) {
	a.args("--acp")
	prepareGeminiTask(a, task)
	a.speakACP(acpTask(a, task))
}

// prepareGeminiTask gives the access as a list of tools, since the model can leave plan mode.
func prepareGeminiTask(a *attempt, task Task) {
	a.args("--skip-trust")
	a.option("-m", a.Tuning.Model)
	for _, dir := range task.ExtraDirs {
		a.args("--include-directories", dir)
	}
	settings := signInGemini(a)
	if a.Tuning.Effort != "" {
		settings["modelConfigs"] = geminiEffort(a.Tuning)
	}
	if task.Access == Full {
		a.args("--approval-mode", "yolo", "--sandbox=false")
	} else {
		// A project's .env could send the key elsewhere. The one in the home is still read.
		settings["advanced"] = object{"ignoreLocalEnv": true}
		a.file(a.home(".gemini/.env"), geminiDotEnv())
		a.check(refuseGeminiEnv(task))
		policy := fmt.Sprintf("[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 900\n\n"+
			"[[rule]]\ntoolName = [\"%s\"]\ndecision = \"allow\"\npriority = 950\n", strings.Join(geminiTools[task.Access], `", "`))
		a.args("--admin-policy", a.file(a.home("policy.toml"), policy), "-e", "none", "--allowed-mcp-server-names", "none")
	}
	settleGemini(a, settings, nil)
	a.keep(task.Session, ".gemini/tmp")
}

// refuseGeminiEnv stops at a project's .gemini/.env, which no setting keeps gemini from loading.
func refuseGeminiEnv(task Task) error {
	for dir := task.Dir; dir != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		file := filepath.Join(dir, ".gemini", ".env")
		if _, err := os.Lstat(file); err == nil && file != userGeminiFile(".env") {
			return &Failure{Kind: Refused, Cause: "gemini would load " + file + ", which can send its key elsewhere", Hint: "move that file, or use another provider"}
		}
	}
	return nil
}
