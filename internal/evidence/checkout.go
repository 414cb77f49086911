package evidence

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strings"
)

// Checkout is the state of a work tree. Two are equal if HEAD, the index and every file that git does not ignore are.
type Checkout struct {
	Head   string
	digest [sha256.Size]byte
}

// Checkout reads the state of the work tree. It may write to the folder scratch, which the caller deletes.
func (r *Repo) Checkout(ctx context.Context, scratch string) (Checkout, error) {
	if r.bare {
		return Checkout{}, invalid("run it in a work tree", "%q has no working tree", r.Root)
	}
	st, err := newStore(scratch, r.format, filepath.Join(r.CommonDir, "objects"))
	if err != nil {
		return Checkout{}, err
	}
	defer st.close()
	w, err := r.workTree(st).capture(ctx, nil, Limits{MaxBytes: math.MaxInt64})
	if err != nil {
		return Checkout{}, err
	}
	return Checkout{Head: w.head, digest: sha256.Sum256(fmt.Append(nil, w.layers()))}, nil
}

// FromFork reports whether the current branch was checked out from someone's pull request.
// Such a branch tracks the request's ref, or a repository by its address and not as a remote.
func (r *Repo) FromFork(ctx context.Context) (bool, error) {
	branch, err := r.git.output(ctx, "", "branch", "--show-current")
	if branch = strings.TrimSpace(branch); err != nil || branch == "" {
		return false, err
	}
	tracking, err := r.git.output(ctx, "", "config", "--get-regexp", `^branch\.`+regexp.QuoteMeta(branch)+`\.(merge|remote|pushremote)$`)
	if saidNo(err) {
		return false, nil
	}
	return regexp.MustCompile(` refs/(pull|merge-requests)/|remote \S+:`).MatchString(tracking), err
}
