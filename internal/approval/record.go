package approval

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

// LogFile is in the gate's state folder, and has one [Decision] on each line.
const LogFile = "approvals.jsonl"

const approved, denied = "approved", "denied"

// Decision is a record of one answer. It holds no prompt and no tool's arguments.
type Decision struct {
	Ticket
	Time         time.Time `json:"ts"`
	Subject      string    `json:"subject"` // "launch", or the tool that asked
	Reason       string    `json:"reason"`
	Caller       string    `json:"caller,omitempty"`
	PromptSHA256 string    `json:"promptSha256,omitempty"`
}

// record appends in one write, so that the lines of several processes stay whole.
func record(decision Decision) error {
	decision.Time = time.Now().UTC()
	dir, err := config.StateDir()
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(filepath.Join(dir, LogFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	if err == nil {
		err = errors.Join(json.NewEncoder(file).Encode(decision), file.Close())
	}
	if err != nil {
		return fmt.Errorf("a decision that cannot be recorded is a denial: %w\nhint: make the gate's state folder writable", err)
	}
	return nil
}
