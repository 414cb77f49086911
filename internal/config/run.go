package config

import (
	"fmt"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

const maxParallel = 256

// Run is the [run] table: how reviewers' processes are paced.
type Run struct {
	Parallel int      `toml:"parallel"` // processes at once
	Silence  Duration `toml:"silence"`  // with no sign of life, before a restart
	Backoff  Duration `toml:"backoff"`  // before the first retry; later waits double
}

// Duration is a length of time above zero, written as "90s" or "10m".
type Duration struct{ time.Duration }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil || d.Duration <= 0 {
		return fmt.Errorf("%q is not a length of time above zero\nhint: give a number and a unit, such as \"90s\" or \"10m\"", text)
	}
	return nil
}

func defaultRun() Run {
	return Run{Parallel: 8, Silence: Duration{10 * time.Minute}, Backoff: Duration{time.Second}}
}

func (r Run) check() error {
	if r.Parallel < 1 || r.Parallel > maxParallel {
		return tomlfile.At(fmt.Errorf("run.parallel is %d\nhint: give a number from 1 to %d", r.Parallel, maxParallel), "parallel")
	}
	return nil
}
