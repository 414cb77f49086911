package action

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Each job of a matrix run leaves a shareFile in its workspace, and finds those of the jobs before it below sharesFolder/PLAN.
const (
	shareFile    = "gtwy-gate-share.json"
	sharesFolder = "gtwy-gate-shares"
	maxShare     = 256 << 20
)

// share is the result of one review job.
type share struct {
	Plan, Job string
	Entries   []gate.Entry
	Review    gate.Review `json:",omitzero"` // of a job that reaches a verdict
	Error     string      `json:",omitempty"`
}

// shares are the files that a job has downloaded.
type shares struct {
	digest  string
	plan    plan
	byJob   map[string][]share
	foreign string // a file that is neither the plan nor a result of one of its jobs
}

// readShares knows the plan by its digest, which comes as a job's output and so can't be replaced like a file.
func (s *step) readShares() (*shares, error) {
	got := &shares{digest: s.planDigest, byJob: map[string][]share{}}
	folder := s.inWorkspace(filepath.Join(sharesFolder, got.digest))
	others := map[string][]byte{}
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxShare {
			got.foreign = path
			return err
		}
		file, err := os.ReadFile(path)
		if err == nil && planDigest(file) == got.digest {
			return json.Unmarshal(file, &got.plan)
		}
		others[path] = file
		return err
	})
	if err != nil || len(got.plan.Jobs) == 0 {
		return nil, fmt.Errorf("could not read the plan: %w\nhint: download the artifacts of this run to %s/%s first", cmp.Or(err, fs.ErrNotExist), sharesFolder, got.digest)
	}
	for path, file := range others {
		var result share
		if json.Unmarshal(file, &result) == nil && got.expects(result) {
			got.byJob[result.Job] = append(got.byJob[result.Job], result)
		} else {
			got.foreign = path
		}
	}
	return got, nil
}

// expects reports whether a result is from a job of this plan, and speaks for that job's reviewer alone.
func (got *shares) expects(result share) bool {
	i := slices.IndexFunc(got.plan.Jobs, func(j job) bool { return j.Name == result.Job })
	if result.Plan != got.digest || i < 0 {
		return false
	}
	j := got.plan.Jobs[i]
	return !slices.ContainsFunc(result.Entries, func(e gate.Entry) bool {
		return e.Reviewer != j.Reviewer || e.Identity != got.plan.Identity || e.Rebuttal != nil || e.Judgement != nil ||
			(e.Conclusion != nil && (j.Slices > 0 || e.Conclusion.Review.Name != j.Reviewer))
	})
}

var errDoubtful = errors.New("hint: let each job upload its own file once and nothing else, and re-run all jobs")

// of returns the results of some of a reviewer's jobs, with an error unless there is exactly one for each.
func (got *shares) of(reviewer string, wanted func(job) bool) (found []share, err error) {
	var missing error
	for _, j := range got.plan.Jobs {
		if j.Reviewer != reviewer || !wanted(j) {
			continue
		}
		results := got.byJob[j.Name]
		if found = append(found, results...); len(results) > 1 {
			err = fmt.Errorf("the job %s has %d results\n%w", j.Name, len(results), errDoubtful)
		} else if len(results) == 0 && missing == nil {
			missing = fmt.Errorf("the job %s left no result\nhint: see its log, and re-run all jobs; answers that arrived are kept", j.Name)
		}
	}
	if got.foreign != "" {
		err = fmt.Errorf("%s is not the result of a job of this plan\n%w", got.foreign, errDoubtful)
	}
	return found, cmp.Or(err, missing)
}

// collectResults returns the entries to save, and one review for each reviewer with a job.
func (got *shares) collectResults() (entries []gate.Entry, reviews []gate.Review) {
	for _, j := range got.plan.Jobs {
		if j.Slices == 0 {
			found, review := got.verdictOf(j.Reviewer)
			entries, reviews = append(entries, found...), append(reviews, review)
		}
	}
	return entries, reviews
}

// verdictOf returns a reviewer's review, and its entries that are worth keeping.
func (got *shares) verdictOf(reviewer string) ([]gate.Entry, gate.Review) {
	found, err := got.of(reviewer, func(job) bool { return true })
	entries := entriesOf(found)
	if errors.Is(err, errDoubtful) {
		entries = objectionsIn(entries)
	}
	review := gate.Review{Verdict: gate.Blocked}
	if err != nil {
		review.Error = err.Error()
	} else if last := found[len(found)-1]; last.Error != "" {
		review.Error = last.Error
	} else {
		review = last.Review
	}
	review.Name = reviewer
	return entries, review
}

func entriesOf(results []share) (entries []gate.Entry) {
	for _, result := range results {
		entries = append(entries, result.Entries...)
	}
	return entries
}

// objectionsIn drops whatever could spare a model call or close a finding.
func objectionsIn(entries []gate.Entry) (objections []gate.Entry) {
	for _, e := range entries {
		if objection, found := extractObjection(e, func(gate.Mark) bool { return true }); found {
			objection.Conclusion = nil
			objections = append(objections, objection)
		}
	}
	return objections
}
