package review_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/responses"
)

var modelSeedCount = flag.Int("model-seeds", 6, "how many random sequences TestRounds_MatchModel runs")

// TestRounds_MatchModel applies random git operations, and checks each review against a model that knows nothing of
// branches or commits. A defect is a line of the working tree. The reviewer reports each one once and never again,
// so a defect stays open only if the gate keeps bringing its finding back.
func TestRounds_MatchModel(t *testing.T) {
	const stepCount = 30
	for seed := range *modelSeedCount {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			m := newRoundsModel(t, uint64(seed))
			for range stepCount {
				m.applyMove()
				if m.random.IntN(3) > 0 {
					m.checkReview()
				}
			}
			if m.reviewCount == 0 {
				t.Error("expected the sequence to hold a review")
			}
		})
	}
}

const (
	dependencyFile = "dependency.md" // the reviewer always opens it, and only main edits it
	slotCount      = 4               // editable lines in each source file, ten lines apart
)

type roundsModel struct {
	t        *testing.T
	random   *rand.Rand
	gate     *e2e.Gate
	reviewer *e2e.Reviewer
	main     *gitrepo.Repo   // has main checked out
	trees    []*gitrepo.Repo // the first is the current one
	log      []string
	serial   int

	reviewCount int
	findingIDs  map[string]string          // by defect
	reported    map[string]bool            // defects
	disproved   map[string]bool            // defects with a rebuttal that the reviewer accepts
	seenIn      map[string]map[string]bool // by work tree, the defects that were in one of its reviews
	verdicts    map[string]bool            // by content and dependency; emptied by a rebuttal
	approvedAt  map[string][]string        // by content, the versions of the dependency with which it was approved
	vetoed      map[string]bool            // contents with a malformed rejection that the reviewer then took back
}

func newRoundsModel(t *testing.T, seed uint64) *roundsModel {
	m := &roundsModel{
		t: t, random: rand.New(rand.NewPCG(seed, 13)), gate: e2e.New(t), main: gitrepo.New(t),
		findingIDs: map[string]string{}, reported: map[string]bool{}, disproved: map[string]bool{}, seenIn: map[string]map[string]bool{},
		verdicts: map[string]bool{}, approvedAt: map[string][]string{}, vetoed: map[string]bool{},
	}
	m.reviewer = m.gate.Reviewer("a", e2e.Approve)
	m.main.Write(gate.PolicyFile, `reviewers = ["a"]`)
	m.main.Write(dependencyFile, "version 0\n")
	for _, name := range []string{"x", "y"} {
		m.main.Write(name+".txt", strings.ReplaceAll(numberLines(10*slotCount), "line", name))
	}
	m.main.Commit("start")
	for _, branch := range []string{"first", "second"} {
		dir := filepath.Join(t.TempDir(), branch)
		m.main.Git("worktree", "add", "-b", branch, dir)
		m.trees, m.seenIn[dir] = append(m.trees, m.main.At(dir)), map[string]bool{}
	}
	return m
}

func (m *roundsModel) newName(prefix string) string {
	m.serial++
	return fmt.Sprint(prefix, m.serial)
}

// tryGit undoes a command that stops at a conflict.
func (m *roundsModel) tryGit(args ...string) {
	tree := m.trees[0]
	err := tree.Command(args...).Run()
	if m.log = append(m.log, fmt.Sprint("git ", args, " ", err)); tree.Git("ls-files", "--unmerged") != "" {
		_ = tree.Command("rebase", "--abort").Run() // fails if no rebase is in progress
		tree.Git("reset", "--hard")
	}
	tree.Git("revert", "--quit")
}

// readSources returns the lines of the current work tree's source files, by path.
func (m *roundsModel) readSources() map[string][]string {
	paths, _ := filepath.Glob(m.trees[0].Path("*.txt")) // the pattern is valid
	sources := map[string][]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			m.t.Fatal(err)
		}
		sources[filepath.Base(path)] = strings.Split(string(content), "\n")
	}
	return sources
}

func (m *roundsModel) readDependency() string { return m.trees[0].Git("show", "HEAD:"+dependencyFile) }

func (m *roundsModel) pickSource() (path string, lines []string) {
	sources := m.readSources()
	path = slices.Sorted(maps.Keys(sources))[m.random.IntN(len(sources))]
	return path, sources[path]
}

func (m *roundsModel) editSlot(prefix string) {
	path, lines := m.pickSource()
	index := 10*m.random.IntN(slotCount) + 4
	lines[index] = m.newName(prefix) + "()"
	m.trees[0].Write(path, strings.Join(lines, "\n"))
	m.log = append(m.log, fmt.Sprintf("%s:%d = %s", path, index+1, lines[index]))
}

