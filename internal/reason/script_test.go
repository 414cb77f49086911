package reason

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

// Script plays a model for every stage. Each text that it writes names its role and hashes its prompt.
type Script struct {
	Approaches int
	Ruling     string
	Before     func(ctx context.Context, role Role, prompt string) error // may wait, or fail the call

	mu      sync.Mutex
	prompts []string
}

// Rulings for a Script.
const (
	Accept  = `{"critique":"","best":1,"sufficient":true,"outstanding":[],"inadequate":[]}`
	Decline = `{"critique":"more rigour","best":1,"sufficient":false,"outstanding":[1,2],"inadequate":[]}`
)

var stageHeading = regexp.MustCompile(`(?m)^# Your stage: (\w+)`)

func RoleOf(prompt string) Role { return Role(stageHeading.FindStringSubmatch(prompt)[1]) }

func (s *Script) Answer(ctx context.Context, prompt string) (string, error) {
	role := RoleOf(prompt)
	if s.Before != nil {
		if err := s.Before(ctx, role, prompt); err != nil {
			return "", err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompts = append(s.prompts, prompt)
	switch role {
	case Planner:
		said := plan{CoreQuestion: "the core"}
		for i := range s.Approaches {
			said.Approaches = append(said.Approaches, approach{Name: fmt.Sprintf("way-%d", i), Method: "think"})
		}
		text, err := json.Marshal(said)
		return string(text), err
	case Judge:
		return s.Ruling, nil
	}
	return written(role, prompt), nil
}

func written(role Role, prompt string) string {
	return fmt.Sprintf("by-%s-%s", role, gate.Digest(prompt)[:8])
}

// Answered returns the prompts that got an answer, for some roles or for all.
func (s *Script) Answered(roles ...Role) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var prompts []string
	for _, prompt := range s.prompts {
		if len(roles) == 0 || RoleOf(prompt) == roles[0] {
			prompts = append(prompts, prompt)
		}
	}
	return prompts
}

func (s *Script) Ask(ctx context.Context, req provider.Request) (provider.Reply, error) {
	text, err := s.Answer(ctx, req.Prompt)
	return provider.Reply{Text: text, Usage: gate.Usage{OutputTokens: 10}}, err
}

// Failing fails the calls of a role whose prompt holds a text.
func Failing(failing Role, holding string) func(context.Context, Role, string) error {
	return func(_ context.Context, role Role, prompt string) error {
		if role == failing && strings.Contains(prompt, holding) {
			return errors.New("scripted failure")
		}
		return nil
	}
}

func scriptedRun(t testing.TB, request Request, scripts ...*Script) *Run {
	t.Helper()
	request.Prompt = "Which is better?"
	request, err := request.WithDefaults()
	if err != nil {
		t.Fatal(err)
	}
	run := &Run{Request: request, providers: provider.NewRegistry(config.Default(), provider.Options{}), problem: newProblem(request, "")}
	for i, script := range scripts {
		run.seats = append(run.seats, provider.Seat{Name: fmt.Sprint("model", i), Provider: script})
	}
	return run
}

// Tally spells the stages out as "solver:3-1", for three calls of which one failed.
func Tally(progress Progress) string {
	var stages []string
	for _, s := range progress.Stages {
		stage := fmt.Sprintf("%s:%d", s.Stage, s.Started)
		if len(s.Fallbacks) > 0 {
			stage += fmt.Sprintf("-%d", len(s.Fallbacks))
		}
		stages = append(stages, stage)
	}
	return strings.Join(stages, ", ")
}

// Case is a run that ends in a certain way.
type Case struct {
	Name       string
	Script     *Script
	Iterations int
	Want       string // the Tally, or the start of the error
	Answer     string // how it starts
}

// Cases holds a full run, an early stop, the iteration limit and a failure at each stage.
func Cases() []Case {
	const start, organized = "planner:1, solver:2, refiner:2, ", "by-organizer"
	two := func(ruling string, before func(context.Context, Role, string) error) *Script {
		return &Script{Approaches: 2, Ruling: ruling, Before: before}
	}
	return []Case{
		{"early stop", &Script{Approaches: 4, Ruling: Accept}, 5, "planner:1, solver:4, refiner:4, merger 1:4, refiner 1:4, judge 1:1, organizer:1", organized},
		{"iteration limit", &Script{Approaches: 4, Ruling: Decline}, 2,
			"planner:1, solver:4, refiner:4, merger 1:4, refiner 1:4, judge 1:1, merger 2:4, refiner 2:4, judge 2:1, final merger:1, final refiner:1, organizer:1", organized},
		{"planner fails", two(Accept, Failing(Planner, "")), 5, "the planner stage failed", ""},
		{"plan is empty", &Script{}, 5, "the planner stage failed: the planner's answer lists no approaches", ""},
		{"all solvers fail", two(Accept, Failing(Solver, "")), 5, "the solver stage failed", ""},
		{"one solver is left", two(Accept, Failing(Solver, "way-0")), 5, "planner:1, solver:2-1, refiner:1, final refiner:1, organizer:1", organized},
		{"refiners fail", two(Accept, Failing(Refiner, "")), 5, "planner:1, solver:2, refiner:2-2, merger 1:1, refiner 1:1-1, judge 1:1, organizer:1", organized},
		{"merger fails", two(Accept, Failing(Merger, "")), 5, start + "merger 1:1-1, refiner 1:1, judge 1:1, organizer:1", organized},
		{"judge fails", two(Accept, Failing(Judge, "")), 5, start + "merger 1:1, refiner 1:1, judge 1:1-1, final refiner:1, organizer:1", organized},
		{"judge names nobody", two(strings.Replace(Accept, "1", "7", 1), nil), 5, start + "merger 1:1, refiner 1:1, judge 1:1-1, final refiner:1, organizer:1", organized},
		{"organizer fails", two(Accept, Failing(Organizer, "")), 5, start + "merger 1:1, refiner 1:1, judge 1:1, organizer:1-1", "by-refiner"},
	}
}

// Check compares how a run ended with the case.
func (c Case) Check(t *testing.T, result Result, failure string) {
	t.Helper()
	if c.Answer == "" {
		if !strings.Contains(failure, c.Want) || result.FinalAnswer != "" {
			t.Errorf("got %q and the error %q", result.FinalAnswer, failure)
		}
		return
	}
	if got := Tally(result.Metadata.Progress); got != c.Want || !strings.HasPrefix(result.FinalAnswer, c.Answer) {
		t.Errorf("got %q after\n%s\nwant\n%s\n%s", result.FinalAnswer, got, c.Want, failure)
	}
	if result.Metadata.OrganizerFallback != (c.Answer != "by-organizer") {
		t.Errorf("organizer_fallback is %v", result.Metadata.OrganizerFallback)
	}
	if metadata, _ := json.Marshal(result.Metadata); strings.Contains(string(metadata), "by-") {
		t.Errorf("the metadata shows a stage's text: %s", metadata)
	}
}
