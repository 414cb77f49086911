package provider

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func anySet(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return os.Getenv(name) != "" })
}

func isOn(value string) bool { return value == "1" || strings.EqualFold(value, "true") }

// userFolder is the folder that a variable names, or else one in the user's home.
func userFolder(variable, inHome string) string {
	home, _ := os.UserHomeDir()
	folder, _ := filepath.Abs(cmp.Or(os.Getenv(variable), filepath.Join(home, inHome)))
	return folder
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// copyFile gives the CLI its own copy of one of the user's files, if there is such a file.
func (a *attempt) copyFile(from, to string) {
	if isFile(from) {
		content, err := os.ReadFile(from)
		a.check(err)
		a.file(to, string(content))
	}
}

// readUserFile returns one of a CLI's settings files, which most users do not have.
func readUserFile(path string) []byte {
	text, _ := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\uFEFF"))
}

// mirror fills a private folder with links to all that is in one of the user's, except for one name.
func (a *attempt) mirror(folder, private, except string) {
	a.check(os.MkdirAll(private, 0o700))
	entries, _ := os.ReadDir(folder) // there may be none
	for _, entry := range entries {
		if entry.Name() != except {
			a.check(os.Symlink(filepath.Join(folder, entry.Name()), filepath.Join(private, entry.Name())))
		}
	}
}

// allowRenewal opens the whole folder of a login. With only the file open, a
// CLI spends its refresh token and cannot save the next one, which ends the login.
func (a *attempt) allowRenewal(file string) {
	a.cmd.Write = append(a.cmd.Write, filepath.Dir(file))
	if target, err := filepath.EvalSymlinks(file); err == nil {
		a.cmd.Write = append(a.cmd.Write, filepath.Dir(target))
	}
}

// signInGoogleCloud passes on the credentials of Vertex AI. Their refresh tokens are never spent, so reading is enough.
func signInGoogleCloud(a *attempt) {
	a.inherit("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_CLOUD_QUOTA_PROJECT", "GCLOUD_PROJECT")
	gcloud := userFolder("CLOUDSDK_CONFIG", ".config/gcloud")
	file, _ := filepath.Abs(cmp.Or(os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"), filepath.Join(gcloud, "application_default_credentials.json")))
	if isFile(file) {
		a.set("GOOGLE_APPLICATION_CREDENTIALS", file)
	}
}
