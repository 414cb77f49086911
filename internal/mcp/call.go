package mcp

import (
	"context"
	"time"

	wire "github.com/mark3labs/mcp-go/mcp"

	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

// caller is who is asking, as the transport has established.
type caller struct {
	owner  string
	remote bool // it may name no path, and gets neither full access nor API upload
	admin  bool // it may add workspaces
}

type callerKey struct{}

// call is one request, with its caller's own share of the store and of the jobs.
type call struct {
	caller
	server *Server
	store  *store.Store
	jobs   *job.Manager

	record        store.Call
	progressToken wire.ProgressToken
}

// newCall is for handlers that addTool does not wrap, such as those of resources.
func (s *Server) newCall(ctx context.Context) *call {
	who := ctx.Value(callerKey{}).(caller)
	return &call{caller: who, server: s, store: s.store.As(who.owner), jobs: s.jobs.As(who.owner)}
}

// concerns tells the flight recorder, and any refusal, which job the call is about.
func (c *call) concerns(j job.Job) { c.record.Job, c.record.CorrelationID = j.ID, j.CorrelationID }

// await waits for the job behind a synchronous call, and passes its progress on. It returns a job
// that is still running after mcp.defer_after. Without job tools it waits to the end, and a
// call that is given up takes its job with it.
func (c *call) await(ctx context.Context, id string) (job.Job, error) {
	var deadline time.Time
	if c.server.hasJobs() {
		deadline = time.Now().Add(c.server.settings.MCP.DeferAfter.Duration)
	}
	seen := 0
	j, err := c.jobs.Wait(ctx, id, deadline, func(j job.Job) bool {
		c.concerns(j)
		seen = c.notify(ctx, j.Progress.Events, seen)
		return false
	})
	if err != nil && !c.server.hasJobs() {
		_, _ = c.jobs.Cancel(context.WithoutCancel(ctx), id) // the first error is the one to report
	}
	return j, err
}

// notify sends the events after a sequence number to a caller that asked for progress, and returns the last one's.
func (c *call) notify(ctx context.Context, events []job.Event, after int) int {
	for _, event := range events {
		if event.Seq <= after {
			continue
		}
		if after = event.Seq; c.progressToken != nil {
			words := stepWords[event.Step]
			_ = c.server.protocol.SendNotificationToClient(ctx, "notifications/progress", map[string]any{ // the reply tells the same
				"progressToken": c.progressToken, "progress": event.Seq, "message": words.Phase + ": " + words.Message,
			})
		}
	}
	return after
}
