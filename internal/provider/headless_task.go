package provider

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Do drives the CLI as for a review, but with its own tools and in the task's folder.
func (h headless) Do(ctx context.Context, task Task) (Reply, error) {
	if h.task == nil {
		return Reply{}, fmt.Errorf("%s only reviews\nhint: send the request to another provider", h.name)
	}
	// These CLIs file a conversation under its folder, so it could not be found again from a fresh one.
	if task.Dir == "" && task.Access == ReadOnly && task.Session.Store != "" {
		task.Dir = filepath.Join(task.Session.Store, "empty")
		if err := os.MkdirAll(task.Dir, 0o700); err != nil {
			return Reply{}, err
		}
	}
	// A leading slash would run one of the CLI's own commands, and no model.
	if strings.HasPrefix(strings.TrimSpace(task.Prompt), "/") {
		task.Prompt = "The request:\n\n" + task.Prompt
	}
	task.Prompt = strings.ToValidUTF8(task.Prompt, "\uFFFD")
	if task.Transport == TransportACP {
		h.task, h.audit = h.acp, nil
	}
	h.ownTools, h.launch = true, func(a *attempt) {
		a.cmd = task.place(a.cmd)
		h.task(a, task)
	}
	t, err := h.converse(ctx, task.request())
	if failure, known := errors.AsType[*Failure](err); known && task.Session.ID != "" && strings.Contains(failure.Cause, task.Session.ID) {
		failure.Kind, failure.Hint = Refused, "resume a session in the folder where it began, and with full access only if it began with that"
	}
	t.Text = t.answer()
	return t.Reply, err
}

// keep leads the place in the private home where a CLI saves its conversations to the session's store.
// With full access they are where the user's own are.
func (a *attempt) keep(session Session, inHome string) {
	if session.Store == "" || a.cmd.Ambient {
		return
	}
	kept, link := filepath.Join(session.Store, "conversations"), a.home(inHome)
	a.check(os.MkdirAll(kept, 0o700))
	a.check(os.MkdirAll(filepath.Dir(link), 0o700))
	a.check(os.Symlink(kept, link))
}

// resume adds the flag that continues a conversation by id, or the arguments for the latest one.
func (a *attempt) resume(session Session, byID string, latest ...string) {
	if a.option(byID, session.ID); session.Latest {
		a.args(latest...)
	}
}
