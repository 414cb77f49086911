package review

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

// Policy is a policy and where it came from.
type Policy struct {
	gate.Policy
	Source string // empty when there is none and the defaults apply
	SHA256 string
	// Broken says why the file at Source can't be used. Only a Request with an Override gets past that.
	Broken error

	text []byte
}

// Limits says which files the policy shows to reviewers, and how much text.
func (p Policy) Limits() evidence.Limits {
	return evidence.Limits{Summarize: p.Summarizer(), MaxBytes: p.MaxBytes}
}

// Blame puts before an error about a reviewer the line of the policy that names it, if one does.
func (p Policy) Blame(reviewer string, err error) error {
	var key []string
	switch rule := slices.IndexFunc(p.Rules, func(r gate.Rule) bool { return slices.Contains(r.Reviewers, reviewer) }); {
	case slices.Contains(p.Reviewers, reviewer):
		key = []string{"reviewers", reviewer}
	case rule >= 0:
		key = []string{"rule", strconv.Itoa(rule + 1), "reviewers", reviewer}
	case p.Judge == reviewer:
		key = []string{"judge"}
	default:
		return err
	}
	return fmt.Errorf("policy %s: %w", p.Source, tomlfile.Locate(p.text, tomlfile.At(err, key...)))
}

// LoadPolicy reads the policy at the tip of the first ref that has one.
// A policy that is there but invalid comes back both as the error and as Policy.Broken.
func LoadPolicy(ctx context.Context, repo *evidence.Repo, refs ...evidence.Ref) (Policy, error) {
	for _, ref := range refs {
		data, err := repo.ReadFile(ctx, ref.Commit, gate.PolicyFile, tomlfile.MaxBytes)
		if !errors.Is(err, fs.ErrNotExist) {
			policy := parsePolicy(ref.Name+":"+gate.PolicyFile, data, err)
			return policy, policy.Broken
		}
	}
	return Policy{Policy: gate.DefaultPolicy()}, nil
}

// LocalPolicy is the policy for a run on the user's own machine: the default
// branch's, whatever was selected for review, so that no flag can swap it.
func LocalPolicy(ctx context.Context, repo *evidence.Repo) (Policy, error) {
	target, found, err := repo.DefaultBranch(ctx)
	if err != nil || !found {
		return Policy{Policy: gate.DefaultPolicy()}, err
	}
	policy, err := LoadPolicy(ctx, repo, target)
	if err != nil {
		policy.Broken = fmt.Errorf("%w\nhint: fix it on %s; until then, run with --policy FILE for a partial review", err, target.Name)
	}
	return policy, nil
}

// ReadPolicyFile reads a policy that the user names.
func ReadPolicyFile(path string) (Policy, error) {
	file, err := os.Open(path)
	if err != nil {
		return Policy{}, fmt.Errorf("policy: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, tomlfile.MaxBytes+1))
	policy := parsePolicy(path, data, err)
	return policy, policy.Broken
}

func parsePolicy(source string, data []byte, err error) Policy {
	policy := Policy{Source: source, SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), text: data}
	if err == nil {
		policy.Policy, err = gate.ParsePolicy(data)
	}
	if err != nil {
		policy.Policy, policy.Broken = gate.DefaultPolicy(), fmt.Errorf("policy %s: %w", source, err)
	}
	return policy
}
