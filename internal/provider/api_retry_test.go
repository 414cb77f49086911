package provider_test

import (
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
)

func TestAPIThinkBlock_IsNotPartOfTheResponse(t *testing.T) {
	const thought = "A draft:\n" + `{"verdict": "CHANGES_REQUIRED", "findings": [{"issue": "A suspicion."}]}` + "\nNo, it is fine."
	forEachAPI(t, func(t *testing.T, vendor model.Vendor) {
		for prefix, decision := range map[string]gate.Decision{
			"\n<think>" + thought + "</think>\n":     gate.DecisionApproved,
			"<think>" + thought + "\n":               gate.DecisionChangesRequired,
			"Done. <think>" + thought + "</think>\n": gate.DecisionChangesRequired,
			"<think></think>" + thought + "</think>": gate.DecisionChangesRequired,
		} {
			trial := conformance.API(vendor).Start(t, func(r model.Request) model.Turn { return model.Turn{Text: prefix + model.Approve(r).Answer} })
			if usage := trial.Expect(decision).Reviewers[0].Usage; decision == gate.DecisionApproved && usage.Calls != 1 {
				t.Errorf("usage: %+v", usage)
			}
		}
	})
}

func TestAPIRetry_ReceivesTheTruncatedRejection(t *testing.T) {
	const issue = "The divisor can be zero"
	forEachAPI(t, func(t *testing.T, vendor model.Vendor) {
		for _, callsTool := range []bool{false, true} {
			truncated := model.Turn{Text: `{"findings": [{"severity": "blocker", "issue": "` + issue, Fault: model.Unfinished}
			script := model.Steps(model.Always(truncated), model.Approve)
			if callsTool {
				script = conformance.ReadThen(script)
			}
			trial := conformance.API(vendor).Start(t, script)
			if findings := trial.Expect(gate.DecisionChangesRequired).Findings; len(findings) != 1 || findings[0].Issue != issue {
				t.Errorf("findings: %+v", findings)
			}
			if requests := trial.Model.Requests(); !strings.Contains(requests[len(requests)-1].Body, issue) {
				t.Errorf("callsTool %v: the last of %d requests lacks the truncated response", callsTool, len(requests))
			}
		}
	})
}
