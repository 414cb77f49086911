package gate

// Result is the outcome of one round of review. Its JSON form is the output of `gtwy-gate run --format json`.
type Result struct {
	ID        string     `json:"id"`
	Decision  Decision   `json:"decision"`
	Identity  string     `json:"identity"`
	Change    Change     `json:"change"`
	Terms     Terms      `json:"terms"`
	Evidence  Evidence   `json:"evidence"`
	Reviewers []Review   `json:"reviewers"`        // one for each seat of the roster
	Findings  []Finding  `json:"findings"`         // open, merged, gravest first
	Closed    []Finding  `json:"closed,omitempty"` // earlier findings that were fixed or withdrawn on these bytes
	Judge     *Judgement `json:"judge,omitempty"`
	Round     int        `json:"round"`              // 1 for the first version of this change that was reviewed
	LeftOut   []string   `json:"left_out,omitempty"` // what makes this review partial, a sentence each
	Notices   []string   `json:"notices,omitempty"`  // what the reader should know, a sentence each
}

// Change says where the reviewed change sits in its repository.
type Change struct {
	Scope  string `json:"scope"`            // branch, uncommitted or commit
	Branch string `json:"branch,omitempty"` // empty on a detached HEAD
	Target string `json:"target,omitempty"` // the branch that it is meant for, without a remote's name
	Base   string `json:"base"`             // a commit, or the empty tree
	Head   string `json:"head,omitempty"`   // a commit; empty before the first one
	Tree   string `json:"tree"`             // the final tree
	Dirty  bool   `json:"dirty"`            // it includes work that is not in Head
}

// Terms are the conditions under which the reviewers were asked.
type Terms struct {
	Policy       string   `json:"policy,omitempty"` // where it was read, such as origin/main:.gtwy-gate.toml
	PolicySHA256 string   `json:"policy_sha256,omitempty"`
	Stance       Stance   `json:"stance"`
	MinSeverity  Severity `json:"min_severity"`
	Focus        string   `json:"focus,omitempty"`
	Judge        string   `json:"judge,omitempty"` // planned at the start
	JudgeTuning  Tuning   `json:"judge_tuning,omitzero"`
	JudgeUpload  bool     `json:"judge_upload,omitempty"` // the request allowed an API as the judge
	FullAccess   bool     `json:"full_access,omitempty"`  // reviewers had their native tools in the real checkout
}

// Evidence describes what the reviewers were given.
type Evidence struct {
	SHA256 string `json:"sha256"` // of the review-evidence.v2 artifact
	Files  []File `json:"files"`
	Parts  int    `json:"parts"`
}

// File is one changed file.
type File struct {
	Path       string `json:"path"`
	OldPath    string `json:"old_path,omitempty"` // of a rename
	Status     string `json:"status"`             // added, modified, deleted or renamed
	Shown      bool   `json:"shown"`
	Reason     string `json:"reason,omitempty"`     // why it was named instead of shown
	Superseded string `json:"superseded,omitempty"` // committed or staged, for content that a later layer hides
	Added      int    `json:"added"`                // lines
	Removed    int    `json:"removed"`
}

// Review is the outcome for one seat of the roster.
type Review struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Error   string  `json:"error"`  // the exact cause when it did not finish
	Reused  bool    `json:"reused"` // it stands from an earlier round; no model was called

	API          bool     `json:"api,omitempty"`     // a model behind an API, not a CLI
	Program      string   `json:"program,omitempty"` // what sat in the seat, such as gemini or agy
	Version      string   `json:"version,omitempty"`
	Model        string   `json:"model,omitempty"`
	Notes        []string `json:"notes,omitempty"`         // remarks that never block
	Inspected    []string `json:"inspected,omitempty"`     // what it says that it read
	Opened       []string `json:"opened,omitempty"`        // what the view saw it read
	PromptSHA256 []string `json:"prompt_sha256,omitempty"` // of each prompt that it answered
	Usage        Usage    `json:"usage"`                   // in this round
	EarlierUsage Usage    `json:"earlier_usage,omitzero"`  // of the answers that it reuses
	Milliseconds int64    `json:"duration_ms"`
}

// Usage is what model calls consumed, as far as the provider reports it.
type Usage struct {
	Calls        int     `json:"calls"`
	InputTokens  int64   `json:"input_tokens"` // cached ones included
	CachedTokens int64   `json:"cached_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd,omitempty"` // 0 when not reported
}

// Plus returns the sum of both usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		Calls:        u.Calls + other.Calls,
		InputTokens:  u.InputTokens + other.InputTokens,
		CachedTokens: u.CachedTokens + other.CachedTokens,
		OutputTokens: u.OutputTokens + other.OutputTokens,
		CostUSD:      u.CostUSD + other.CostUSD,
	}
}

// Usage is what this round consumed: the sum over the reviewers and the judge.
func (r Result) Usage() Usage {
	var total Usage
	for _, review := range r.Reviewers {
		total = total.Plus(review.Usage)
	}
	if r.Judge != nil {
		total = total.Plus(r.Judge.Usage)
	}
	return total
}

// Plan is what a review would send, without sending it.
type Plan struct {
	Identity string   `json:"identity"`
	Change   Change   `json:"change"`
	Terms    Terms    `json:"terms"`
	Evidence Evidence `json:"evidence"`
	Seats    []Seat   `json:"reviewers"`
	LeftOut  []string `json:"left_out,omitempty"`
	Notices  []string `json:"notices,omitempty"`
}

// Seat is one reviewer's share of a Plan.
type Seat struct {
	Name            string `json:"name"`
	Model           string `json:"model,omitempty"`
	Reused          bool   `json:"reused"` // its verdict stands from an earlier round
	Calls           int    `json:"calls"`  // without retries
	PromptBytes     int    `json:"prompt_bytes"`
	EstimatedTokens int    `json:"estimated_tokens"` // of the prompts; what it reads through the view comes on top
}

// Progress is one step in a running review. It never holds a model's text.
type Progress struct {
	Reviewer string
	Activity string  // such as "reading the repository"
	Done     int     // prompts answered so far
	Total    int     // prompts to answer
	Finished *Review // set on the reviewer's last step
}
