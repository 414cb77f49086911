package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

// Examination is what can be learned without calling a model.
type Examination struct {
	Checks []Check
	Ready  []string // the reviewers that passed

	providers *provider.Registry
	tunings   map[string]gate.Tuning // the policy's
}

// Examine checks this machine, the repository at dir, and the named reviewers, or else all of them.
// A reviewer fails only if it is named, here or by a policy.
func Examine(ctx context.Context, dir string, names []string) Examination {
	settings, configuration := checkConfiguration()
	policies, policyChecks := checkPolicies(ctx, dir)
	e := Examination{
		Checks:    slices.Concat([]Check{checkGit(ctx), configuration, checkStorage(ctx, settings), checkConfinement()}, policyChecks),
		providers: provider.NewRegistry(settings, provider.Options{}),
	}
	if len(policies) > 0 {
		e.tunings = policies[0].Reviewer
	}
	required := names
	if len(names) == 0 {
		for _, policy := range policies {
			required = append(required, policy.Named()...)
		}
		names = e.providers.Names()
		for _, name := range required {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == gate.Preflight })

	for _, status := range each(names, func(name string) provider.Status { return e.providers.Inspect(ctx, name) }) {
		_, configured := settings.Providers[status.Name]
		if _, err := e.providers.Lookup(status.Name); err != nil {
			for _, policy := range slices.Backward(policies) {
				if slices.Contains(policy.Named(), status.Name) {
					status.Problem = policy.Blame(status.Name, err)
				}
			}
		}
		e.Checks = append(e.Checks, checkReviewer(status, slices.Contains(required, status.Name), configured))
		if status.Problem == nil {
			e.Ready = append(e.Ready, status.Name)
		}
	}
	if len(required)+len(e.Ready) == 0 {
		e.Checks = append(e.Checks, Check{Failed, "reviewers", "none is ready", "set up one of those above"})
	}
	return e
}

func checkReviewer(status provider.Status, required, configured bool) Check {
	failure, known := errors.AsType[*provider.Failure](status.Problem)
	switch {
	case status.Problem == nil:
		return Check{Passed, status.Name, describe(status), ""}
	case required:
		return problem(Failed, status.Name, status.Problem)
	case known && failure.Kind == provider.NotInstalled && !configured:
		return Check{Unused, status.Name, "not installed; " + failure.Hint, ""}
	default:
		return problem(Warning, status.Name, status.Problem)
	}
}

func describe(status provider.Status) string {
	if !status.Builtin {
		return cmp.Or(status.Path, "a model behind an API")
	}
	text := status.Version + " at " + status.Path + ", logged in"
	if status.Tested != "" && !slices.Contains(strings.Fields(status.Version), status.Tested) {
		text += "\nthe tested version is " + status.Tested + "; to try yours, run: gtwy-gate doctor --live " + status.Name
	}
	return text
}

// each calls do for all names at once, and keeps their order.
func each[T any](names []string, do func(name string) T) []T {
	results := make([]T, len(names))
	var calls sync.WaitGroup
	for i, name := range names {
		calls.Go(func() { results[i] = do(name) })
	}
	calls.Wait()
	return results
}
