package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/mcpclient"
)

// reply has the ids by which one call leads to the next.
type reply struct {
	ValidationID string
	Decision     gate.Decision
	Job          struct{ ID string }
	Run          string `json:"job_id"`
	Report       struct{ ValidationID string }
}

type session struct{ *mcpclient.Client }

func serve(b *testing.B, g *e2e.Gate, repo *gitrepo.Repo) session {
	s := session{mcpclient.Start(b, g.Command(repo.Dir, "mcp"), io.Discard)}
	b.Cleanup(s.Close)
	return s
}

// call takes its arguments as names and values in turn. A refusal ends the benchmark.
func (s session) call(b *testing.B, tool string, arguments ...string) (r reply, took time.Duration) {
	b.Helper()
	var fields []string
	for i := 0; i < len(arguments); i += 2 {
		value := arguments[i+1]
		if !strings.HasPrefix(value, "[") {
			value = fmt.Sprintf("%q", value)
		}
		fields = append(fields, fmt.Sprintf("%q: %s", arguments[i], value))
	}
	started := time.Now()
	text, err := s.Call(b.Context(), tool, "{"+strings.Join(fields, ",")+"}")
	if took = time.Since(started); err != nil {
		b.Fatal(tool, err)
	}
	must(0, json.Unmarshal([]byte(text), &r))
	return r, took
}

// time measures one call, made again and again.
func (s session) time(b *testing.B, tool string, arguments ...string) {
	b.Run(tool, func(b *testing.B) {
		repeat(b, nil, func() time.Duration {
			_, took := s.call(b, tool, arguments...)
			return took
		})
	})
}

// BenchmarkReviewTools times each call to a server that is already running.
func BenchmarkReviewTools(b *testing.B) {
	onEachSize(b, func(b *testing.B, g *e2e.Gate, repo *gitrepo.Repo) {
		s := serve(b, g, repo)
		review := func(b *testing.B, focus string) (reply, time.Duration) {
			r, took := s.call(b, "review_run", "workingDir", repo.Dir, "focus", focus)
			if r.Decision != gate.DecisionApproved {
				b.Fatalf("%+v", r)
			}
			return r, took
		}
		done, _ := review(b, "")
		for name, focus := range map[string]func() string{"first": func() string { return time.Now().String() }, "again": func() string { return "" }} {
			b.Run("review_run-"+name, func(b *testing.B) {
				repeat(b, repo, func() time.Duration {
					_, took := review(b, focus())
					return took
				})
			})
		}
		s.time(b, "review_changes", "workingDir", repo.Dir)
		s.time(b, "job_status", "jobId", done.ValidationID)
		s.time(b, "job_result", "jobId", done.ValidationID)
		s.time(b, "synthesize_validation", "validationId", done.ValidationID, "workingDir", repo.Dir)
		s.time(b, "validation_receipt", "validationId", done.ValidationID)

		rejected := reject(g, repo)
		b.Run("review_rebut", func(b *testing.B) {
			repeat(b, nil, func() time.Duration {
				_, took := s.call(b, "review_rebut", "validationId", rejected.ID, "findingId", rejected.Findings[0].ID, "text", time.Now().String())
				return took
			})
		})
	})
}

// BenchmarkOtherTools covers the tools of a stdio server whose cost does not depend on a change.
func BenchmarkOtherTools(b *testing.B) {
	g, repo := install(b), small.build(b)
	g.Configure("[least_cost]\nenabled = true\n[[least_cost.model]]\nprovider = 'r1'\nmodel = 'm'\ntier = 'standard'\ninput_price = 1.0\noutput_price = 1.0")
	s := serve(b, g, repo)
	for _, tool := range []string{"provider_tool_capabilities", "cli_versions", "list_models"} {
		s.time(b, tool)
	}
	for _, tool := range []string{"r1_request", "route_request", "r1_request_async"} {
		s.time(b, tool, "prompt", "Why?")
	}
	started, _ := s.call(b, "r1_request_async", "prompt", "Why?")
	for _, tool := range []string{"llm_job_cancel", "llm_job_watch", "llm_job_status", "llm_job_result"} {
		s.time(b, tool, "jobId", started.Job.ID)
	}
	run, _ := s.call(b, "multi_gpt_start", "prompt", "Why?", "providers", `["r1"]`)
	s.time(b, "multi_gpt_status", "job_id", run.Run)
	s.time(b, "multi_gpt_cancel", "job_id", run.Run)
	s.time(b, "multi_gpt_start", "prompt", "Why?", "providers", `["r1"]`)

	baseline := gitrepo.New(b)
	baseline.Write("instructions.md", "Be brief.\n")
	baseline.Commit("Add instructions")
	kit := install(b)
	kit.Configure(fmt.Sprintf("[personal_config]\nenabled = true\nbaseline_path = %q", baseline.Dir))
	serve(b, kit, repo).time(b, "explain_effective_config", "workingDir", repo.Dir)
}
