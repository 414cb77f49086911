package action

import (
	"context"

	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
)

const backupCaption = "A copy of the review's ledger. The gate restores it if the summary comment is edited or deleted.\n\n"

func (p *pullRun) backupCheckName() string { return p.target.name + ": ledger backup" }

// postBackup copies the ledger to a check run, which people can neither edit nor delete.
func (p *pullRun) postBackup(ctx context.Context) error {
	backup, err := p.board.ledger.Backup(github.MaxCheckText - len(backupCaption))
	if err != nil || backup == "" {
		return err
	}
	check := github.Check{Name: p.backupCheckName(), Conclusion: "neutral", Title: "Ledger backup", Summary: backupCaption + backup, URL: p.url}
	return p.client.PostCheck(ctx, p.pull.Head, check)
}

// restoreBackup merges the backups on anchor's commit into b. Like any ledger, one without a valid signature is unverified.
func (p *pullRun) restoreBackup(ctx context.Context, b *board, anchor ledger.Anchor) error {
	backups, err := p.client.ListCheckSummaries(ctx, anchor.Commit, p.backupCheckName())
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, backup := range backups {
		b.ledger.Merge(backup, nil)
		b.behind = true
	}
	return ignoreUnavailable(err)
}
