package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
)

// apiSubject is the reviewer "local", with more lines for its table.
func forEachAPI(t *testing.T, test func(*testing.T, model.Vendor)) {
	t.Parallel()
	for _, vendor := range []model.Vendor{model.OpenAI, model.Anthropic} {
		t.Run(string(vendor), func(t *testing.T) {
			t.Parallel()
			test(t, vendor)
		})
	}
}

func TestAPIConformance(t *testing.T) {
	forEachAPI(t, func(t *testing.T, vendor model.Vendor) { conformance.Run(t, conformance.API(vendor)) })
}

func TestAPIApprovalThatDidNotEndWellBlocks(t *testing.T) {
	forEachAPI(t, func(t *testing.T, vendor model.Vendor) {
		for fault, cause := range map[model.Fault]string{
			model.MaxTokens: "cut off", model.SafetyStop: "stopped the answer", model.Unfinished: "ended before", model.RateLimitedInStream: "rate limit",
		} {
			conformance.API(vendor).Start(t, conformance.ApproveThen(fault)).ExpectBlocked(cause)
		}
	})
}

// keeping is a server that reports the tokens that are left of each request after keep has cut it.
func keeping(keep func(tokens int) int, script model.Script) model.Script {
	return func(r model.Request) model.Turn {
		turn := script(r)
		turn.InputTokens = keep(len(r.Body) / 4)
		return turn
	}
}

func TestAPIServerThatCutsThePromptCannotApprove(t *testing.T) {
	forEachAPI(t, func(t *testing.T, vendor model.Vendor) {
		whole := conformance.API(vendor, "never_cuts = true").Start(t, model.Approve)
		whole.Expect(gate.DecisionApproved)
		requests := whole.Model.Requests()
		if len(requests) != 1 {
			t.Fatalf("a server that never cuts got %d requests", len(requests))
		}
		size := len(requests[0].Body) / 4

		for name, script := range map[string]model.Script{
			"to a small window": keeping(func(int) int { return 256 }, model.Approve),
			"by one per cent":   keeping(func(n int) int { return min(n, size*99/100) }, model.Approve),
			"to half its window, once a tool's result is there": keeping(func(n int) int {
				if n > size+10 {
					return size / 2
				}
				return n
			}, conformance.ReadThen(model.Approve)),
		} {
			t.Run(name, func(t *testing.T) { conformance.API(vendor).Start(t, script).ExpectBlocked("cut the prompt") })
		}
		t.Run("and reports no count", func(t *testing.T) {
			silent := keeping(func(int) int { return -1 }, model.Approve)
			conformance.API(vendor).Start(t, silent).ExpectBlocked("no token count")
			conformance.API(vendor, "never_cuts = true").Start(t, silent).Expect(gate.DecisionApproved)
		})
		t.Run("unlike one that refuses what is too long", func(t *testing.T) {
			conformance.API(vendor).Start(t, model.Steps(model.Approve, model.Fail(model.ContextLength))).Expect(gate.DecisionApproved)
		})
	})
}

func TestAPIRateLimitKeepsTheTurnsThatWerePaidFor(t *testing.T) {
	forEachAPI(t, func(t *testing.T, vendor model.Vendor) {
		read := conformance.ReadThen(model.Approve)
		trial := conformance.API(vendor).Start(t, model.Steps(read, model.Fail(model.RateLimited), read))
		trial.Expect(gate.DecisionApproved)
		for _, request := range trial.Model.Requests()[1:] {
			if len(request.Results) != 1 {
				t.Error("the conversation began anew")
			}
		}
	})
}

func TestAPIPartSize(t *testing.T) {
	t.Parallel()
	trial := conformance.API(model.OpenAI, "part_bytes = 20000", "never_cuts = true").Start(t, model.Approve)
	var lines strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&lines, "line %d.\n", i)
	}
	trial.Repo.Write("long.txt", lines.String())
	trial.Expect(gate.DecisionApproved)
	var sent strings.Builder
	for _, request := range trial.Model.Requests() {
		if sent.WriteString(request.Prompt); len(request.Prompt) > 20_000 {
			t.Errorf("a prompt of %d bytes", len(request.Prompt))
		}
	}
	for line := range strings.Lines(lines.String()) {
		if !strings.Contains(sent.String(), line) {
			t.Fatalf("no prompt has %q", line)
		}
	}
}

