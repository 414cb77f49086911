package evidence

import (
	"errors"
	"fmt"
)

// The categories of an Error.
const (
	InvalidInput          = "invalid_input"
	NotARepository        = "not_a_git_repository"
	GitFailed             = "git_failed"
	BaseNotFound          = "base_not_found"
	HeadNotFound          = "head_not_found"
	DefaultBranchNotFound = "default_branch_not_found"
	UnsafeFileType        = "unsafe_untracked_type"
	SnapshotChanged       = "snapshot_changed"
	TooLarge              = "artifact_too_large"
)

var (
	// ErrNothingToReview is matched by the error for a selection that holds no change.
	ErrNothingToReview = errors.New("nothing to review")
	// ErrEarlierGone means that the objects of an earlier snapshot no longer exist.
	ErrEarlierGone = errors.New("the earlier snapshot is gone")

	errMissingObject = errors.New("missing object")
)

// Error is a failure with its cause and the next step.
type Error struct {
	Category, Cause, Hint string

	err error
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Cause
	}
	return e.Cause + "\nhint: " + e.Hint
}

func (e *Error) Unwrap() error { return e.err }

func invalid(hint, format string, args ...any) error {
	return &Error{Category: InvalidInput, Cause: fmt.Sprintf(format, args...), Hint: hint}
}

func missingObject(id string) error {
	return &Error{
		Category: GitFailed,
		Cause:    fmt.Sprintf("the repository lacks the object %s", id),
		Hint:     missingObjectHint,
		err:      errMissingObject,
	}
}

const missingObjectHint = "if this is a partial clone, run: git fetch --refetch --no-filter; otherwise check it with git fsck"

func changedMeanwhile(what string) error {
	return &Error{Category: SnapshotChanged, Cause: what + " changed while it was being captured", Hint: "run again"}
}

func malformed(command string) error {
	return &Error{Category: GitFailed, Cause: "unexpected output from git " + command, Hint: "use git 2.31 or later"}
}
