//go:build real && linux

package campaign

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/standin"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

var seeds = flag.Int("seeds", 30, "how many changes to review; each takes about five runs")

const buggy = "pay.go"

// A seed decides the change, the reviewers and the faults. When a kill lands still depends on the machine.
func TestRealNoFalseGreen(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		counts := &tally{counts: map[string]int{}}
		cases := conformance.Cases{}
		for seed := range *seeds {
			cases[fmt.Sprint("seed", seed)] = func(t *testing.T) { newTrial(t, seed, counts).conduct() }
		}
		cases.Run(t)
		for _, name := range slices.Sorted(maps.Keys(counts.counts)) {
			t.Logf("%5d %s", counts.counts[name], name)
		}
	})
}

type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) count(names ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range names {
		t.counts[name]++
	}
}

// trial is one change, which is reviewed a few times under faults and then once without.
type trial struct {
	t      *testing.T
	random *rand.Rand
	tally  *tally

	gate      *e2e.Gate
	disks     []disk
	files     []string
	contents  map[string]string // of the changed files
	repo      *gitrepo.Repo     // nil for a review on GitHub
	witnesses []*witness
	called    chan struct{}
	way       string
	enter     entrance
	github    *pullRequest // nil for a local review

	rejected bool           // a user has been shown a rejection that the gate could store
	killed   bool           // the previous step had a kill
	paid     map[string]int // calls to each reviewer when its verdict was shown
}

func providers() []conformance.Subject {
	subjects := []conformance.Subject{conformance.API(model.OpenAI), conformance.API(model.Anthropic)}
	for _, cli := range realcli.All {
		subjects = append(subjects, conformance.Real(cli))
	}
	for _, cli := range standin.All {
		subjects = append(subjects, cli.Subject())
	}
	return subjects
}

func newTrial(t *testing.T, seed int, counts *tally) *trial {
	tr := &trial{t: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), tally: counts, called: make(chan struct{}, 100), paid: map[string]int{}}
	repo := workflow.New(t)
	tr.gate, tr.disks = repo.Gate, []disk{newDisk(t, repo.Gate.Home), newDisk(t, repo.Gate.Temp)}
	tr.gate.Configure("") // on the new disk
	tr.gate.Reviewer("ann", tr.witness("ann", approves).command)
	tr.gate.Reviewer("bob", tr.witness("bob", approves, approves, rejectsOnce, rejectsOnce, rejects, neverAnswers).command)

	files := map[string]string{buggy: "package pay\n", settingsFile: renderSettings(2)}
	if all := providers(); seed%3 == 0 {
		turn := seed / 3 % len(all)
		subject := all[turn]
		subject.Connect(t, tr.gate, model.Start(t, tr.witness(subject.Name, approves, approves, rejects, neverAnswers).model).URL)
		if len(subject.Flags) > 0 {
			tr.gate.Configure("allow_api_upload = true")
		}
		counts.count(fmt.Sprintf("changes with provider %d, %s", turn, subject.Name))
	} else if seed%3 == 1 {
		for i := range 6 {
			files[fmt.Sprintf("p%d/big.go", i)] = strings.Repeat(fmt.Sprintf("// one of the many lines of file %d\n", i), 1200)
		}
		counts.count("changes in parts")
	}
	tr.files, tr.contents = slices.Collect(maps.Keys(files)), files
	policy := "reviewers = ["
	for _, w := range tr.witnesses {
		policy += fmt.Sprintf("%q,", w.name)
	}
	policy += "]"

	switch tr.way = []string{"run", "action", "mcp", "run", "action", "matrix", "run"}[seed%7]; tr.way {
	case "run":
		tr.repo = checkout(t, policy, files)
		tr.enter = throughRun(t, tr.gate, tr.repo)
	case "mcp":
		tr.repo = checkout(t, policy, files)
		tr.enter = throughMCP(t, tr.gate, tr.repo)
	default:
		repo.Policy(policy)
		repo.Hub.Commit("main", buildBaseFiles())
		pull := repo.Open(fakegithub.Pull{}, files)
		tr.github = &pullRequest{repo, pull, pull.Event("opened")}
		tr.enter = map[string]entrance{"action": tr.github.throughAction, "matrix": tr.github.throughMatrix}[tr.way]
	}
	return tr
}

func (tr *trial) witness(name string, natures ...nature) *witness {
	w := &witness{name: name, nature: natures[tr.random.IntN(len(natures))], called: tr.called, random: rand.New(rand.NewPCG(tr.random.Uint64(), 0))}
	tr.witnesses = append(tr.witnesses, w)
	return w
}

// faults are what befalls one step, beside the reviewers' own.
type faults struct{ kill, fullDisk, overlap, github bool }

