package reason

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func ignore(Progress) {}

func TestHowARunEnds(t *testing.T) {
	for _, c := range Cases() {
		t.Run(c.Name, func(t *testing.T) {
			result, err := scriptedRun(t, Request{Iterations: c.Iterations}, c.Script).Solve(t.Context(), &memory{}, ignore)
			c.Check(t, result, fmt.Sprint(err))
		})
	}
}

func TestAFailedRefinerLeavesTheSolutionAsItWas(t *testing.T) {
	script := &Script{Approaches: 2, Ruling: Accept, Before: Failing(Refiner, "")}
	if _, err := scriptedRun(t, Request{}, script).Solve(t.Context(), &memory{}, ignore); err != nil {
		t.Fatal(err)
	}
	if strings.Count(script.Answered(Merger)[0], "by-solver") != 2 || !strings.Contains(script.Answered(Organizer)[0], "by-merger") {
		t.Errorf("got %q", script.Answered())
	}
}

func TestTheJudgeSteersTheLoop(t *testing.T) {
	script := &Script{Approaches: 5, Ruling: `Well. {"critique":"more rigour","best":2,"sufficient":false,"outstanding":[],"inadequate":[1,2,3,4]}`}
	result, err := scriptedRun(t, Request{Iterations: 1}, script).Solve(t.Context(), &memory{}, ignore)
	if err != nil {
		t.Fatal(err)
	}
	_, second, _ := strings.Cut(script.Answered(Judge)[0], "=== Candidate 2\n")
	second, _, _ = strings.Cut(second, "\n")
	refiners := script.Answered(Refiner)
	if last := refiners[len(refiners)-1]; !strings.Contains(last, second) || !strings.Contains(last, "more rigour") || result.Metadata.StoppedEarly {
		t.Errorf("the best candidate is %s, and the final refiner got\n%s", second, last)
	}
	said := ruling{Best: 2, Inadequate: []int{1, 2, 3}}
	if got := said.survivors([]string{"a", "b", "c", "d"}); !slices.Equal(got, []string{"b", "d"}) {
		t.Errorf("survivors: %q", got)
	}
}

func TestProvidersShareTheParallelStages(t *testing.T) {
	first, second := &Script{Approaches: 4, Ruling: Accept}, &Script{}
	if _, err := scriptedRun(t, Request{}, first, second).Solve(t.Context(), &memory{}, ignore); err != nil {
		t.Fatal(err)
	}
	if len(first.Answered(Solver)) != 2 || len(second.Answered(Solver)) != 2 || len(second.Answered()) != 8 {
		t.Errorf("%d and %d calls", len(first.Answered()), len(second.Answered()))
	}
}

func TestASolutionDoesNotWaitForTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var refiners atomic.Int32
		script := &Script{Approaches: 2, Ruling: Accept, Before: func(_ context.Context, role Role, prompt string) error {
			if (role == Solver && strings.Contains(prompt, "way-0")) || (role == Refiner && refiners.Add(1) == 1) {
				time.Sleep(time.Minute)
			}
			return nil
		}}
		started := time.Now()
		if _, err := scriptedRun(t, Request{}, script).Solve(t.Context(), &memory{}, ignore); err != nil || time.Since(started) != time.Minute {
			t.Errorf("one lane's slow solver and the other's slow refiner took %s: %v", time.Since(started), err)
		}
	})
}

func TestMaxCallsIsReachedAndNeverPassed(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		request := Request{Approaches: rapid.IntRange(1, MaxApproaches).Draw(r, "approaches"), Iterations: rapid.IntRange(1, MaxIterations).Draw(r, "iterations")}
		said, _ := json.Marshal(ruling{Best: 1, Outstanding: []int{2}, Inadequate: rapid.SliceOf(rapid.IntRange(0, 9)).Draw(r, "inadequate")})
		result, err := scriptedRun(t, request, &Script{Approaches: 12, Ruling: string(said)}).Solve(t.Context(), &memory{}, ignore)
		if calls := result.Metadata.Usage.Calls; err != nil || calls > request.MaxCalls() || (strings.Contains(string(said), `"inadequate":[]`) && calls != request.MaxCalls()) {
			r.Fatalf("%d calls of at most %d: %v", calls, request.MaxCalls(), err)
		}
	})
}

type memory struct {
	sync.Map
	broken error
}

func (m *memory) Load(name string) (Outcome, bool, error) {
	data, found := m.Map.Load(name)
	done, _ := data.(Outcome)
	return done, found, nil
}

func (m *memory) Save(name string, done Outcome) error {
	m.Store(name, done)
	return m.broken
}

func TestARunCutOffAtAnyCallResumesWithoutRepeatingOne(t *testing.T) {
	request, failing := Request{Iterations: 2}, Failing(Solver, "way-3")
	whole := &Script{Approaches: 5, Ruling: Decline, Before: failing}
	want, err := scriptedRun(t, request, whole).Solve(t.Context(), &memory{}, ignore)
	if err != nil {
		t.Fatal(err)
	}
	for cut := range want.Metadata.Usage.Calls {
		ctx, cancel := context.WithCancel(t.Context())
		var calls atomic.Int32
		script, kept := &Script{Approaches: 5, Ruling: Decline}, &memory{}
		script.Before = func(ctx context.Context, role Role, prompt string) error {
			if int(calls.Add(1)) == cut+1 {
				cancel()
			}
			return errors.Join(ctx.Err(), failing(ctx, role, prompt))
		}
		if partial, err := scriptedRun(t, request, script).Solve(ctx, kept, ignore); !errors.Is(err, context.Canceled) || partial.FinalAnswer != "" {
			t.Fatalf("cut at %d: %q, %v", cut, partial.FinalAnswer, err)
		}
		got, err := scriptedRun(t, request, script).Solve(t.Context(), kept, ignore)
		if err != nil || got.FinalAnswer != want.FinalAnswer || len(script.Answered()) != len(whole.Answered()) || got.Metadata.Usage != want.Metadata.Usage {
			t.Errorf("cut at %d: %d answers for %d, %+v, %v", cut, len(script.Answered()), len(whole.Answered()), got.Metadata.Usage, err)
		}
		cancel()
	}
}

func TestABrokenStoreIsNotTakenForAFailedStage(t *testing.T) {
	script := &Script{Approaches: 2, Ruling: Accept}
	_, err := scriptedRun(t, Request{}, script).Solve(t.Context(), &memory{broken: errors.New("disk full")}, ignore)
	if err == nil || err.Error() != "the run's checkpoints: disk full" || len(script.Answered()) != 1 {
		t.Errorf("%v after %d calls", err, len(script.Answered()))
	}
}
