package provider

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// Abilities is what a provider can be asked for in a [Task]. Tools' parameters,
// their checks and what discovery reports all follow from it.
type Abilities struct {
	Files bool // it works in a folder, as an API provider cannot

	PermissionParameter string       // the name of its own permission setting in a tool call, such as sandboxMode
	Permissions         []Permission // the first one of each Access is that level's default
	ExtraDirsParameter  string       // such as addDir; empty if it takes no more folders

	Tools     map[Access][]string // those of its own that a task may choose among
	Approvals bool                // it can put its permission prompts to an [Approver]

	Efforts    []string // the levels that it knows
	AnyEffort  bool     // effort is passed on unchecked
	Models     []string // names known to work; others are passed on too
	Sessions   bool     // it continues its own conversations
	SessionID  string   // a pattern that their ids match, if it would take other text for something else
	ACP        bool
	Workspace  bool // it has a workspace selector of its own
	FlatPrompt bool // it takes no prompt in parts
	Structured bool // its output tells what it is doing, and not only that it lives
}

// Permission is one value of a CLI's own permission setting.
type Permission struct {
	Name   string
	Access Access // the most that it allows
}

// PermissionNames lists the values of the permission setting.
func (a Abilities) PermissionNames() []string {
	var names []string
	for _, permission := range a.Permissions {
		names = append(names, permission.Name)
	}
	return names
}

// A session's id becomes an argument, so it must not look like a flag or a path.
var sessionID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:-]{0,199}$`)

func (a Abilities) admit(name string, task Task) (Task, error) {
	lacks := func(what, hint string) (Task, error) {
		return Task{}, fmt.Errorf("%s takes no %s\nhint: %s", name, what, hint)
	}
	const leaveOut = "leave it out"
	effort := task.Tuning.Effort
	switch {
	case strings.TrimSpace(task.Prompt) == "":
		return lacks("empty prompt", "say what it should do")
	case !a.Files && (task.Dir != "" || task.Access != ReadOnly):
		return lacks("working folder, and changes no files", "put what it needs into the prompt, or use a CLI")
	case a.ExtraDirsParameter == "" && len(task.ExtraDirs) > 0:
		return lacks("further folders", leaveOut)
	case !a.Workspace && task.Workspace != "":
		return lacks("workspace selector", leaveOut)
	case len(a.Permissions) == 0 && task.Permission != "":
		return lacks("permission setting", leaveOut)
	case effort != "" && !a.AnyEffort && len(a.Efforts) == 0:
		return lacks("effort", leaveOut)
	case effort != "" && !a.AnyEffort && !slices.Contains(a.Efforts, effort):
		return lacks(fmt.Sprintf("effort %q", effort), spelling.Advice(effort, a.Efforts))
	case !slices.Contains([]Transport{"", TransportCLI}, task.Transport) && (task.Transport != TransportACP || !a.ACP):
		return lacks(fmt.Sprintf("transport %q", task.Transport), `use "cli"`)
	}
	if err := a.admitSession(name, task.Session); err != nil {
		return Task{}, err
	}
	task, err := a.settlePermission(name, task)
	if err != nil {
		return Task{}, err
	}
	for _, tool := range task.Tools {
		if offered := a.Tools[task.Access]; !slices.Contains(offered, tool) {
			return lacks(fmt.Sprintf("tool %q with %s access", tool, task.Access), "choose among: "+strings.Join(offered, ", "))
		}
	}
	return task, nil
}

func (a Abilities) admitSession(name string, session Session) error {
	switch {
	case session.Resumes() && !a.Sessions:
		return fmt.Errorf("%s keeps no conversations\nhint: put what it needs to know into the prompt", name)
	case session.ID != "" && session.Latest:
		return fmt.Errorf("both session %q and the latest one are asked for\nhint: choose one", session.ID)
	case session.ID != "" && (!sessionID.MatchString(session.ID) || !regexp.MustCompile(a.SessionID).MatchString(session.ID) || strings.HasPrefix(session.ID, "gw-")):
		return fmt.Errorf("%q is not one of %s's own session ids\nhint: pass the sessionId of an earlier reply", session.ID, name)
	}
	return nil
}

// settlePermission makes Permission and Access agree. A provider without a setting for a level keeps Permission empty.
func (a Abilities) settlePermission(name string, task Task) (Task, error) {
	for _, permission := range a.Permissions {
		if strings.EqualFold(permission.Name, task.Permission) || (task.Permission == "" && permission.Access == task.Access) {
			task.Permission, task.Access = permission.Name, permission.Access
			return task, nil
		}
	}
	if task.Permission != "" {
		return Task{}, fmt.Errorf("%s has no %s %q\nhint: %s", name, a.PermissionParameter, task.Permission, spelling.Advice(task.Permission, a.PermissionNames()))
	}
	return task, nil
}