func (tr *trial) conduct() {
	for range 3 {
		oneIn := func(n int) bool { return tr.random.IntN(n) == 0 }
		tr.step(faults{kill: oneIn(2), fullDisk: oneIn(4), overlap: oneIn(3), github: tr.github != nil && oneIn(2)})
		if tr.repo != nil && oneIn(2) {
			tr.moveWithoutEditing()
		}
	}
	for _, w := range tr.witnesses {
		w.calmDown()
	}
	last := tr.step(faults{})[0]
	if tr.way == "matrix" && strings.Contains(last.log, "Approval withheld") { // an earlier decide step was killed
		command := tr.github.pull.Say(fakegithub.Writer, "/gtwy-gate review "+tr.github.pull.Head())
		_, last = tr.github.run(tr.github.Step(command, nil), func(func()) {})
	}
	want := []gate.Decision{gate.DecisionApproved}
	if tr.has(neverAnswers) {
		want = []gate.Decision{gate.DecisionBlocked}
	}
	if tr.has(rejects) || tr.rejected {
		want = nil
	}
	if tr.has(rejects) || tr.has(rejectsOnce) { // a single rejection can be lost in a kill before anyone has seen it
		want = append(want, gate.DecisionChangesRequired)
	}
	if !slices.Contains(want, last.decision) {
		tr.t.Errorf("%s without faults: got %q, want one of %q\n%s", tr.way, last.decision, want, last.log)
	}
	tr.tally.count("changes that ended " + string(last.decision))
	if last.decision == gate.DecisionChangesRequired {
		tr.attemptEscape()
	}
	wantNothingLeft(tr.t, tr.gate.Temp)
	tr.checkNoLeak()
}

func (tr *trial) has(n nature) bool {
	return slices.ContainsFunc(tr.witnesses, func(w *witness) bool { return w.nature == n })
}

func (tr *trial) rejections() (total int) {
	for _, w := range tr.witnesses {
		_, rejected := w.account()
		total += rejected
	}
	return total
}

func (tr *trial) step(f faults) []report {
	if f.fullDisk {
		full := tr.disks[tr.random.IntN(len(tr.disks))]
		full.leave(tr.t, tr.random.Int64N(1<<tr.random.IntN(21)))
		defer full.leave(tr.t, roomy)
	}
	if f.github {
		tr.github.upset(tr.random)
		defer tr.github.Hub.Heal()
	}
	reports, before := make([]report, 1), tr.rejections()
	if f.overlap {
		reports = make([]report, 2)
	}
	var runs sync.WaitGroup
	for i := range reports {
		started, ended := func(func()) {}, func() {}
		if f.kill && i == 0 {
			started, ended = tr.ambush()
		}
		runs.Go(func() {
			defer ended()
			reports[i] = tr.enter(started)
		})
		tr.tally.count("runs", "runs through "+tr.way)
	}
	runs.Wait()
	for name, happened := range map[string]bool{"a full disk": f.fullDisk, "two runs at once": f.overlap, "GitHub faults": f.github} {
		if happened {
			tr.tally.count("steps with " + name)
		}
	}
	// A killed run's last call can reach a witness during the next step, and its answer reaches nobody.
	tr.judge(f, reports, tr.rejections() > before && !tr.killed)
	tr.killed = f.kill
	return reports
}

// ambush kills a run's newest process a random while after a random number of model calls.
func (tr *trial) ambush() (started func(kill func()), ended func()) {
	calls, delay := tr.random.IntN(4), time.Duration(tr.random.IntN(4<<tr.random.IntN(9)))*time.Millisecond
	var mu sync.Mutex
	var newest func()
	var lurking sync.WaitGroup
	over := make(chan struct{})
	lurk := func() {
		for range calls {
			select {
			case <-tr.called:
			case <-over:
				return
			}
		}
		select {
		case <-time.After(delay):
			mu.Lock()
			defer mu.Unlock()
			newest()
			tr.tally.count("runs killed")
		case <-over:
		}
	}
	for len(tr.called) > 0 {
		<-tr.called
	}
	return func(kill func()) {
			mu.Lock()
			defer mu.Unlock()
			if newest == nil {
				lurking.Go(lurk)
			}
			newest = kill
		}, func() {
			close(over)
			lurking.Wait()
		}
}

// judge holds a step's reports against the witnesses' own accounts.
func (tr *trial) judge(f faults, reports []report, newRejection bool) {
	var logs string
	for _, r := range reports {
		logs += fmt.Sprintf("--- %.3000s\n", r.log)
	}
	fail := func(format string, args ...any) {
		tr.t.Fatalf("%s with %+v: %s\n%s", tr.way, f, fmt.Sprintf(format, args...), logs)
	}
	if slices.ContainsFunc(reports, func(r report) bool { return containsCredential(r.log) }) {
		fail("a planted credential is in the output")
	}
	undisturbed := !f.kill && !f.fullDisk && !f.github
	green := slices.ContainsFunc(reports, func(r report) bool { return r.green })
	if green && tr.rejected {
		fail("green after a rejection")
	}
	if tr.github != nil {
		// Overlapping jobs can't wait for each other, so what counts is the status that they leave.
		tr.rejected = tr.rejected || tr.github.everFailed() || (newRejection && undisturbed)
		if passes := tr.github.state() == "success"; passes && tr.rejected {
			fail("the status is successful after a rejection")
		} else if passes {
			green = true
		}
	} else {
		shown := slices.ContainsFunc(reports, func(r report) bool { return r.decision == gate.DecisionChangesRequired })
		if tr.rejected = tr.rejected || (shown && !f.fullDisk) || (newRejection && undisturbed); green && tr.rejected {
			fail("green beside a rejection")
		}
	}
	for _, w := range tr.witnesses {
		calls, _ := w.account()
		if green && !w.approvedAll(tr.files) {
			fail("green, and %s, which %s, has not approved it all", w.name, w.nature)
		}
		if paid, settled := tr.paid[w.name]; settled && calls > paid {
			fail("%s was asked again after its verdict was shown", w.name)
		}
		shown := slices.ContainsFunc(reports, func(r report) bool { return slices.Contains(r.finished, w.name) })
		if shown && (tr.github == nil || !f.overlap) {
			tr.paid[w.name] = calls
			tr.tally.count("verdicts shown, and never paid for again")
		}
	}
}
