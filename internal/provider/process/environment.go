package process

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// viewHost is where the view listens. No proxy can reach it.
const viewHost = "127.0.0.1"

var (
	systemVariables = []string{
		"PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME",
		"SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "windir",
	}
	proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"}
	// trustVariables name certificate authorities: a file each, or for SSL_CERT_DIR a list of folders.
	trustVariables = []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}
)

// Inherit returns NAME=value for each named variable that is set for the gate.
func Inherit(names ...string) []string {
	var entries []string
	for _, name := range names {
		if value, set := os.LookupEnv(name); set {
			entries = append(entries, name+"="+value)
		}
	}
	return entries
}

// environment is all that a program is told. Of two entries with one name, the later counts.
func environment(launch Launch) []string {
	if launch.Ambient {
		// TMPDIR is the mark by which its processes are found.
		return slices.Concat(os.Environ(), proxies(), trust(), []string{"TMPDIR=" + launch.Folder.Temp}, launch.Env)
	}
	return slices.Concat(Inherit(systemVariables...), proxies(), trust(), launch.Folder.variables(), launch.Env)
}

func proxies() []string {
	entries := Inherit(proxyVariables...)
	if len(entries) == 0 {
		return nil
	}
	direct := cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))
	if direct != "*" {
		direct = strings.TrimPrefix(direct+","+viewHost, ",")
	}
	return append(entries, "NO_PROXY="+direct, "no_proxy="+direct)
}

// trust makes the paths absolute, since the program starts in another folder.
func trust() []string {
	var entries []string
	for _, name := range trustVariables {
		paths := trustPaths(name)
		if name == "NODE_EXTRA_CA_CERTS" && paths == nil {
			paths = trustPaths("SSL_CERT_FILE") // so that one variable serves every CLI
		}
		if len(paths) > 0 {
			entries = append(entries, name+"="+strings.Join(paths, string(filepath.ListSeparator)))
		}
	}
	return entries
}

func trustPaths(variable string) []string {
	var paths []string
	for _, path := range filepath.SplitList(os.Getenv(variable)) {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			paths = append(paths, absolute)
		}
	}
	return paths
}

func (f *Folder) variables() []string {
	entries := []string{"HOME=" + f.Home, "TMPDIR=" + f.Temp}
	if runtime.GOOS == "windows" {
		entries = append(entries, "USERPROFILE="+f.Home, "APPDATA="+f.Home, "LOCALAPPDATA="+f.Home, "TEMP="+f.Temp, "TMP="+f.Temp)
	}
	return entries
}