func TestAPIUploadNeedsConsent(t *testing.T) {
	t.Parallel()
	trial := conformance.API(model.OpenAI).Start(t, model.Approve)
	trial.Reviewer("mine", e2e.Approve)
	for _, flags := range [][]string{{"--reviewers", "local"}, {"--reviewers", "mine", "--judge", "local"}} {
		got := trial.Run(trial.Repo.Dir, append([]string{"run"}, flags...)...)
		if got.Exit != 2 || !strings.Contains(got.Stderr, "--allow-api-upload") || !strings.Contains(got.Stderr, strings.TrimPrefix(trial.Model.URL, "http://")) {
			t.Errorf("%q: %+v", flags, got)
		}
	}
	if sent := trial.Model.Requests(); len(sent) > 0 {
		t.Errorf("%d requests were sent", len(sent))
	}

	standing := conformance.API(model.OpenAI, "allow_api_upload = true")
	standing.Flags = nil
	if review := standing.Start(t, model.Approve).Expect(gate.DecisionApproved).Reviewers[0]; !review.API || review.Model != "small" {
		t.Errorf("the review is not marked as an API's: %+v", review)
	}
}

func TestAPIJudge(t *testing.T) {
	t.Parallel()
	trial := conformance.API(model.Anthropic).Start(t, func(r model.Request) model.Turn {
		if len(r.Tools) > 0 {
			return model.Reject(conformance.Changed, "It is wrong.")(r)
		}
		return model.Turn{Answer: `{"summary":"One matter.","groups":[]}`}
	})
	if judge := trial.Expect(gate.DecisionChangesRequired, "--judge", "local").Judge; judge.Summary != "One matter." {
		t.Errorf("judge: %+v", judge)
	}
}

func apiRegistry(t *testing.T, toml string) *provider.Registry {
	t.Helper()
	settings, err := config.Parse([]byte(toml))
	if err != nil {
		t.Fatal(err)
	}
	return provider.NewRegistry(settings, provider.Options{})
}

func TestAPINeverStandsInForACLI(t *testing.T) {
	registry := apiRegistry(t, "[providers.claude]\napi = \"anthropic\"\nmodel = \"m\"\nallow_api_upload = true")
	if _, err := registry.Lookup("claude"); err == nil || !strings.Contains(err.Error(), "[providers.claude-api]") {
		t.Errorf("got %v", err)
	}
}

func TestAPIAnswersATask(t *testing.T) {
	t.Setenv("LOCAL_KEY", " "+model.OpenAI.Key()+"\r\n")
	server := model.Start(t, model.Always(model.Turn{Text: "Four."}))
	seat, _ := apiRegistry(t, fmt.Sprintf("[providers.local]\napi = \" OpenAI\"\nbase_url = %q\nkey_env = \"LOCAL_KEY\"", server.URL+"/v1/chat/completions")).Lookup("local")
	reply, err := seat.Do(t.Context(), provider.Task{Prompt: "Two and two?", Tuning: gate.Tuning{Model: "big", Effort: "high"}})
	if err != nil || reply.Text != "Four." {
		t.Fatalf("got %+v, %v", reply, err)
	}
	if sent := server.Requests()[0]; sent.Model != "big" || sent.Effort != "high" || len(sent.Tools) > 0 {
		t.Errorf("sent %+v", sent)
	}
	if _, err := seat.Do(t.Context(), provider.Task{Prompt: "Edit it.", Dir: t.TempDir()}); err == nil {
		t.Error("it took a working folder")
	}
}

func TestAPISendsNothingWhereTheUserDidNotSay(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", model.OpenAI.Key())
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key := r.Header.Get("Authorization"); key != "" {
			t.Errorf("another server got OpenAI's key: %s", key)
		}
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	seat, _ := apiRegistry(t, fmt.Sprintf("[providers.local]\napi = \"openai\"\nmodel = \"m\"\nbase_url = %q", server.URL)).Lookup("local")
	if _, err := seat.Do(t.Context(), provider.Task{Prompt: "Hello"}); err == nil || !strings.Contains(err.Error(), "HTTP 307\nhint: check model, and base_url") {
		t.Errorf("got %v", err)
	}
}