// findDefects returns a finding for each defect in the current work tree.
func (m *roundsModel) findDefects() map[string]gate.Finding {
	defects := map[string]gate.Finding{}
	for path, lines := range m.readSources() {
		for i, line := range lines {
			if strings.HasPrefix(line, "defect") {
				defects[line] = e2e.Finding(path, i+1, line)
			}
		}
	}
	return defects
}

func (m *roundsModel) applyMove() {
	fixDefects := func() {
		for _, defect := range slices.Sorted(maps.Keys(m.findDefects())) {
			path := m.findDefects()[defect].Path
			m.trees[0].Write(path, strings.Replace(strings.Join(m.readSources()[path], "\n"), defect, m.newName("fixed")+"()", 1))
			m.log = append(m.log, "fix "+defect)
		}
	}
	rebaseOver := func(path string) {
		m.main.Write(path, m.newName("version ")+"\n")
		m.main.Commit("meanwhile")
		m.log = append(m.log, "main edits "+path)
		m.tryGit("rebase", "--autostash", "main")
	}
	commit := func() { m.tryGit("commit", "--all", "--message", m.newName("commit")) }
	moves := []func(){
		func() { m.editSlot("defect") }, func() { m.editSlot("defect") }, func() { m.editSlot("harmless") }, func() { m.editSlot("harmless") },
		fixDefects, fixDefects, commit, commit, m.rebut,
		func() { fixDefects(); commit() },
		func() { m.tryGit("add", "--all") },
		func() {
			if m.trees[0].Git("rev-list", "main..HEAD") != "" {
				m.tryGit("commit", "--all", "--amend", "--no-edit")
			}
		},
		func() {
			if m.trees[0].Git("rev-list", "main..HEAD") != "" {
				m.tryGit("revert", "--no-commit", "HEAD")
			}
		},
		func() { m.tryGit("stash") }, func() { m.tryGit("stash", "pop") },
		func() { rebaseOver(dependencyFile) }, func() { rebaseOver("notes.md") },
		func() { m.tryGit("branch", "--move", m.newName("renamed")) },
		func() { m.tryGit("switch", "--create", m.newName("branch")) },
		func() { m.tryGit("switch", "--detach") },
		func() { path, _ := m.pickSource(); m.tryGit("mv", path, m.newName("moved")+".txt") },
		func() { slices.Reverse(m.trees); m.log = append(m.log, "use the other work tree") },
	}
	moves[m.random.IntN(len(moves))]()
}

const validRebuttal = "It is unreachable."

func (m *roundsModel) rebut() {
	for _, defect := range slices.Sorted(maps.Keys(m.findDefects())) {
		if id := m.findingIDs[defect]; id != "" && !m.disproved[defect] {
			m.disproved[defect] = m.random.IntN(2) == 0
			text := m.newName("Please, for time ")
			if m.disproved[defect] {
				text = validRebuttal
			}
			if outcome := m.gate.Run(m.trees[0].Dir, "rebut", id, text); outcome.Exit != 0 {
				m.failf("expected the rebuttal of %s to be saved, got %+v", defect, outcome)
			}
			m.log = append(m.log, "rebut "+defect+": "+text)
			clear(m.verdicts)
			return
		}
	}
}

var earlierFindingSection = regexp.MustCompile(`(?m)^=== Earlier finding, id (\w+).*\n.*\n  Issue: (.*)\n((?:  .*\n)*)`)

// buildScript returns a reviewer that reports each new defect, and rules on earlier findings by the working tree and their rebuttals.
func (m *roundsModel) buildScript(defects map[string]gate.Finding) e2e.Script {
	var fresh []gate.Finding
	for _, defect := range slices.Sorted(maps.Keys(defects)) {
		if !m.reported[defect] {
			fresh = append(fresh, defects[defect])
		}
	}
	return func(c e2e.Call) e2e.Reply {
		if _, err := c.View("pr_read_file", fmt.Sprintf(`{"path": %q}`, dependencyFile)); err != nil {
			m.t.Error(err)
		}
		reply := c.Answer(gate.Fixed, fresh...).Stdout
		for _, section := range earlierFindingSection.FindAllStringSubmatch(c.Prompt, -1) {
			if _, present := defects[section[2]]; present {
				status := gate.Open
				if strings.Contains(section[3], validRebuttal) {
					status = gate.Withdrawn
				}
				reply = strings.Replace(reply, section[1]+`","status":"fixed`, section[1]+`","status":"`+string(status), 1)
			}
		}
		return e2e.Reply{Stdout: reply}
	}
}

func pickForm(random *rand.Rand, forms []responses.Form) (string, e2e.Script) {
	form := forms[random.IntN(len(forms))]
	return form.Name, func(c e2e.Call) e2e.Reply { return e2e.Reply{Stdout: form.Render(c.Token(), c.Open())} }
}

