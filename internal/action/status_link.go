package action

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/ledger"
)

// statusLink is the data in the query of a status's URL. Unlike a comment, a status can't be edited or deleted.
type statusLink struct {
	identity     string   // of the approved change
	requirements []string // that the approval meets; see digestRequirements

	anchor      ledger.Anchor // the zero Anchor for none
	hasState    bool          // anchor, openCount and gaps also cover the pull request's earlier commits
	openCount   int           // findings in the ledger that are open
	gaps        []gap
	resolvedIDs []string // of gaps

	planID string // of the matrix plan that the run follows
}

const listSeparator = "."

func (l statusLink) encode(runURL string) string {
	query := url.Values{}
	set := func(key string, values ...string) {
		if value := strings.Join(values, listSeparator); value != "" {
			query.Set(key, value)
		}
	}
	set("change", l.identity)
	set("requirements", l.requirements...)
	if l.anchor != (ledger.Anchor{}) {
		set("ledger", l.anchor.String())
	}
	if l.hasState {
		set("open", strconv.Itoa(l.openCount))
	}
	var gaps []string
	for _, g := range l.gaps {
		gaps = append(gaps, g.String())
	}
	set("missing", gaps...)
	set("resolved", l.resolvedIDs...)
	set("plan", l.planID)
	return strings.TrimSuffix(runURL+"?"+query.Encode(), "?")
}

// parseStatusLink treats an invalid parameter as absent.
func parseStatusLink(status github.Status) statusLink {
	_, rawQuery, _ := strings.Cut(status.URL, "?")
	query, _ := url.ParseQuery(rawQuery)
	split := func(key string) []string {
		return strings.Fields(strings.ReplaceAll(query.Get(key), listSeparator, " "))
	}
	link := statusLink{identity: query.Get("change"), requirements: split("requirements"), resolvedIDs: split("resolved"), planID: query.Get("plan")}
	if anchor, ok := ledger.ParseAnchor(query.Get("ledger")); ok {
		link.anchor = anchor
	}
	if count, err := strconv.Atoi(query.Get("open")); err == nil {
		link.hasState, link.openCount = true, count
	}
	for _, text := range split("missing") {
		if g, ok := parseGap(text); ok {
			link.gaps = append(link.gaps, g)
		}
	}
	return link
}
