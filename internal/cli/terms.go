package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// terms is the flags that say who reviews, and what they are asked.
type terms struct {
	reviewers                            []string
	stance, focus, judge, policy, report string
	allowAPIUpload, fullAccess           bool
}

func (t *terms) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&t.reviewers, "reviewers", nil, "ask these `NAMES` instead of the policy's roster")
	flags.StringVar(&t.stance, "stance", "", "standard or adversarial (default: the policy's)")
	flags.StringVar(&t.focus, "focus", "", "`TEXT` that says where to look hardest")
	flags.StringVar(&t.judge, "judge", "", "have the reviewer `NAME` merge and rank the findings")
	flags.StringVar(&t.policy, "policy", "", "use the policy in `FILE` instead of the target branch's")
	flags.BoolVar(&t.allowAPIUpload, "allow-api-upload", false, "let the gate send the change to reviewers and a judge that are APIs")
	completeWith(cmd, "stance", string(gate.Standard), string(gate.Adversarial))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("reviewers", completeReviewers))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("judge", completeReviewers))
}

// addCheckoutFlags adds those that make sense only when the change is the one in the user's checkout.
func (t *terms) addCheckoutFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&t.report, "report", "", "show reviewers the verification report in `FILE`")
	flags.BoolVar(&t.fullAccess, "full-access", false, "let CLIs use their own tools and your MCP servers, unconfined, in the real checkout")
}

// completeReviewers completes the last name in a comma-separated list.
func completeReviewers(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	settings, err := config.Load()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	providers := provider.NewRegistry(settings, provider.Options{})
	chosen := typed[:strings.LastIndexByte(typed, ',')+1]
	var lists []string
	for _, name := range append(providers.Names(), gate.Preflight) {
		lists = append(lists, chosen+name)
	}
	return lists, cobra.ShellCompDirectiveNoFileComp
}

// request translates the flags for the engine.
func (t *terms) request(ctx context.Context, repo *evidence.Repo, chosen evidence.Selection) (request review.Request, err error) {
	request = review.Request{Repo: repo, Selection: chosen, Focus: t.focus, AllowAPIUpload: t.allowAPIUpload}
	request.FullAccess, request.Fork = t.fullAccess, t.fullAccess && inForkWorkflow()
	request.Reviewers = slices.DeleteFunc(slices.Clone(t.reviewers), func(name string) bool { return strings.TrimSpace(name) == "" })
	if t.stance != "" {
		if request.Stance, err = gate.ParseStance(t.stance); err != nil {
			return request, err
		}
	}
	if t.judge != "" {
		if request.Judge, err = gate.ParseReviewer(t.judge); err != nil {
			return request, err
		}
	}
	if t.report != "" {
		if request.Report, err = readReport(t.report); err != nil {
			return request, fmt.Errorf("report: %w", err)
		}
	}
	if t.policy != "" {
		override, err := review.ReadPolicyFile(t.policy)
		if err != nil {
			return request, err
		}
		request.Override = &override
	}
	request.Policy, err = review.LocalPolicy(ctx, repo)
	return request, err
}

func readReport(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, review.MaxReport+1))
	if err != nil || len(data) > review.MaxReport {
		return string(data), err // the engine words the refusal
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}