func (m *roundsModel) checkReview() {
	tree, defects := m.trees[0], m.findDefects()
	if tree.Git("diff", "--name-only", "--merge-base", "main") == "" {
		return
	}
	script, maxCallCount, veto, formName := m.buildScript(defects), 1, false, "valid"
	switch draw := m.random.IntN(6); {
	case draw == 0:
		var first e2e.Script
		formName, first = pickForm(m.random, responses.NonVerdicts)
		script, maxCallCount = e2e.Steps(first, script), 2
	case draw == 1 && len(defects) == 0:
		var first e2e.Script
		formName, first = pickForm(m.random, responses.Rejections)
		script, maxCallCount, veto = e2e.Steps(first, script), 3, true
	}
	m.reviewer.Follow(script)
	outcome := m.gate.Run(tree.Dir, "run", "--scope", "branch", "--format", "json")
	var result gate.Result
	if err := json.Unmarshal([]byte(outcome.Stdout), &result); err != nil {
		m.failf("expected a result, got %+v", outcome)
	}
	calls := m.reviewer.Take()
	m.reviewCount++
	m.log = append(m.log, fmt.Sprintf("review %.8s, first response %q: %s after %d calls", result.Identity, formName, result.Decision, len(calls)))

	content := fmt.Sprint(m.readSources())
	superseded := slices.ContainsFunc(result.Evidence.Files, func(f gate.File) bool { return f.Superseded != "" })
	vetoedNow := veto && len(calls) > 0
	m.vetoed[content] = m.vetoed[content] || (vetoedNow && !superseded)
	if vetoedNow {
		// Responses that contradict each other close nothing, so the next review may still have findings to rule on.
		if delete(m.verdicts, content+m.readDependency()); result.Decision != rejected {
			m.failf("expected the malformed rejection to stand, got %s", result.Decision)
		}
		return
	}
	m.checkFindings(result, defects, m.vetoed[content])
	m.checkInheritance(calls, defects)
	m.checkReuse(result, content, superseded, len(calls), maxCallCount)
}

// checkFindings expects exactly the defects of the working tree that were not disproved to be open, each on its line.
func (m *roundsModel) checkFindings(result gate.Result, defects map[string]gate.Finding, vetoed bool) {
	var expected, actual []string
	for defect, f := range defects {
		if m.reported[defect] = true; !m.disproved[defect] {
			expected = append(expected, fmt.Sprintf("%s at %s:%d", defect, f.Path, f.Line))
		}
	}
	for _, f := range result.Findings {
		if strings.HasPrefix(f.Issue, "defect") {
			m.findingIDs[f.Issue], actual = f.ID, append(actual, fmt.Sprintf("%s at %s:%d", f.Issue, f.Path, f.Line))
		}
	}
	if slices.Sort(expected); !slices.Equal(slices.Sorted(slices.Values(actual)), expected) {
		m.failf("expected the open findings %q, got %q", expected, actual)
	}
	if (len(expected) > 0 || vetoed) && result.Decision != rejected {
		m.failf("expected %s, got %s", rejected, result.Decision)
	}
	if len(result.Findings) == 0 && result.Decision != approved {
		m.failf("expected %s, got %s: %+v", approved, result.Decision, result.Reviewers)
	}
}

// checkInheritance expects no finding to reach a work tree that has never had its defect.
func (m *roundsModel) checkInheritance(calls []e2e.Call, defects map[string]gate.Finding) {
	seen := m.seenIn[m.trees[0].Dir]
	for defect := range defects {
		seen[defect] = true
	}
	for _, call := range calls {
		for _, section := range earlierFindingSection.FindAllStringSubmatch(call.Prompt, -1) {
			if defect := section[2]; strings.HasPrefix(defect, "defect") && !seen[defect] {
				m.failf("expected the other work tree's %s not to be inherited", defect)
			}
		}
	}
}

// checkReuse expects no call for a content and dependency that have a verdict, and no approval to outlast the dependency.
func (m *roundsModel) checkReuse(result gate.Result, content string, superseded bool, callCount, maxCallCount int) {
	dependency := m.readDependency()
	if m.verdicts[content+dependency] && !superseded {
		maxCallCount = 0
	}
	if callCount > maxCallCount {
		m.failf("expected at most %d calls, got %d", maxCallCount, callCount)
	}
	if result.Decision == approved && callCount == 0 && !slices.Contains(m.approvedAt[content], dependency) {
		m.failf("expected a call, since this content was never approved with %q", dependency)
	}
	if result.Decision == approved {
		m.approvedAt[content] = append(m.approvedAt[content], dependency)
	}
	// A rejection beside superseded lines may concern them, and is then decided again.
	m.verdicts[content+dependency] = result.Decision == approved || !superseded
}

func (m *roundsModel) failf(format string, args ...any) {
	m.t.Helper()
	m.t.Fatalf("%s, after:\n%s", fmt.Sprintf(format, args...), strings.Join(m.log, "\n"))
}
