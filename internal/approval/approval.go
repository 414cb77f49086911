// Package approval is the mcp_managed strategy. It admits a request only within the
// operator's grants, answers the CLI's permission prompts by a policy, and records every decision.
package approval

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// Policy is the most that a request's permission prompts are granted.
type Policy string

// Policies are in the order of the levels of [provider.Access] that they allow.
var Policies = []Policy{"strict", "balanced", "permissive"}

// DefaultPolicy allows edits in the request's folders.
const DefaultPolicy Policy = "balanced"

func (p Policy) ceiling() provider.Access { return provider.Access(slices.Index(Policies, p)) }

// Request is a task that its seat has checked, with what the caller asks of approval.
type Request struct {
	Seat       provider.Seat
	Task       provider.Task
	Policy     Policy
	Registered bool // the task's folder is a registered workspace
	Caller     string
}

// Ticket admits one request.
type Ticket struct {
	ID     string `json:"id"`
	Policy Policy `json:"policy"`
	Status string `json:"status"`
}

// Admit decides whether a managed request may start, and records that.
func Admit(settings config.Approval, request Request) (Ticket, error) {
	switch {
	case !request.Seat.Abilities.Approvals:
		return Ticket{}, fmt.Errorf("%s has no mcp_managed approval, which is for Claude's CLI alone\nhint: use approvalStrategy \"legacy\"", request.Seat.Name)
	case request.Task.Transport == provider.TransportACP:
		return Ticket{}, errors.New("the ACP transport has no mcp_managed approval\nhint: use transport \"cli\"")
	case !settings.Enabled:
		return Ticket{}, errors.New("mcp_managed approval is not configured\nhint: use approvalStrategy \"legacy\", or have the operator set approval.enabled = true in config.toml")
	}
	policy, err := spelling.Choose("approvalPolicy", string(cmp.Or(request.Policy, DefaultPolicy)), Policies...)
	if err != nil {
		return Ticket{}, err
	}
	ticket := Ticket{ID: strings.ToLower(rand.Text()[:12]), Policy: policy, Status: approved}
	reason := request.Task.Access.String() + " access, within the operator's grants"
	missing := slices.DeleteFunc(posture(request), func(grant config.Grant) bool { return slices.Contains(settings.Grants, grant) })
	if len(missing) > 0 {
		ticket.Status, reason = denied, fmt.Sprintf("it needs the operator's grant of %q", missing)
	}
	err = record(Decision{Ticket: ticket, Subject: "launch", Reason: reason, Caller: request.Caller,
		PromptSHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(request.Task.Prompt)))})
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("the managed request is denied: %s\nhint: ask for less, or have the operator add to approval.grants in config.toml", reason)
	}
	if err != nil {
		return Ticket{}, err
	}
	return ticket, nil
}

// posture lists the grants that a request needs.
func posture(request Request) []config.Grant {
	var grants []config.Grant
	task := request.Task
	if (task.Dir != "" && !request.Registered) || len(task.ExtraDirs) > 0 {
		grants = append(grants, config.GrantFolder)
	}
	if task.Session.Resumes() {
		grants = append(grants, config.GrantResume)
	}
	if len(task.Tools) > 0 {
		grants = append(grants, config.GrantTools)
	}
	if task.Access == provider.Full {
		grants = append(grants, config.GrantBypass)
	}
	return grants
}
