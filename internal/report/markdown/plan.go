package markdown

import (
	"fmt"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
)

// Plan renders a dry run.
func Plan(plan gate.Plan) string {
	const a = allowance(Unlimited)
	seats := [][]string{{"Reviewer", "Model", "Prompts"}}
	for _, seat := range plan.Seats {
		seats = append(seats, []string{Cell(seat.Name), Cell(seat.Model), wording.Workload(seat)})
	}
	files := bullets(a, plan.Evidence.Files, func(file gate.File) string {
		extent := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
		if !file.Shown {
			extent = "**not shown**"
		}
		status := Text(file.Status)
		if file.OldPath != "" {
			status += " from " + Code(file.OldPath)
		}
		return wording.Join(Code(file.Path), status, extent, Text(wording.Caveat(file)))
	})
	return Join("## gtwy-gate: dry run", wording.Estimate(plan), a.remarks(plan.LeftOut, plan.Notices), table(seats),
		"### "+wording.Size(plan.Evidence), files,
		"<sub>"+wording.Join(Text(wording.Subject(plan.Change)), Text(wording.Terms(plan.Terms)), "identity "+Code(wording.Abbreviate(plan.Identity)))+"</sub>")
}
