package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/preflight"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
)

// FindCredentials returns a blocker for each credential that the change adds outside the files that notSecret matches.
// diffs are the snapshot's Diffs. It skips a commit only if a remote's copy of the default branch has it,
// because the caller is about to send the change, and a push publishes the local branch's commits too.
func FindCredentials(ctx context.Context, repo *evidence.Repo, snapshot *evidence.Snapshot, diffs []evidence.FileDiff, notSecret gate.Patterns) ([]gate.Finding, error) {
	commits, err := listUnpublishedCommits(ctx, repo, snapshot, true)
	if err != nil {
		return nil, err
	}
	credentials, err := snapshot.FindCredentials(ctx, diffs, commits)
	return buildCredentialFindings(credentials, notSecret, snapshot.Identity), err
}

// FindCredentialsInCommits is FindCredentials for a selection that changes no file, whose commits can still add one and remove it.
func FindCredentialsInCommits(ctx context.Context, repo *evidence.Repo, selection evidence.Selection, notSecret gate.Patterns) ([]gate.Finding, error) {
	objects, err := process.TempDir("objects")
	if err != nil {
		return nil, err
	}
	defer process.RemoveAll(objects) //nolint:errcheck // the watchdog deletes what is left
	selection.AllowEmpty = true
	snapshot, err := repo.Capture(ctx, selection, objects)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	return FindCredentials(ctx, repo, snapshot, nil, notSecret)
}

// listUnpublishedCommits skips the commits of the default branch. With remoteOnly it does so only for a remote's copy of it.
func listUnpublishedCommits(ctx context.Context, repo *evidence.Repo, snapshot *evidence.Snapshot, remoteOnly bool) (evidence.Commits, error) {
	defaultBranch, _, err := repo.DefaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	if remoteOnly && defaultBranch.Name == defaultBranch.Branch {
		defaultBranch.Commit = ""
	}
	return snapshot.ListCommits(ctx, repo, defaultBranch.Commit)
}

func buildCredentialFindings(credentials []evidence.Credential, notSecret gate.Patterns, identity string) []gate.Finding {
	isExempt := notSecret.Matcher()
	credentials = slices.DeleteFunc(slices.Clone(credentials), func(c evidence.Credential) bool { return c.Path != "" && isExempt(c.Path) })
	findings := preflight.ReportCredentials(credentials)
	for i, f := range findings {
		findings[i] = f.RaisedBy(gate.Preflight, identity)
	}
	return findings
}

// checkCredentials runs once r.diffs is set, before any prompt is built.
func (r *Round) checkCredentials(ctx context.Context, commits evidence.Commits) error {
	credentials, err := r.snapshot.FindCredentials(ctx, r.diffs, commits)
	if err != nil {
		return err
	}
	if r.credentials = buildCredentialFindings(credentials, r.policy.NotSecret, r.plan.Identity); len(r.credentials) > 0 {
		r.plan.Terms.Judge = "" // the judge is a model too
		r.notice("No model is called, because the change adds a credential in %s.", someOf(listLocations(r.credentials)))
		return nil
	}
	r.reportRedactedAdditions()
	if len(credentials) == 0 {
		return nil
	}
	// Only a commit may have these paths, so the requirements do not list them yet.
	var paths []string
	for _, c := range credentials {
		paths = append(paths, c.Path)
	}
	r.asked.NotSecret = slices.Concat(r.asked.NotSecret, paths)
	r.required.NotSecret = slices.Concat(r.required.NotSecret, r.request.Policy.Require(paths).NotSecret)
	r.plan.LeftOut = r.leftOut(r.asked)
	return nil
}

// reportRedactedAdditions adds a notice that names every file in which reviewers do not see all of an added line.
func (r *Round) reportRedactedAdditions() {
	var paths []string
	for _, diff := range r.diffs {
		if diff.AddedLineRedacted {
			paths = append(paths, diff.Path)
		}
	}
	if slices.Sort(paths); len(paths) > 0 {
		r.notice("Reviewers see [redacted] instead of a possible credential in added lines of %s.", strings.Join(slices.Compact(paths), ", "))
	}
}

func listLocations(credentials []gate.Finding) (locations []string) {
	for _, f := range credentials {
		if f.Path == "" {
			f.Path = "a commit message"
		}
		locations = append(locations, f.Path)
	}
	return slices.Compact(slices.Sorted(slices.Values(locations)))
}

// Credentials returns the findings on credentials that the change adds. While there is one, no model may see the change.
func (r *Round) Credentials() []gate.Finding { return r.credentials }

// withheldReview is the review of a reviewer that is not called because r.credentials is not empty.
func withheldReview(name string) gate.Review {
	return gate.Review{Name: name, Verdict: gate.Blocked, Error: gate.NotCalled}
}

// preflight returns the findings other than r.credentials, which count whatever the reviewers are.
func (r *Round) preflight(ctx context.Context) (gate.Review, []gate.Finding) {
	review := gate.Review{Name: gate.Preflight, Verdict: gate.Approved}
	findings := preflight.Check(r.diffs)
	if len(findings)+len(r.credentials) > 0 {
		review.Verdict = gate.ChangesRequired
	}
	for i, f := range findings {
		findings[i] = r.withSource(ctx, f.RaisedBy(gate.Preflight, r.plan.Identity), 0)
	}
	return review, findings
}

// RefuseCredentials returns an error that lists credentials, for a command that has no result to put them in. It is nil for none.
func RefuseCredentials(credentials []gate.Finding) error {
	if len(credentials) == 0 {
		return nil
	}
	return fmt.Errorf("no model was called, because the change %s\nhint: %s", DescribeCredentials(credentials), credentials[0].RequiredAction)
}

// DescribeCredentials completes a sentence that starts with the name of a change.
func DescribeCredentials(credentials []gate.Finding) string {
	return "adds a credential in " + someOf(listLocations(credentials))
}
