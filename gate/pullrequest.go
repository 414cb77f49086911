package gate

import (
	"slices"
	"strings"
)

// PullRequests is the part of a policy that applies on GitHub alone.
type PullRequests struct {
	Drafts         bool   `toml:"drafts"`          // review drafts too
	Description    bool   `toml:"description"`     // show reviewers the title and description
	TrustedAuthors Logins `toml:"trusted_authors"` // reviewed unasked, like those with write permission
	AutoMaxBytes   int64  `toml:"auto_max_bytes"`  // a larger change waits until someone asks for its review
	Overriders     Logins `toml:"overriders"`      // may override, like repository admins
}

func defaultPullRequests() PullRequests { return PullRequests{AutoMaxBytes: 1 << 20} }

// Logins are GitHub accounts, in any letter case and with or without an @.
type Logins []string

// Has reports whether an account is among them.
func (l Logins) Has(login string) bool {
	return login != "" && slices.ContainsFunc(l, func(named string) bool {
		return strings.EqualFold(strings.TrimPrefix(strings.TrimSpace(named), "@"), login)
	})
}
