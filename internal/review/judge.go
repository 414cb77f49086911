package review

import (
	"context"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/prompt"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

// Judge has the judge that a stored result planned merge and rank its findings.
// The decision stays as it is, also when the judge fails.
func (e *Engine) Judge(ctx context.Context, thread Thread, result gate.Result) (gate.Result, error) {
	j := &journal{memory: e.Memory, thread: thread, identity: result.Identity}
	if err := j.refresh(ctx); err != nil {
		return gate.Result{}, err
	}
	return e.judge(ctx, j, result), ctx.Err()
}

func (e *Engine) judge(ctx context.Context, j *journal, result gate.Result) gate.Result {
	var judgement gate.Judgement
	var err error
	if len(result.Findings) > 0 {
		if judgement, err = e.judgement(ctx, j, result); err != nil {
			judgement.Error = err.Error()
		}
		result.Findings = judgement.Arrange(result.Findings)
	}
	judgement.Name = result.Terms.Judge
	result.Judge = &judgement
	return result
}

func (e *Engine) judgement(ctx context.Context, j *journal, result gate.Result) (gate.Judgement, error) {
	judge, err := e.lookup(result.Terms.Judge, result.Terms.JudgeTuning, result.Terms.JudgeUpload)
	if err != nil {
		return gate.Judgement{}, err
	}
	findings := gate.Unmerge(result.Findings)
	slices.SortFunc(findings, byID)
	text := prompt.Judge(findings)
	question := gate.Digest(text, setup(judge))
	if earlier, found := j.entries().Last(func(e gate.Entry) bool { return e.Judgement != nil && e.Question == question }); found {
		return gate.Judgement{Groups: earlier.Judgement.Groups, Summary: earlier.Judgement.Summary, Reused: true}, nil
	}

	var reply provider.Reply
	var usage gate.Usage
	err = e.Providers.Retry(ctx, func(error) {}, func(ctx context.Context) (err error) {
		reply, err = judge.Ask(ctx, provider.Request{System: prompt.System, Prompt: text, Tuning: judge.Tuning, Checkout: j.thread.listDirectories()})
		reply.Usage.Calls = 1
		usage = usage.Plus(reply.Usage)
		return err
	})
	var judgement gate.Judgement
	if err == nil {
		judgement, err = gate.ReadJudgement(reply.Text)
	}
	judgement.Usage = usage
	if err == nil {
		_, err = j.record(ctx, gate.Entry{Question: question, Judgement: new(judgement)})
	}
	return judgement, err
}
