package action_test

import (
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakegithub"
)

func TestFindings_SimilarBlockersStaySeparate(t *testing.T) {
	f := setUp(t)
	first, second := e2e.Finding("a.go", 3, "The user id is not validated before the query."), e2e.Finding("a.go", 4, "The order id is not validated before the query.")
	first.Severity, second.Severity = gate.Blocker, gate.Blocker
	f.ann.Follow(e2e.Steps(e2e.Reject(first), e2e.Reject()))
	f.bob.Follow(e2e.Steps(e2e.Reject(second), e2e.Approve))
	pull := f.open()
	findings := f.Run(pull.Event("opened"), rejected).Receipt().Findings
	f.wantCalls(1, 1)

	const count = "2 open findings: 2 blockers"
	f.wantStatus(pull.Head(), "failure", count)
	summary := f.summary(pull).Body
	f.wantText(summary, count, "\n\n"+first.Issue, "\n\n"+second.Issue)
	inline := pull.Inline()
	if len(findings) != 2 || len(inline) != 2 || strings.Count(summary, "**Blocker**") != 2 {
		t.Fatalf("expected 2 findings in the receipt, inline and in the summary, got %d, %d and:\n%s", len(findings), len(inline), summary)
	}
	f.wantText(inline[0].Body, first.Issue)
	f.wantText(inline[1].Body, second.Issue)

	f.Run(pull.Say(fakegithub.Writer, "/gtwy-gate rebut "+findings[0].ID+" The router validates the user id."), rejected)
	f.wantCalls(1, 0)
}
