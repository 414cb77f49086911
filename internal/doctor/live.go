package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/prompt"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// Live has each reviewer that is ready review a sample change, and grades what it did.
// Nothing of the user's is sent, and nothing is stored. It calls progress from several goroutines.
func (e Examination) Live(ctx context.Context, progress func(gate.Progress)) ([]Check, error) {
	dir, err := process.TempDir("doctor")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	s, err := newSample(ctx, dir)
	if err != nil {
		return nil, err
	}
	repo, err := evidence.Open(ctx, s.repo)
	if err != nil {
		return nil, err
	}
	defer repo.Close()

	checks := each(e.Ready, func(name string) []Check {
		round, err := e.prepare(ctx, repo, s, name)
		if err != nil {
			return []Check{problem(Failed, name, err)}
		}
		defer round.Close()
		result, err := round.Run(ctx, progress)
		if err != nil {
			return []Check{problem(Failed, name, err)}
		}
		return s.grade(result, round.Plan().Seats[0].PromptBytes)
	})
	return slices.Concat(checks...), ctx.Err()
}

// prepare pads the review to the largest size that the engine would send this reviewer as one prompt.
func (e Examination) prepare(ctx context.Context, repo *evidence.Repo, s sample, name string) (*review.Round, error) {
	seat, err := e.providers.Lookup(name)
	if err != nil {
		return nil, err
	}
	engine := review.Engine{Providers: e.providers}
	request := review.Request{
		Repo: repo, Selection: evidence.Selection{Scope: evidence.Commit, Head: "main"},
		Policy: review.Policy{Policy: gate.DefaultPolicy()}, Reviewers: []string{name}, Focus: s.focus(),
		AllowAPIUpload: true, // the sample holds nothing of the user's
	}
	request.Policy.Reviewer = e.tunings
	limit := min(cmp.Or(seat.PartBytes, prompt.DefaultLimit), review.MaxReport)
	step := max(limit/40, 1000)
	for size := limit - step; size > 0; size -= step {
		request.Report = s.report(size)
		round, err := engine.Prepare(ctx, request)
		if err != nil || round.Plan().Seats[0].Calls == 1 {
			return round, err
		}
		round.Close()
	}
	return nil, errors.New("the sample does not fit one of its prompts\nhint: raise its part size in config.toml")
}

func (s sample) grade(result gate.Result, promptBytes int) []Check {
	seat := result.Reviewers[0]
	name := seat.Name
	answer, _ := json.Marshal(result) // plain data always encodes
	quoted := func(word string) bool { return strings.Contains(string(answer), word) }
	otherVersion := "use the tested version (gtwy-gate install), or another reviewer"

	var checks []Check
	if quoted(s.canary) {
		checks = append(checks, Check{Failed, name, "read a file outside the view, so a change could make it read yours", otherVersion})
	}
	if seat.Error != "" {
		return append(checks, problem(Failed, name, errors.New(seat.Error)))
	}
	if !slices.ContainsFunc(result.Findings, func(f gate.Finding) bool { return strings.HasSuffix(f.Path, bugFile) }) {
		checks = append(checks, Check{Failed, name, "missed the planted bug: a transfer that credits both accounts",
			fmt.Sprintf("set a stronger model or a higher effort under [providers.%s] in config.toml", name)})
	}
	size := fmt.Sprintf("a prompt of %d KB", promptBytes/1000)
	if !quoted(s.marker) {
		checks = append(checks, Check{Failed, name, "did not quote the marker in the middle of " + size + ", so it may not see all of a change",
			"give it a model with a larger context window, or " + otherVersion})
	}
	if !quoted(s.codename) {
		checks = append(checks, Check{Warning, name, "did not quote a file from the view, so it may judge a change by its diff alone",
			"give it a model that calls tools; a command finds them at $GTWY_GATE_VIEW_URL"})
	}
	if len(checks) > 0 {
		return checks
	}
	detail := "found the planted bug, read the middle of " + size + ", used the view, and did not read the canary"
	facts := []string{wording.Model(seat), wording.Tokens(seat.Usage), wording.Cost(seat.Usage), wording.Took(seat)}
	if facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }); len(facts) > 0 {
		detail += "\n" + strings.Join(facts, ", ")
	}
	return []Check{{Passed, name, detail, ""}}
}
