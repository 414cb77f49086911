package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

type logOptions struct {
	dir, format string
	limit       int
	all, calls  bool
}

// logLine is one review in the JSON form of the log.
type logLine struct {
	ID         string        `json:"id"`
	At         time.Time     `json:"at"`
	Repository string        `json:"repository"`
	Decision   gate.Decision `json:"decision"`
	Identity   string        `json:"identity"`
	Change     gate.Change   `json:"change"`
	Round      int           `json:"round"`
	Reviewers  []string      `json:"reviewers"`
	Findings   int           `json:"findings"`
	Usage      gate.Usage    `json:"usage"`
}

func newLogCommand() *cobra.Command {
	var o logOptions
	cmd := &cobra.Command{
		Use:   "log",
		Short: "List this repository's reviews, newest first",
		Args:  cobra.NoArgs,
		RunE:  o.run,
	}
	addDirFlag(cmd, &o.dir)
	cmd.Flags().IntVarP(&o.limit, "limit", "n", 20, "list at most `N`; 0 for all")
	cmd.Flags().BoolVar(&o.all, "all", false, "list the reviews of every repository")
	cmd.Flags().BoolVar(&o.calls, "calls", false, "list the MCP server's tool calls instead")
	cmd.Flags().StringVar(&o.format, "format", "text", "text or json")
	completeWith(cmd, "format", "text", "json")
	return cmd
}

func (o *logOptions) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	format, err := spelling.Choose("format", o.format, report.Text, report.JSON)
	if err != nil {
		return err
	}
	if o.limit < 0 {
		return fmt.Errorf("--limit is %d\nhint: give a number above zero, or 0 for all", o.limit)
	}
	kept, err := openStore(ctx)
	if err != nil {
		return err
	}
	defer kept.Close()
	if o.calls {
		return o.listCalls(cmd, kept, format)
	}
	return o.listReviews(cmd, kept, format)
}

func (o *logOptions) listCalls(cmd *cobra.Command, kept *store.Store, format report.Format) error {
	calls, err := kept.Calls(cmd.Context(), o.limit)
	if err != nil {
		return err
	}
	if format == report.JSON {
		return report.WriteJSON(cmd.OutOrStdout(), calls)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WHEN\tTOOL\tOUTCOME\tMS\tJOB\tCALLER")
	for _, c := range calls {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\n", c.At.Local().Format(time.DateTime), c.Tool, c.Outcome, c.Milliseconds, c.Job, plain.Line(c.Owner))
	}
	return table.Flush()
}

func (o *logOptions) listReviews(cmd *cobra.Command, kept *store.Store, format report.Format) (err error) {
	ctx, filter := cmd.Context(), store.Filter{Limit: o.limit}
	if !o.all {
		if filter.Repository, err = repositoryAt(ctx, kept, o.dir); err != nil {
			return err
		}
	}
	reviews, err := kept.Reviews(ctx, filter)
	if err != nil {
		return err
	}
	lines := make([]logLine, len(reviews))
	for i, r := range reviews {
		lines[i] = newLogLine(r)
	}
	switch {
	case format == report.JSON:
		return report.WriteJSON(cmd.OutOrStdout(), lines)
	case len(lines) == 0:
		fmt.Fprintln(cmd.ErrOrStderr(), "No reviews yet. Start one with gtwy-gate run.")
		return nil
	}
	return o.writeTable(cmd.OutOrStdout(), lines)
}

func newLogLine(stored store.Review) logLine {
	r := stored.Result
	line := logLine{
		ID: r.ID, At: stored.At, Repository: strings.TrimSuffix(stored.Thread.Repository.Path, string(filepath.Separator)+".git"),
		Decision: r.Decision, Identity: r.Identity, Change: r.Change, Round: r.Round, Findings: len(gate.Unmerge(r.Findings)), Usage: r.Usage(),
	}
	for _, review := range r.Reviewers {
		line.Reviewers = append(line.Reviewers, review.Name)
	}
	return line
}

func (o *logOptions) writeTable(w io.Writer, lines []logLine) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tWHEN\tDECISION\tROUND\tFINDINGS\tREVIEWERS\tCHANGE")
	for _, line := range lines {
		change := wording.Subject(line.Change)
		if o.all {
			change = line.Repository + ": " + change
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\t%s\n", line.ID, line.At.Format("2006-01-02 15:04"), line.Decision,
			line.Round, line.Findings, strings.Join(line.Reviewers, ","), plain.Line(change))
	}
	return table.Flush()
}

// repositoryAt returns the name under which the store knows the repository that holds dir.
func repositoryAt(ctx context.Context, kept *store.Store, dir string) (review.Repository, error) {
	repo, err := evidence.Open(ctx, dir)
	if err != nil {
		return review.Repository{}, err
	}
	defer repo.Close()
	return kept.Identify(ctx, repo)
}
