package report

import (
	"fmt"
	"io"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

// WriteVerified describes a receipt that has passed every check, and the change in the repository that it is for.
func WriteVerified(w io.Writer, r gate.Receipt, signer string, change gate.Change) error {
	s := &sheet{terminal: detect(w)}
	fact := func(name, value string) { s.paragraph("  "+pad(name, len("Signed by  ")), piece{normal, value}) }
	end := wording.Abbreviate(change.Head)
	if change.Dirty {
		end = "the working tree"
	}
	s.flow("", piece{bold, "Receipt verified"})
	fact("Signed by", signer)
	fact("Issued", wording.Join(r.IssuedAt.Format(time.RFC3339), "gtwy-gate "+r.GateVersion))
	if r.Repository != "" {
		fact("For", fmt.Sprintf("%s#%d", r.Repository, r.PullRequest))
	}
	fact("Covers", wording.Join(wording.Abbreviate(change.Base)+" to "+end, "identity "+wording.Abbreviate(r.Identity)))
	fact("Review of", wording.Join(wording.Subject(r.Change), wording.Terms(r.Terms)))
	if r.Override != nil {
		fact("Override", "by "+r.Override.By+": "+r.Override.Reason)
	}

	result := gate.Result{Decision: r.Decision, Change: change, Reviewers: r.Reviewers, Findings: r.Findings}
	s.hidden(r.NotShown)
	s.remarks(r.LeftOut, nil)
	s.reviewers(result)
	s.decision(result)
	return writeLines(w, s.String())
}
