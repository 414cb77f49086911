// Vendorcli is each of the stand-ins, by the name that it is run under.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

func main() {
	name := filepath.Base(os.Args[0])
	if slices.Equal(os.Args[1:], []string{"--version"}) {
		fmt.Println(name, "0.0.0 (stand-in)")
		return
	}
	map[string]func(){"vibe": vibe, "vibe-acp": vibeACP, "devin": devin, "cursor-agent": cursor, "agy": agy}[name]()
}

// object is JSON on its way out.
type object = map[string]any

func die(status int, format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(status)
}

func must[T any](value T, err error) T {
	if err != nil {
		die(1, "Error: %v", err)
	}
	return value
}

// parse refuses an unknown flag, and any word but one of the given commands, which it returns.
func parse(commands ...string) string {
	pflag.Parse()
	if pflag.NArg() > 1 || (pflag.NArg() == 1 && !slices.Contains(commands, pflag.Arg(0))) {
		die(2, "error: unexpected argument %q", pflag.Args())
	}
	return pflag.Arg(0)
}

func oneOf(flag, value string, valid ...string) {
	if !slices.Contains(valid, value) {
		die(2, "error: invalid value %q for --%s", value, flag)
	}
}

func quirk(name string) bool { return strings.Contains(os.Getenv("STANDIN_QUIRKS"), name) }

func inHome(path string) string { return filepath.Join(os.Getenv("HOME"), path) }

// load reads a file of settings, if it is there, and refuses a key that it does not know.
func load[Settings any](path string) (settings Settings) {
	text, err := os.ReadFile(path)
	if err != nil {
		return settings
	}
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&settings); err != nil {
		die(1, "Invalid config %s: %v", path, err)
	}
	return settings
}

type permissions struct{ Allow, Deny []string }

// servers reads an mcpServers file into addresses by name.
func servers(path string) map[string]string {
	addresses := map[string]string{}
	for name, server := range load[struct {
		MCPServers map[string]struct{ URL string }
	}](path).MCPServers {
		addresses[name] = server.URL
	}
	return addresses
}

func render(value object) []byte {
	if quirk("new format") {
		value = object{"version": 2, "payload": value}
	}
	return append(must(json.Marshal(value)), '\n')
}

func emit(event object) { must(os.Stdout.Write(render(event))) }

func save(path string, content []byte) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, content, 0o600))
}
