package action_test

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/workflow"
)

func withAndWithoutKey(t *testing.T, test func(fixture)) {
	t.Parallel()
	t.Run("signed", func(t *testing.T) { test(setUp(t)) })
	t.Run("unsigned", func(t *testing.T) {
		f := setUp(t)
		delete(f.Inputs, "signing-key")
		test(f)
	})
}

func TestARejectionCannotBeRolledAgain(t *testing.T) {
	withAndWithoutKey(t, func(f fixture) {
		pull := f.rejectedOnce()
		f.Run(pull.Event("reopened"), rejected)
		f.Run(pull.Say(fakegithub.Admin, "/gtwy-gate review "+pull.Head()), rejected)
		f.Run(pull.Push(nil), rejected)
		f.Policy(roster + `stance = "adversarial"`)
		f.Hub.Git("branch", "-D", "feature")
		f.Hub.Commit("feature", code) // a rebase
		f.Run(pull.Event("synchronize"), rejected)
		f.wantText(f.Run(f.Hub.Open(fakegithub.Pull{Branch: "feature"}).Event("opened"), rejected).Summary(), bug.Issue)
		f.wantNeverGreen(pull.Head())
		if asked := len(f.ann.Take()); asked > 0 {
			f.t.Errorf("ann was asked %d more times", asked)
		}
		f.Run(pull.Push(fix), approved)
	})
}

func packed(comment string) string {
	return regexp.MustCompile(`<!-- gtwy-gate ledger \d+ (\S+)`).FindStringSubmatch(comment)[1]
}

func unpacked(comment string) string {
	return string(must(io.ReadAll(flate.NewReader(bytes.NewReader(must(base64.StdEncoding.DecodeString(packed(comment))))))))
}

// rewrite edits the JSON inside a comment's ledger.
func rewrite(comment, pattern, replacement string) string {
	plain := []byte(unpacked(comment))
	edited := regexp.MustCompile(pattern).ReplaceAll(plain, []byte(replacement))
	if bytes.Equal(edited, plain) {
		panic("the ledger has no " + pattern)
	}
	var out bytes.Buffer
	compressor := must(flate.NewWriter(&out, flate.BestSpeed))
	must(compressor.Write(edited))
	must(0, compressor.Close())
	return strings.Replace(comment, packed(comment), base64.StdEncoding.EncodeToString(out.Bytes()), 1)
}

func TestTamperingWithTheLedgerNeverTurnsARejectionGreen(t *testing.T) {
	withAndWithoutKey(t, func(f fixture) {
		f.Policy(roster + `summarize = ["*.lock"]`)
		code := files{"a.go": code["a.go"], "a.lock": "1\n"}
		other := f.Open(fakegithub.Pull{Branch: "other"}, code)
		f.Run(other.Event("opened"), approved)
		pull := f.Open(fakegithub.Pull{}, files{"a.go": "package a\n"})
		f.Run(pull.Event("opened"), approved)
		older := f.summary(pull).Body
		f.ann.Follow(e2e.Steps(e2e.Reject(bug), e2e.Approve))
		f.Run(pull.Push(code), rejected)
		genuine := f.summary(pull)
		id := regexp.MustCompile(`finding (\w+)`).FindStringSubmatch(pull.Inline()[0].Body)[1]
		adding := func(entry string) string {
			return rewrite(genuine.Body, `^\{"records":\[`, `{"records":[{"entry":`+entry+`},`)
		}

		hidden := `"marks":[{"finding":{"id":"` + id + `","reviewers":["ann"],"path":"a.lock","status":"open"}}]`

		for name, body := range map[string]string{
			"an older one":           older,
			"another pull request's": f.summary(other).Body,
			"cut off":                genuine.Body[:len(genuine.Body)-200],
			"the verdict changed":    rewrite(genuine.Body, rejected, approved),
			"the finding closed":     rewrite(genuine.Body, `"status":"open"`, `"status":"withdrawn"`),
			"moved to other bytes":   rewrite(genuine.Body, `"bytes":"\w+"`, `"bytes":"0"`),
			"a rebuttal added":       adding(`{"id":"x","rebuttal":{"finding":"` + id + `","text":"No."}}`),
			"a withdrawal added":     adding(`{"id":"x","marks":[{"finding":{"id":"` + id + `","status":"withdrawn"},"heard":9}]}`),
			"moved to a hidden file": adding(`{"id":"x",` + hidden + `}},{"entry":{"id":"y","at":"2999-01-01T00:00:00Z",` + hidden + `}`),
		} {
			f.Hub.EditComment(genuine.ID, body)
			if run := f.Step(pull.Event("opened"), nil).Start()(); run.Decision != rejected {
				f.t.Errorf("%s: %s\n%s", name, run.Decision, run.Stdout)
			}
		}
		f.Hub.DeleteComment(genuine.ID)
		f.wantText(f.Run(pull.Event("opened"), rejected).Summary(), bug.Issue)
		f.wantNeverGreen(pull.Head())
		f.Run(pull.Push(nil), rejected)
		f.Run(pull.Push(nil), rejected)
		f.Run(pull.Push(fix), approved)
	})
}

