package review_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

// pad adds files of about 1 KB each under m/.
func (f *fixture) pad(files int) {
	for i := range files {
		f.repo.Write(fmt.Sprintf("m/p%03d/f%04d.go", i/10, i), strings.Repeat(fmt.Sprintf("// line of file %04d, which is here to take up room\n", i), 20))
	}
}

func isWholePass(c e2e.Call) bool { return strings.Contains(c.Prompt, "\n=== Changed files") }

func promptBytes(calls []e2e.Call) (total int) {
	for _, c := range calls {
		total += len(c.Prompt)
	}
	return total
}

// The reviewer remembers nothing. In a part it only notes what is defined and
// used there; in the last pass it compares its notes and confirms with the view.
func TestABugBetweenPartsIsFoundInTheWholeChangePass(t *testing.T) {
	f := newFixture(t)
	f.pad(400)
	f.repo.Write("a/timer.go", "func Wait(milliseconds int) {}\n")
	f.repo.Write("z/main.go", "func main() { Wait(seconds) }\n")
	defines, uses := regexp.MustCompile(`func Wait\((\w+)`), regexp.MustCompile(`\{ Wait\((\w+)`)
	f.a.Follow(func(c e2e.Call) e2e.Reply {
		defined, used := defines.FindStringSubmatch(c.Prompt), uses.FindStringSubmatch(c.Prompt)
		if !isWholePass(c) {
			if defined != nil && used != nil {
				t.Error("both sides of the bug are in one part")
			}
			notes := fmt.Sprint("Seen:", defined, used)
			return e2e.Reply{Stdout: strings.Replace(e2e.Approve(c).Stdout, "A scripted summary.", notes, 1)}
		}
		if defined == nil || used == nil || defined[1] == used[1] {
			return e2e.Approve(c)
		}
		matches, err := c.View("pr_search", fmt.Sprintf(`{"pattern": "Wait(%s"}`, used[1]))
		if err != nil {
			t.Error(err)
		}
		return c.Answer(gate.Open, e2e.Finding(regexp.MustCompile(`\w+/\w+\.go`).FindString(matches), 1, "Wait takes "+defined[1]))
	})
	result := f.review(rejected)
	if found := result.Findings; len(found) != 1 || found[0].Path != "z/main.go" || result.Evidence.Parts < 3 {
		t.Errorf("%d parts, findings %+v", result.Evidence.Parts, found)
	}
	f.wantCalls(result.Evidence.Parts+1, result.Evidence.Parts+1)
}

func TestOnePartCanRejectOrBlockTheWhole(t *testing.T) {
	for want, script := range map[gate.Decision]e2e.Script{rejected: e2e.Reject(divisionByZero), blocked: e2e.Fail("quota")} {
		t.Run(string(want), func(t *testing.T) {
			f := newFixture(t)
			f.pad(300)
			f.a.Follow(onTheBug(script))
			f.review(want)
		})
	}
}

// onTheBug follows script in the prompt that shows the division by zero, and approves all others.
func onTheBug(script e2e.Script) e2e.Script {
	return func(c e2e.Call) e2e.Reply {
		if !isWholePass(c) && strings.Contains(c.Prompt, "+func Fee(cents int) int { return cents / 0 }") {
			return script(c)
		}
		return e2e.Approve(c)
	}
}

func TestASmallFixCostsAFractionOfTheFirstRound(t *testing.T) {
	f := newFixture(t)
	f.pad(2000)
	f.repo.Commit("many files")
	f.a.Follow(onTheBug(e2e.Reject(divisionByZero)))
	f.review(rejected)
	first := promptBytes(f.a.Take())

	for _, fix := range []func(){
		func() { f.repo.Write("pay.go", "package pay\n\nfunc Fee(cents int) int { return cents / 10 }\n") },
		func() { f.repo.Write("m/p070/new.go", strings.Repeat("// a new line\n", 100)) },
		func() { f.repo.Remove("m/p140/f1400.go") },
	} {
		fix()
		f.repo.Commit("fix")
		f.review(approved)
		again := promptBytes(f.a.Take())
		if t.Logf("%d of %d bytes", again, first); again == 0 || again > first/5 {
			t.Errorf("the next round sent %d bytes, the first %d", again, first)
		}
	}
}

func TestAFindingInAReusedPartStaysOpen(t *testing.T) {
	f := newFixture(t)
	f.pad(400)
	f.repo.Commit("many files")
	f.a.Follow(onTheBug(e2e.Reject(divisionByZero)))
	id := f.review(rejected).Findings[0].ID

	f.repo.Write("a.go", "package pay\n")
	f.a.Follow(e2e.Reject())
	if found := f.review(rejected).Findings; len(found) != 1 || found[0].ID != id {
		t.Errorf("findings: %+v", found)
	}
}

func TestAKilledReviewResumesWithoutPayingAgain(t *testing.T) {
	f := newFixture(t)
	f.pad(400)
	f.interrupt(os.Kill, onTheBug(e2e.Reject(divisionByZero)), isWholePass)
	f.a.Take()
	f.a.Follow(e2e.Approve)
	f.review(rejected)
	if calls := f.a.Take(); len(calls) != 1 || !isWholePass(calls[0]) {
		t.Errorf("%d prompts were sent, want the whole-change pass alone", len(calls))
	}
}
