package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/approval"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/kit"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

const (
	maxPromptBytes      = 1_000_000 // just under what codex takes
	maxCorrelationBytes = 200
)

// invalid gives the category of bad input to an error that has none.
func invalid(err error) error {
	if err != nil && classify(err).Category == "failed" {
		return refuse(invalidInput, "%v", err)
	}
	return err
}

// seat returns a provider that this caller may use.
func (c *call) seat(name string) (provider.Seat, error) {
	seat, err := c.server.providers.Lookup(name)
	switch {
	case err != nil:
	case c.remote && seat.API:
		err = errRemoteUpload
	case c.server.settings.Kit.Enabled:
		err = kit.Serves(seat.Name)
	}
	return seat, invalid(err)
}

// admit applies every rule to a call, and returns what its job has to do.
func (c *call) admit(ctx context.Context, seat provider.Seat, args requestArgs, marks *stamps) (order, error) {
	prompt, stable, err := args.join()
	if err != nil {
		return order{}, err
	}
	session := provider.Session{ID: strings.TrimSpace(args.SessionID), Latest: args.ResumeLatest || args.ContinueSession}
	switch {
	case len(prompt) > maxPromptBytes:
		return order{}, refuse("input_too_large", "the prompt is over the limit of %d bytes\nhint: put the material into files in its working folder", maxPromptBytes)
	case len(args.CorrelationID) > maxCorrelationBytes:
		return order{}, refuse(invalidInput, "correlationId is over the limit of %d bytes\nhint: shorten it", maxCorrelationBytes)
	case args.CreateNewSession && session.Resumes():
		return order{}, refuse(invalidInput, "the call asks both for a new session and to resume one\nhint: leave out createNewSession")
	}
	task := provider.Task{
		Prompt: prompt, Tuning: gate.Tuning{Model: args.Model, Effort: args.Effort}, Permission: args.permission,
		ExtraDirs: args.extraDirs, Tools: args.Tools, Session: session, Transport: args.Transport,
	}
	if seat.Abilities.Files {
		if task.Dir, task.Workspace, err = c.place(ctx, seat, args); err != nil {
			return order{}, err
		}
	}
	if c.server.settings.Kit.Enabled {
		compiled, err := c.kitContext(ctx, seat, args, task.Dir)
		if err != nil {
			return order{}, err
		}
		task.Prompt, stable, marks.ContextDigest = compiled.Wrap(prompt), compiled.Wrap(stable), compiled.Digest
	}
	if task, err = c.check(seat, task); err != nil {
		return order{}, err
	}
	if marks.Approval, err = c.approve(ctx, seat, task, args); err != nil {
		return order{}, err
	}
	o := order{Task: task, Approval: marks.Approval, Remote: c.remote}
	if stable != "" {
		o.Prefix = fmt.Sprintf("%x", sha256.Sum256([]byte(stable)))
	}
	marks.Prefix = o.Prefix
	return o, nil
}

// place returns a request's folder, and the selector for a provider that has workspaces of its own.
func (c *call) place(ctx context.Context, seat provider.Seat, args requestArgs) (dir, selector string, err error) {
	selector = strings.TrimSpace(args.Workspace)
	registered, _ := c.server.workspaces(ctx) // folder reports a store that is away
	isAlias := slices.ContainsFunc(registered, func(w store.Workspace) bool { return strings.EqualFold(w.Alias, selector) })
	if !seat.Abilities.Workspace || c.remote || isAlias || selector == "" {
		dir, err = c.folder(ctx, args.WorkingDir, selector)
		return dir, "", err
	}
	if !filepath.IsAbs(selector) {
		dir, err = c.folder(ctx, args.WorkingDir, "")
		return dir, selector, err
	}
	named := selector
	if !isFolder(named) && filepath.Ext(named) == ".code-workspace" {
		named = filepath.Dir(named)
	}
	if dir, err = c.folder(ctx, cmp.Or(strings.TrimSpace(args.WorkingDir), named), ""); err == nil && !sameFolder(dir, named) {
		err = refuse(invalidInput, "workspace %.200q and workingDir %.200q disagree\nhint: pass one of them, or make them the same folder", selector, dir)
	}
	return dir, selector, err
}

func sameFolder(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

// check holds a task to what its provider can do and its caller may, and gives it the caller's own conversations.
func (c *call) check(seat provider.Seat, task provider.Task) (provider.Task, error) {
	if c.remote && len(task.ExtraDirs) > 0 {
		return task, refuse(forbidden, "a remote caller cannot name a folder by its path\nhint: leave out %s", seat.Abilities.ExtraDirsParameter)
	}
	task, err := seat.Check(task)
	if err != nil {
		return task, err
	}
	if seat.Abilities.Sessions {
		state, err := config.StateDir()
		if err != nil {
			return task, err
		}
		task.Session.Store = filepath.Join(state, "sessions", gate.Digest(c.owner)[:16], seat.Name)
	}
	switch {
	case !c.remote:
	case task.Access == provider.Full:
		err = refuse(forbidden, "a remote caller cannot have full access\nhint: leave out %s", seat.Abilities.PermissionParameter)
	case task.Access == provider.Edit && !c.admin:
		err = refuse(forbidden, "editing a workspace needs the admin scope\nhint: leave out %s", seat.Abilities.PermissionParameter)
	case task.Session.Resumes() && !wasIssued(task.Session):
		err = refuse(forbidden, "a remote caller can resume only its own sessions, by their id\nhint: pass the sessionId of an earlier reply")
	}
	return task, err
}

// approve returns nil for the legacy strategy, under which the permission setting alone decides.
func (c *call) approve(ctx context.Context, seat provider.Seat, task provider.Task, args requestArgs) (*approval.Ticket, error) {
	strategy, err := spelling.Choose("approvalStrategy", cmp.Or(args.ApprovalStrategy, legacy), legacy, managed)
	if err == nil && strategy == legacy && args.ApprovalPolicy != "" {
		err = fmt.Errorf("approvalPolicy would have no effect\nhint: leave it out, or pass approvalStrategy %q", managed)
	}
	if err != nil || strategy == legacy {
		return nil, err
	}
	registered, err := c.server.workspaces(ctx)
	if err != nil {
		return nil, err
	}
	ticket, err := approval.Admit(c.server.settings.Approval, approval.Request{
		Seat: seat, Task: task, Policy: args.ApprovalPolicy, Caller: c.owner,
		Registered: slices.ContainsFunc(registered, func(w store.Workspace) bool { return sameFolder(w.Path, task.Dir) }),
	})
	if err != nil {
		return nil, refuse("approval_denied", "%v", err)
	}
	return &ticket, nil
}
