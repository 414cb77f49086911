package preflight

import (
	"fmt"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
)

// ReportCredentials returns a blocker for each credential, without ID and Reviewers, up to maxPerFile for one path.
// None has Source, since the rest of the line may be a credential that the detector does not know.
func ReportCredentials(credentials []evidence.Credential) []gate.Finding {
	totals, counts := map[string]int{}, map[string]int{}
	for _, c := range credentials {
		totals[c.Path]++
	}
	var findings []gate.Finding
	for _, c := range credentials {
		if counts[c.Path]++; counts[c.Path] > maxPerFile {
			continue
		}
		f := describeCredential(c)
		if omitted := totals[c.Path] - maxPerFile; counts[c.Path] == maxPerFile && omitted > 0 {
			f.Issue += fmt.Sprintf(" There are %d more.", omitted)
		}
		findings = append(findings, f)
	}
	return findings
}

func describeCredential(c evidence.Credential) gate.Finding {
	f := gate.Finding{Severity: gate.Blocker, Path: c.Path, Issue: "The change adds " + c.Kind + "."}
	location := "It is in"
	if c.Line > 0 {
		location = fmt.Sprintf("It is at line %d of", c.Line)
	}
	switch {
	case c.Path == "":
		f.Issue += fmt.Sprintf(" It is in the message of commit %.12s.", c.Commit)
		f.RequiredAction = fmt.Sprintf("Reword that commit, as with `git rebase -i %.12s~`.", c.Commit)
	case c.Commit != "":
		f.Issue += fmt.Sprintf(" %s the version in commit %.12s, which stays in the history.", location, c.Commit)
		f.RequiredAction = fmt.Sprintf("Remove it from that commit, as with `git rebase -i %.12s~`.", c.Commit)
	case c.Layer == "staged":
		f.Issue += " " + location + " the staged version, which a later edit supersedes."
		f.RequiredAction = "Stage the file again, or unstage it with `git rm --cached`."
	case c.Layer != "":
		f.Issue += " " + location + " the committed version, which a later edit supersedes."
		f.RequiredAction = "Amend or rewrite the commit that adds it."
	default:
		f.Line = c.Line
		f.RequiredAction = "Remove it, or untrack and ignore the file. If it is committed, rewrite that commit: a later commit leaves it in the history."
	}
	f.RequiredAction += " Revoke it if it has been pushed."
	if c.Path != "" {
		f.RequiredAction += " If it is not a secret, list the file under `not_secret` in " + gate.PolicyFile + " on the target branch."
	}
	return f
}