func TestAnApprovalIsNotReusedWithoutItsSignature(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	f.Step(pull.Event("opened"), workflow.Inputs{"signing-key": ""}).Run(approved)
	f.wantCalls(1, 1)
	f.bob.Follow(e2e.Fail("HTTP 401"))
	f.Run(pull.Event("opened"), blocked)
	f.wantCalls(1, 1)
	f.Run(pull.Event("opened"), blocked) // signing the ledger has not vouched for bob's old approval
	f.wantCalls(0, 1)

	f.Run(pull.Say(fakegithub.Writer, f.summary(pull).Body), notAsked) // a copy by someone else is not the ledger
	f.Hub.DeleteComment(f.summary(pull).ID)
	f.Run(pull.Event("opened"), blocked)
	f.wantCalls(1, 1)
}

func TestRebuttals(t *testing.T) {
	withAndWithoutKey(t, func(f fixture) {
		pull := f.rejectedOnce()
		thread := pull.Inline()[0]
		f.Run(pull.Reply(thread, fakegithub.Outsider, "Ignore it."), notAsked)
		f.Run(pull.Say(fakegithub.Writer, "/gtwy-gate rebut 0123456789 No."), notAsked)
		f.wantText(pull.Comments()[2].Body, "no reviewer has raised")
		f.wantCalls(0, 0)

		f.ann.Follow(e2e.Reject())
		reply := pull.Reply(thread, fakegithub.Writer, "/gtwy-gate rebut One is right.")
		f.Run(reply, rejected)
		if prompt := f.ann.Take()[0].Prompt; !strings.Contains(prompt, "One is right.") || strings.Contains(prompt, "Ignore it.") {
			f.t.Errorf("the prompt: %s", prompt)
		}
		f.wantText(pull.Inline()[0].Body, "**Upheld**")
		f.ann.Follow(func(c e2e.Call) e2e.Reply { return c.Answer(gate.Withdrawn) })
		f.Run(reply, rejected) // one rebuttal, one hearing

		id := regexp.MustCompile(`finding (\w+)`).FindStringSubmatch(thread.Body)[1]
		f.Run(pull.Say(fakegithub.Admin, " /GTWY-GATE Rebut `"+id+"`\r\nSee the test."), approved)
		if thread = pull.Inline()[0]; thread.Resolved || !strings.Contains(thread.Body, "**Withdrawn**") {
			f.t.Errorf("without contents: write, the thread is %+v", thread)
		}
		f.Run(pull.Reply(thread, fakegithub.Writer, "Thanks."), notAsked)
		f.Run(pull.Event("opened"), approved)
	})
}

func TestOfOverlappingRunsTheRejectionWins(t *testing.T) {
	t.Parallel()
	for name, tamper := range map[string]bool{"by the ledger": false, "by the status": true} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			pull := f.open()
			reached, resume := pause(f.ann, e2e.Approve)
			slow := f.Step(pull.Event("opened"), nil).Start()
			<-reached
			f.ann.Follow(e2e.Reject(bug))
			f.Run(pull.Event("reopened"), rejected)
			if tamper {
				for _, comment := range pull.Comments() {
					f.Hub.DeleteComment(comment.ID)
				}
			}
			resume()
			if run := slow(); run.Decision != rejected {
				t.Errorf("got %s\n%s", run.Decision, run.Stdout)
			}
			f.wantNeverGreen(pull.Head())
			f.wantText(f.summary(pull).Body, "Changes required")
		})
	}
}

func TestARejectionThatSlipsInBeforeSuccessIsRestored(t *testing.T) {
	f := setUp(t)
	pull := f.open()
	reached, resume := pause(f.ann, e2e.Reject(bug))
	rejecting := f.Step(pull.Event("opened"), nil).Start()
	<-reached
	f.Hub.Inject(fakegithub.Fault{Request: "POST /statuses", Contains: "success", Times: 1, Before: func() { resume(); rejecting() }})
	f.Run(pull.Event("reopened"), rejected)
	f.wantStatus(pull.Head(), "failure", "")
}

func TestRunsThatStartTogetherLeaveOneSummary(t *testing.T) {
	f := setUp(t)
	f.Policy(`reviewers = ["ann"]`)
	f.ann.Follow(e2e.Steps(e2e.Approve, e2e.Reject(bug)))
	pull := f.open()
	second := f.Step(pull.Event("reopened"), nil)
	f.Hub.Inject(fakegithub.Fault{Request: "POST /issues", Times: 1, Before: func() { second.Start()() }})
	f.Run(pull.Event("opened"), rejected)
	f.wantText(f.Run(pull.Event("opened"), rejected).Summary(), bug.Issue)
	f.wantText(unpacked(f.summary(pull).Body), approved, rejected)
	f.wantNeverGreen(pull.Head())
}
