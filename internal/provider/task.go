package provider

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// Task is a request outside a review. Unlike a reviewer, its provider works on real files with its own tools.
type Task struct {
	Prompt     string
	Tuning     gate.Tuning // what it leaves empty is the user's default
	Dir        string      // absolute; empty for a fresh folder that is removed afterwards
	ExtraDirs  []string    // absolute, with the same access as Dir
	Access     Access
	Permission string // one of [Abilities.Permissions], which then decides Access
	Workspace  string // Cursor's own selector
	Session    Session
	Transport  Transport
	Tools      []string // some of [Abilities.Tools] for its access; empty for all of them

	Approver *Approver      `json:"-"`
	Activity func(Activity) `json:"-"` // as in [Request]
}

// Approver is an MCP server that answers a CLI's permission prompts.
type Approver struct{ URL, Token, Tool string }

// Access is what a task may do to files.
type Access int

// The levels of access, from least to most.
const (
	ReadOnly Access = iota // read the task's folders
	Edit                   // also write in them
	Full                   // all that the user can, with the user's environment, home and CLI settings
)

func (a Access) String() string { return [...]string{"read-only", "edit", "full"}[a] }

// Session says which of the provider's own conversations a task continues. The zero value keeps none.
type Session struct {
	// Store is a lasting folder for the conversations of a CLI that runs with a private home.
	// It exists, and belongs to one provider and one caller.
	Store  string
	ID     string // the conversation to continue
	Latest bool   // continue the most recent one instead
}

// Resumes reports whether an earlier conversation is continued.
func (s Session) Resumes() bool { return s.ID != "" || s.Latest }

// Transport is how the gate talks to a CLI.
type Transport string

// The transports. The empty one is TransportCLI.
const (
	TransportCLI Transport = "cli"
	TransportACP Transport = "acp"
)

// Doer is a [Provider] that also takes tasks.
type Doer interface {
	// Do makes one attempt at a task that [Seat.Check] has passed.
	Do(context.Context, Task) (Reply, error)
}

// Do checks a task and makes one attempt at it, redacted like [Seat.Ask].
// Only a read-only task is safe to [Registry.Retry].
func (s Seat) Do(ctx context.Context, task Task) (Reply, error) {
	task, err := s.Check(task)
	if err != nil {
		return Reply{}, err
	}
	doer, able := s.Provider.(Doer)
	if !able {
		return Reply{}, fmt.Errorf("%s only reviews\nhint: send the request to another provider", s.Name)
	}
	task.Prompt = secret.RedactCode(task.Prompt)
	return redactReply(doer.Do(ctx, task))
}

// Check refuses a task that the seat cannot do as asked, and returns it with its tuning and access settled.
func (s Seat) Check(task Task) (Task, error) {
	tuning, err := task.Tuning.Tidy()
	if err != nil {
		return Task{}, err
	}
	if task.Tuning = tuning; tuning.Effort == s.Tuning.Effort {
		task.Tuning.Effort = "" // the user's own may be a level that is newer than our list
	}
	if s.PartBytes > 0 && len(task.Prompt) > s.PartBytes {
		return Task{}, &Failure{Kind: TooLarge, Cause: fmt.Sprintf("%s reads a prompt of at most %d bytes", s.Name, s.PartBytes), Hint: "send less at once"}
	}
	if task, err = s.Abilities.admit(s.Name, task); err != nil {
		return Task{}, err
	}
	task.Tuning = gate.Tuning{Model: cmp.Or(tuning.Model, s.Tuning.Model), Effort: cmp.Or(tuning.Effort, s.Tuning.Effort)}
	for _, dir := range task.Folders() {
		if !filepath.IsAbs(dir) {
			return Task{}, fmt.Errorf("the folder %q is a relative path\nhint: give the whole path", dir)
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return Task{}, fmt.Errorf("%s is not a folder\nhint: give a folder that exists", dir)
		}
	}
	return task, nil
}

// Folders lists Dir, if there is one, and ExtraDirs.
func (t Task) Folders() []string {
	if t.Dir == "" {
		return t.ExtraDirs
	}
	return slices.Concat([]string{t.Dir}, t.ExtraDirs)
}

// request is the part of a task that the code shared with reviews needs.
func (t Task) request() Request {
	return Request{Prompt: t.Prompt, Tuning: t.Tuning, Activity: t.Activity}
}

// place starts a launch in the task's folder, and opens to it what the task's access allows.
func (t Task) place(launch process.Launch) process.Launch {
	launch.Dir = t.Dir
	switch t.Access {
	case ReadOnly:
		launch.Read = slices.Concat(launch.Read, t.Folders())
	case Edit:
		launch.Write = slices.Concat(launch.Write, t.Folders())
	case Full:
		launch.Ambient = true
	}
	if t.Session.Store != "" {
		launch.Write = slices.Concat(launch.Write, []string{t.Session.Store})
	}
	return launch
}

// Installed returns why the seat's program cannot be found, if it cannot.
func (s Seat) Installed() error {
	if m, absent := s.Provider.(missing); absent {
		return m.failure
	}
	return nil
}

func (m missing) Do(context.Context, Task) (Reply, error) { return Reply{}, m.failure }
