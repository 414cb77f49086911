package hook

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Push is one ref that git is about to update.
type Push struct {
	LocalRef, Commit        string
	RemoteRef, RemoteCommit string // RemoteCommit is empty for a new ref
}

// ReadPushes reads what git pipes to a pre-push hook. It leaves out tags, notes and deletions.
func ReadPushes(r io.Reader) ([]Push, error) {
	var pushes []Push
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		fields := strings.Fields(lines.Text())
		last := len(fields) - 3 // the local side is any revision, and may hold spaces
		if len(fields) == 0 {
			continue
		} else if last < 1 {
			return nil, fmt.Errorf("%.100q is not a line that git gives a pre-push hook\nhint: gtwy-gate hook install sets this command up", lines.Text())
		}
		push := Push{strings.Join(fields[:last], " "), objectID(fields[last]), fields[last+1], objectID(fields[last+2])}
		if push.bringsChange() {
			pushes = append(pushes, push)
		}
	}
	return pushes, lines.Err()
}

// PreCommitPushes reads the one ref that the pre-commit framework tells its hooks of.
func PreCommitPushes() ([]Push, error) {
	push := Push{LocalRef: os.Getenv("PRE_COMMIT_LOCAL_BRANCH"), RemoteRef: os.Getenv("PRE_COMMIT_REMOTE_BRANCH")}
	push.Commit, push.RemoteCommit = cmp.Or(os.Getenv("PRE_COMMIT_TO_REF"), push.LocalRef), os.Getenv("PRE_COMMIT_FROM_REF")
	switch {
	case push.Commit == "":
		return nil, errors.New("pre-commit named nothing that is being pushed\nhint: this hook belongs to the pre-push stage")
	case !push.bringsChange():
		return nil, nil
	}
	return []Push{push}, nil
}

// objectID is empty for git's row of zeros.
func objectID(field string) string {
	if strings.Trim(field, "0") == "" {
		return ""
	}
	return field
}

func (p Push) bringsChange() bool {
	return p.Commit != "" && !strings.HasPrefix(p.RemoteRef, "refs/tags/") && !strings.HasPrefix(p.RemoteRef, "refs/notes/")
}

// Head names what is pushed as a user would give it to --head: by its branch, so that a review continues that branch's rounds.
func (p Push) Head() string {
	branch, isBranch := strings.CutPrefix(p.LocalRef, "refs/heads/")
	switch {
	case isBranch && !strings.HasPrefix(branch, "-"):
		return branch
	case isBranch || p.LocalRef == "HEAD":
		return p.LocalRef
	}
	return p.Commit
}
