package process

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// The watchdog is a second process that cleans up after a gate that could not,
// such as one killed with SIGKILL. It waits for the end of a pipe that only the
// gate holds. Then it sweeps every temporary folder that has the gate's prefix,
// and the processes that belong to those folders.

const (
	sweepArgument = "--sweep-after-exit"
	folderPrefix  = "gtwy-gate-"
	sweepTries    = 20
	sweepPause    = 100 * time.Millisecond
)

// The sweep is done by the binary that made the folders, whichever one links this package.
func init() {
	if len(os.Args) == 4 && os.Args[1] == sweepArgument {
		_, _ = io.Copy(io.Discard, os.Stdin)
		sweep(os.Args[2], os.Args[3])
		os.Exit(0)
	}
}

type watchdog struct {
	prefix string
	leash  *os.File // never closed: its end is the signal
}

var watchdogs = struct {
	sync.Mutex
	byTempDir map[string]watchdog
}{byTempDir: map[string]watchdog{}}

// watchedPrefix returns the start of the paths that are swept when this process ends.
func watchedPrefix() (string, error) {
	watchdogs.Lock()
	defer watchdogs.Unlock()
	dog, started := watchdogs.byTempDir[os.TempDir()]
	if !started {
		var err error
		if dog, err = startWatchdog(os.TempDir()); err != nil {
			return "", err
		}
		watchdogs.byTempDir[os.TempDir()] = dog
	}
	return dog.prefix, nil
}

func startWatchdog(tempDir string) (watchdog, error) {
	dir, err := realPath(tempDir)
	if err != nil {
		return watchdog{}, err
	}
	end, leash, err := os.Pipe()
	if err != nil {
		return watchdog{}, err
	}
	defer end.Close()
	id := strings.ToLower(rand.Text()[:10])
	if err := startSweeper(end, dir, id); err != nil {
		leash.Close()
		return watchdog{}, fmt.Errorf("starting the process that cleans up: %w", err)
	}
	return watchdog{prefix: prefixOf(dir, id), leash: leash}, nil
}

func prefixOf(dir, id string) string { return filepath.Join(dir, folderPrefix+id+"-") }

// sweep tries more than once, since a git that outlived the gate may still be writing.
func sweep(dir, id string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		if !strings.HasPrefix(folder, prefixOf(dir, id)) {
			continue
		}
		killAbandoned(folder)
		for try := 0; RemoveAll(folder) != nil && try < sweepTries; try++ {
			time.Sleep(sweepPause)
		}
	}
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
