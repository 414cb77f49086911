package review

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Rebut returns the entries that put a rebuttal before a finding's reviewer in
// the next round; append them to the Memory that history came from. It applies
// only to the finding with the given id. The same rebuttal
// gives the same entries, so repeating it buys no further hearing.
func Rebut(history gate.History, rebuttal gate.Rebuttal) ([]gate.Entry, error) {
	rebuttal.Finding, rebuttal.Text = strings.ToLower(strings.TrimSpace(rebuttal.Finding)), strings.TrimSpace(rebuttal.Text)
	switch {
	case rebuttal.Text == "":
		return nil, errors.New("the rebuttal is empty\nhint: say why the finding is mistaken, with evidence that the reviewer can check")
	case len(rebuttal.Text) > gate.MaxRebuttalBytes:
		return nil, fmt.Errorf("the rebuttal is %d bytes long, and the limit is %d\nhint: point to files instead of quoting them", len(rebuttal.Text), gate.MaxRebuttalBytes)
	}
	identities := map[string]string{}
	for _, e := range history {
		for _, m := range e.Marks {
			identities[m.Finding.ID] = e.Identity
		}
	}
	if _, known := identities[rebuttal.Finding]; !known {
		return nil, fmt.Errorf("no reviewer has raised a finding %q\nhint: copy the id from the last review; preflight's findings are closed by changing the file, or by not_secret in the policy", rebuttal.Finding)
	}
	id := gate.Digest(rebuttal.Finding, rebuttal.Author, rebuttal.Text)[:16]
	return []gate.Entry{{ID: id, At: time.Now().UTC(), Identity: identities[rebuttal.Finding], Rebuttal: &rebuttal}}, nil
}
