// Package review is the engine. The Action, the CLI and the MCP server each
// translate their input into a Request, and render the same gate.Result.
package review

import (
	"context"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

// Engine reviews changes. Only Providers is required; without a Memory every round is a first one.
type Engine struct {
	Providers *provider.Registry
	Memory    Memory
	Archive   Archive
	// Identify returns the Repository under which Memory and Archive know repo. If it is nil, the path alone is used.
	Identify func(ctx context.Context, repo *evidence.Repo) (Repository, error)
	// Objects is where uncommitted work that was reviewed is kept, in a folder
	// named for each round, so that the next round can show what changed since.
	Objects string
}

// Request says what to review, and on what terms.
type Request struct {
	ID        string // for the Result; empty for a new one
	Repo      *evidence.Repo
	Selection evidence.Selection
	Target    string  // the branch that the change is meant for; empty for the repository's default
	Policy    Policy  // the target's
	Override  *Policy // used in place of Policy; where it asks for less, the review is partial

	Reviewers    []string // in place of the policy's roster
	AddReviewers []string // beside it
	Stance       gate.Stance
	Focus        string
	Judge        string // in place of the policy's
	DeferJudge   bool   // plan the judge, and leave it to a later call of Engine.Judge

	// AllowAPIUpload is the user's consent to send the change to a reviewer or judge that is an API.
	AllowAPIUpload bool
	// FullAccess is the user's word that CLIs may use their own tools and MCP servers in the checkout. Policy cannot give it.
	FullAccess bool
	Fork       bool // the change may come from a fork, which rules FullAccess out

	Description string // a pull request's title and description
	Report      string // the output of a verification command

	// Published says that the change is a pull request. All that Memory
	// returns then applies to it, and the roster is never guessed.
	Published bool
}

// Limits on the free text of a Request, in bytes.
const (
	MaxFocus  = 20_000
	MaxReport = 1 << 20
)

// Repository identifies a repository: by its history where Root is known, and else by its path.
type Repository struct {
	Path string // the git directory that all its work trees share
	Root string // its first commit; empty in a shallow clone and before the first commit
}

// Thread says where a review took place.
type Thread struct {
	Repository Repository
	WorkTree   string
	Target     string
	Branch     string
}

// listDirectories returns the directories that no model's process may open.
func (t Thread) listDirectories() []string { return []string{t.WorkTree, t.Repository.Path} }

// ReplayOf starts the target of a replay, which no branch can be named.
const ReplayOf = "replay of "

// Hears reports whether what was said on the same change for a target counts in t. A replay keeps to itself.
func (t Thread) Hears(target string) bool {
	return target == t.Target || (!strings.HasPrefix(target, ReplayOf) && !strings.HasPrefix(t.Target, ReplayOf))
}

// Memory keeps the history of reviews from one round to the next. It is called from several goroutines.
type Memory interface {
	// Load returns, oldest first, candidates for [gate.History.Select]: at least the entries of identity and of
	// each identity that has an entry with one of keys, and those that mark or rebut their findings.
	Load(ctx context.Context, thread Thread, identity string, keys gate.Fingerprints) (gate.History, error)
	// Append returns once the entry would survive the end of this process.
	// An entry whose ID is already there changes nothing.
	Append(ctx context.Context, thread Thread, entry gate.Entry) error
}

// Archive keeps what was sent and decided, for people to look up. It is called from several goroutines.
type Archive interface {
	SavePrompt(ctx context.Context, sha256 string, text []byte) error
	SaveResult(ctx context.Context, thread Thread, result gate.Result) error
}
