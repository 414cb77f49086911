package action

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/sethvargo/go-githubactions"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/report"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// The runner's limits, in bytes.
const (
	maxJobSummary = 1<<20 - 1024
	maxAnnotation = 4096
)

// runner is GitHub's runner as a step sees it: variables, a log and files. It keeps text from becoming a command.
type runner struct {
	actions *githubactions.Action
	log     io.Writer
	secrets []string
}

var secretName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD)$`)

func newRunner(environ []string, log io.Writer) *runner {
	r := &runner{log: &patientWriter{to: log}}
	variables := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if variables[name] = value; secretName.MatchString(name) {
			r.secrets = append(r.secrets, value)
		}
	}
	r.actions = githubactions.New(githubactions.WithWriter(r.log), githubactions.WithGetenv(func(name string) string { return variables[name] }))
	return r
}

// patientWriter takes one write at a time and reports no failure: a lost log must not cost the status.
type patientWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *patientWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.to.Write(p)
	return len(p), nil
}

// input also reads the spelling with underscores, since some shells drop a variable with a hyphen.
func (r *runner) input(name string) string {
	return cmp.Or(r.actions.GetInput(name), r.actions.GetInput(strings.ReplaceAll(name, "-", "_")))
}

func (r *runner) redact(text string) string { return secret.Redact(text, r.secrets...) }

// redacted returns a copy of a value with no secret in any of its strings.
func redacted[T any](r *runner, value T) (clean T, err error) {
	strings := json.MarshalToFunc(func(e *jsontext.Encoder, s string) error { return e.WriteToken(jsontext.String(r.redact(s))) })
	encoded, err := json.Marshal(value, json.WithMarshalers(strings), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = json.Unmarshal(encoded, &clean)
	}
	return clean, err
}

func (r *runner) inert(text string) string { return report.WithoutCommands(plain.Text(r.redact(text))) }

func (r *runner) logf(format string, args ...any) {
	r.actions.Infof("%s", r.inert(fmt.Sprintf(format, args...)))
}

// logResult prints every finding in full. The log is the one place with no size limit.
func (r *runner) logResult(result gate.Result) {
	var text strings.Builder
	_ = report.Write(&text, report.Text, result) // a Builder takes every write
	r.logf("%s", strings.ReplaceAll(text.String(), "`"+rebutCommand[1:], "`"+rebutCommand))
}

func (r *runner) warn(err error) { r.annotate("warning", err.Error(), nil) }

func (r *runner) annotate(level, message string, properties githubactions.CommandProperties) {
	for name, value := range properties {
		properties[name] = r.inert(value)
	}
	r.actions.IssueCommand(&githubactions.Command{Name: level, Message: plain.Shorten(r.inert(message), maxAnnotation), Properties: properties})
}

// output is never text from a change or a model: the library would let a line break in it add more outputs.
type output struct{ name, value string }

func (r *runner) writeFiles(summary string, outputs []output) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // how the library reports a failed write
			err = fmt.Errorf("could not write the job summary and outputs: %v\nhint: check the runner's disk, and re-run the job", cause)
		}
	}()
	if r.actions.Getenv("GITHUB_STEP_SUMMARY") != "" {
		r.actions.AddStepSummary(r.redact(summary))
	}
	if r.actions.Getenv("GITHUB_OUTPUT") != "" {
		for _, o := range outputs {
			r.actions.SetOutput(o.name, o.value)
		}
	}
	return nil
}
