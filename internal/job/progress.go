package job

import "time"

// Capability says how much a job's progress can tell.
type Capability string

// The capabilities. The empty one is LifecycleOnly.
const (
	Structured    Capability = "structured"
	ActivityOnly  Capability = "activity_only"
	LifecycleOnly Capability = "lifecycle_only"
)

// Step is all that progress can say. Being one of a few words, it cannot carry a model's text.
type Step string

// The steps that a running job reports. A job's last step is the name of its end [State].
const (
	Starting  Step = "starting"
	Thinking  Step = "thinking"
	UsingTool Step = "tool"
	Writing   Step = "writing"
	Advancing Step = "advancing" // one stage of several is done
)

// MaxEvents is how many of a job's newest events are kept.
const MaxEvents = 64

// Event is one step of a job. Seq counts from 1.
type Event struct {
	Seq  int
	At   time.Time
	Step Step
}

// Progress is a job's newest events, oldest first. There is always one.
type Progress struct {
	Events       []Event
	LastActivity time.Time
}

// Last returns the newest event.
func (p Progress) Last() Event {
	if len(p.Events) == 0 {
		return Event{}
	}
	return p.Events[len(p.Events)-1]
}

func (p *Progress) add(step Step, at time.Time) {
	p.Events = append(p.Events, Event{Seq: p.Last().Seq + 1, At: at, Step: step})
	p.Events, p.LastActivity = p.Events[max(0, len(p.Events)-MaxEvents):], at
}
