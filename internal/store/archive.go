package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// Review is a stored result.
type Review struct {
	Thread review.Thread
	At     time.Time // when it was decided
	Result gate.Result
}

// SaveResult implements [review.Archive]. Saving an id again, as after a judge has spoken, replaces its result.
func (s *Store) SaveResult(ctx context.Context, thread review.Thread, result gate.Result) error {
	body, err := encode(result)
	if err != nil {
		return err
	}
	_, err = s.exec(ctx, `
		INSERT INTO results (id, owner, repository, root, work_tree, target, branch, identity, at, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (id) DO UPDATE SET body = excluded.body WHERE results.owner = excluded.owner`,
		result.ID, s.owner, []byte(thread.Repository.Path), thread.Repository.Root, []byte(thread.WorkTree),
		[]byte(thread.Target), []byte(thread.Branch), result.Identity, time.Now().UnixNano(), body)
	return err
}

const selectReviews = `SELECT repository, root, work_tree, target, branch, at, body FROM results WHERE owner = $1`

func scanReview(rows *sql.Rows) (r Review, err error) {
	var at int64
	var workTree, body sql.RawBytes
	t := &r.Thread
	if err = rows.Scan(&t.Repository.Path, &t.Repository.Root, &workTree, &t.Target, &t.Branch, &at, &body); err != nil {
		return r, err
	}
	// Schema 3 did not record the work tree. The main one holds the git directory.
	r.At, t.WorkTree = time.Unix(0, at), cmp.Or(string(workTree), strings.TrimSuffix(t.Repository.Path, string(filepath.Separator)+".git"))
	return r, json.Unmarshal(body, &r.Result)
}

// Review returns the review with the given id, or an error that is ErrNotFound.
func (s *Store) Review(ctx context.Context, id string) (Review, error) {
	found, err := first(ctx, s, scanReview, selectReviews+` AND id = $2`, s.owner, tidyID(id))
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("review %q is %w\nhint: gtwy-gate log lists the ids", id, err)
	}
	return found, err
}

// tidyID reads an id as people paste it. What PostgreSQL would refuse as text matches nothing.
func tidyID(id string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(strings.ToLower(strings.TrimSpace(id)), "?"), "\x00", "?")
}

// Filter chooses among reviews. An empty field matches all.
type Filter struct {
	Repository review.Repository
	Identity   string
	Limit      int
}

// Reviews returns the reviews that match, newest first.
func (s *Store) Reviews(ctx context.Context, filter Filter) ([]Review, error) {
	args := []any{s.owner}
	// addArgument returns the placeholder of a new argument.
	addArgument := func(value any) string {
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	}
	var common string
	if filter.Identity != "" {
		common = ` AND identity = ` + addArgument(filter.Identity)
	}
	order := ` ORDER BY at DESC, id`
	if filter.Limit > 0 {
		order += ` LIMIT ` + addArgument(filter.Limit)
	}
	switch repository := filter.Repository; {
	case repository.Root != "":
		// Each half can be read from an index in order, which a plain OR cannot.
		selectIDs := func(condition string) string {
			return `SELECT id FROM (SELECT id FROM results WHERE owner = $1 AND ` + condition + common + order + `) AS half`
		}
		byRoot := selectIDs(`root = ` + addArgument(repository.Root))
		byPath := selectIDs(`root = '' AND repository = ` + addArgument([]byte(repository.Path)))
		common = ` AND id IN (` + byRoot + ` UNION ALL ` + byPath + `)`
	case repository.Path != "":
		common += ` AND repository = ` + addArgument([]byte(repository.Path))
	}
	return list(ctx, s, scanReview, selectReviews+common+order, args...)
}

// ReviewWithFinding returns the repository's newest review in which the finding is open.
func (s *Store) ReviewWithFinding(ctx context.Context, repository review.Repository, finding string) (Review, error) {
	hasFinding := func(r Review) bool {
		return slices.ContainsFunc(gate.Unmerge(r.Result.Findings), func(f gate.Finding) bool { return f.ID == tidyID(finding) })
	}
	for limit := 8; ; limit *= 8 {
		reviews, err := s.Reviews(ctx, Filter{Repository: repository, Limit: limit})
		if err != nil {
			return Review{}, err
		}
		if i := slices.IndexFunc(reviews, hasFinding); i >= 0 {
			return reviews[i], nil
		}
		if len(reviews) < limit {
			return Review{}, fmt.Errorf("finding %q is %w for this repository\nhint: copy the id from the last review: gtwy-gate show", finding, ErrNotFound)
		}
	}
}
