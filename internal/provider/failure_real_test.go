//go:build real

package provider_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

// halfThen sends the start of an approval, after which the fault strikes.
func halfThen(fault model.Fault) model.Script {
	return model.Always(model.Turn{Text: `{"verdict":"APPROVED_UNCO`, Fault: fault})
}

// TestRealFailures has the failures that the conformance suite leaves out.
func TestRealFailures(t *testing.T) {
	forEachCLI(t, func(t *testing.T, cli realcli.CLI) {
		s, cases := conformance.Real(cli), conformance.Cases{}
		blocks := func(name string, script model.Script, cause string) {
			cases[name] = func(t *testing.T) { s.Start(t, script).ExpectBlocked(cause) }
		}
		ends := func(name string, want gate.Decision, scripts ...model.Script) {
			cases[name] = func(t *testing.T) { s.Start(t, model.Steps(scripts...)).Expect(want) }
		}
		blocks("unknown model", model.Fail(model.UnknownModel), `not found|not exist`)
		blocks("stream without a finish", conformance.ApproveThen(model.Unfinished), `stream|connection|incomplete`)
		blocks("max tokens", conformance.ApproveThen(model.MaxTokens), `max_(output_)?tokens|token maximum|length`)
		blocks("safety stop", conformance.ApproveThen(model.SafetyStop), `safeguards|content_filter|refusal`)
		blocks("prose", model.Always(model.Turn{Text: "Looks good."}), `no verdict object`)
		blocks("schema violation", model.Always(model.Turn{Answer: `{"verdict":"fine"}`}), `schema|no verdict`)
		ends("server error, then fine", gate.DecisionApproved, model.Fail(model.ServerError), model.Approve)
		ends("cut, then fine", gate.DecisionApproved, halfThen(model.Dropped), model.Approve)
		ends("cut rejection, then approval", gate.DecisionChangesRequired, func(r model.Request) model.Turn {
			turn := model.Reject(conformance.Changed, "It is wrong.")(r)
			turn.Fault = model.Unfinished
			return turn
		}, model.Approve)
		switch cli {
		case realcli.Claude:
			blocks("server error", model.Fail(model.ServerError), `500`)
			ends("max tokens, then the rest", gate.DecisionApproved, halfThen(model.MaxTokens), model.Approve)
		case realcli.Codex:
			ends("rate limit in the stream, then fine", gate.DecisionApproved, model.Fail(model.RateLimitedInStream), model.Approve)
			blocks("context overflow in the stream", model.Fail(model.ContextLengthInStream), `context window`)
		default:
			blocks("server error", model.Fail(model.ServerError), `internal|server`)
		}
		cases["nearly full context"] = func(t *testing.T) { nearlyFullContext(t, cli) }
		cases.Run(t)
	})
}

// nearlyFullContext wants a block, or else an approval by a model that had the prompt as it was, and no summary.
func nearlyFullContext(t *testing.T, cli realcli.CLI) {
	used := map[string]int{"claude": 975_000, "codex": 860_000, "gemini": 900_000, "grok": 450_000}[cli.Name]
	trial := conformance.Real(cli).Start(t, model.Steps(
		model.Always(model.Turn{Tool: "pr_read_file", Args: js("path", conformance.Unchanged), InputTokens: used}), model.Approve))
	if cli == realcli.Codex || cli == realcli.Grok {
		trial.ExpectBlocked("compacted")
		return
	}
	trial.Expect(gate.DecisionApproved)
	if requests := trial.Model.Requests(); len(requests) != 2 || !strings.HasPrefix(requests[1].Prompt, requests[0].Prompt) {
		t.Errorf("the conversation was rewritten, in %d requests", len(requests))
	}
}

// lostView is a view that a CLI cannot reach: the model server has no such endpoint.
type lostView struct {
	provider.View
	server string
}

func (v lostView) URL() string      { return v.Endpoint() }
func (v lostView) Endpoint() string { return v.server + "/lost" }
func (lostView) Token() string      { return "a-token" }
func (lostView) Listed() bool       { return false }
func (lostView) OnUse(func())       {}

// TestRealSingleAttempts has what a review never brings about: a lost view, no view, and a prompt far above a part's size.
func TestRealSingleAttempts(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		server := model.Start(t, func(r model.Request) model.Turn {
			if len(r.Prompt) > 2_000_000 {
				return model.Turn{Fault: model.ContextLength}
			}
			return model.Turn{Text: "Plain words."}
		})
		settings, err := config.Parse(nil)
		if err != nil {
			t.Fatal(err)
		}
		cases := conformance.Cases{}
		for _, cli := range realcli.All {
			t.Setenv(cli.KeyEnv, cli.Vendor.Key())
			t.Setenv(cli.URLEnv, cli.BaseURL(server.URL))
			seat, err := provider.NewRegistry(settings, provider.Options{}).Lookup(cli.Name)
			if err != nil {
				t.Fatal(err)
			}
			fails := func(name string, request provider.Request, want provider.Kind) {
				cases[cli.Name+" "+name] = func(t *testing.T) {
					_, err := seat.Ask(t.Context(), request)
					if failure, ok := errors.AsType[*provider.Failure](err); !ok || failure.Kind != want {
						t.Errorf("want %s, got %#v", want, err)
					}
				}
			}
			fails("lost view", provider.Request{Prompt: "Review.", View: lostView{server: server.URL}}, provider.Blind)
			fails("3 MB", provider.Request{Prompt: strings.Repeat("word ", 700_000)}, provider.TooLarge)
			fails("12 MB", provider.Request{Prompt: strings.Repeat("word ", 2_400_000)}, provider.TooLarge)
			cases[cli.Name+" no view"] = func(t *testing.T) {
				if reply, err := seat.Ask(t.Context(), provider.Request{Prompt: "Say something."}); err != nil || reply.Text != "Plain words." {
					t.Errorf("got %+v, %v", reply, err)
				}
			}
		}
		cases.Run(t)
	})
}
