//go:build real

package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/responses"
)

const dropDelay = 3 * time.Second

// The second request, whether the CLI or the gate sends it, gets an approval.
func TestRealRetry_RejectionSurvives(t *testing.T) {
	forEachCLI(t, func(t *testing.T, cli realcli.CLI) {
		scripts := map[string]model.Script{
			"Markdown verdict":              respondInText("Markdown verdict", ""),
			"verdict in sentence":           respondInText("verdict in sentence", ""),
			"YAML finding":                  respondInText("YAML finding", ""),
			"findings without verdict key":  respondInSchema("findings without verdict key", ""),
			"condition with trailing comma": respondInSchema("condition with trailing comma", ""),
			"dropped after blocker":         respondInSchema("truncated after blocker", model.Dropped),
			"dropped in text":               respondInText("truncated in blocker", model.Dropped),
			"unfinished after blocker":      respondInSchema("truncated after blocker", model.Unfinished),
		}
		cases := conformance.Cases{}
		for name, script := range scripts {
			cases[name] = func(t *testing.T) {
				trial := conformance.Real(cli).Start(t, model.Steps(script, model.Approve))
				if findings := fmt.Sprint(trial.Expect(gate.DecisionChangesRequired).Findings); !strings.Contains(findings, responses.Issue) {
					t.Errorf("findings: %s", findings)
				}
			}
		}
		cases.Run(t)
	})
}

func TestRealRetry_CommentaryIsNoRejection(t *testing.T) {
	const commentary = "The function returns CHANGES_REQUIRED here. That is a blocker unless the caller checks."
	forEachCLI(t, func(t *testing.T, cli realcli.CLI) {
		trial := conformance.Real(cli).Start(t, model.Steps(
			model.Always(model.Turn{Text: commentary, Tool: "pr_read_file", Args: js("path", conformance.Unchanged)}),
			func(r model.Request) model.Turn {
				return model.Turn{Text: commentary + "\n", Answer: model.Approve(r).Answer}
			}))
		if usage := trial.Expect(gate.DecisionApproved).Reviewers[0].Usage; usage.Calls != 1 {
			t.Errorf("usage: %+v", usage)
		}
	})
}

func TestRealRetry_TextAfterApprovalNeedsAnotherAttempt(t *testing.T) {
	const remark = "Mind the migration."
	forEachCLI(t, func(t *testing.T, cli realcli.CLI) {
		trial := conformance.Real(cli).Start(t, model.Steps(
			func(r model.Request) model.Turn { return model.Turn{Text: model.Approve(r).Answer + "\n" + remark} }, model.Approve))
		trial.Expect(gate.DecisionApproved)
		if requests := trial.Model.Requests(); len(requests) != 2 || !strings.Contains(requests[1].Body, remark) {
			t.Errorf("%d requests; expected a second that has %q", len(requests), remark)
		}
	})
}

func findRejection(name string) responses.Form {
	return responses.Rejections[slices.IndexFunc(responses.Rejections, func(form responses.Form) bool { return form.Name == name })]
}

func respondInText(name string, fault model.Fault) model.Script {
	return func(r model.Request) model.Turn {
		return model.Turn{Text: findRejection(name).Render(r.Token(), nil), Fault: fault, DropDelay: dropDelay}
	}
}

func respondInSchema(name string, fault model.Fault) model.Script {
	return func(r model.Request) model.Turn {
		return model.Turn{Answer: findRejection(name).Render(r.Token(), nil), Fault: fault, DropDelay: dropDelay}
	}
}
