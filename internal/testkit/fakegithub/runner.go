package fakegithub

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Event is what starts a workflow.
type Event struct {
	Name    string // such as pull_request; set it to pull_request_target to get that event
	Actor   string
	payload object
}

func newEvent(name, action, actor string, payload object) Event {
	payload["action"], payload["repository"], payload["sender"] = action, repository(), user(actor)
	return Event{name, actor, payload}
}

// Job is the files and variables that GitHub's runner gives to a step.
type Job struct {
	Dir string            // holds workspace, workflow, file_commands and runner_temp, like /github in a container
	Env map[string]string // with INPUT_GITHUB-TOKEN; add the other inputs

	server *Server
}

// Job prepares a step for an event.
func (s *Server) Job(event Event) *Job {
	j := &Job{Dir: s.t.TempDir(), server: s}
	s.mu.Lock()
	runID := strconv.FormatInt(s.nextID(), 10)
	s.mu.Unlock()
	j.Env = map[string]string{
		"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_REPOSITORY": Repository,
		"GITHUB_SERVER_URL": s.URL, "GITHUB_API_URL": s.URL + restRoot, "GITHUB_GRAPHQL_URL": s.URL + "/api/graphql",
		"GITHUB_EVENT_NAME": event.Name, "GITHUB_ACTOR": event.Actor, "GITHUB_RUN_ID": runID, "GITHUB_RUN_ATTEMPT": "1",
		"GITHUB_EVENT_PATH":   filepath.Join(j.Dir, "workflow", "event.json"),
		"GITHUB_OUTPUT":       filepath.Join(j.Dir, "file_commands", "output"),
		"GITHUB_STEP_SUMMARY": filepath.Join(j.Dir, "file_commands", "summary"),
		"GITHUB_WORKSPACE":    filepath.Join(j.Dir, "workspace"),
		"RUNNER_TEMP":         filepath.Join(j.Dir, "runner_temp"),
		"INPUT_GITHUB-TOKEN":  s.Token,
	}
	for _, folder := range []string{"workspace", "workflow", "file_commands", "runner_temp"} {
		j.check(os.Mkdir(filepath.Join(j.Dir, folder), 0o755))
	}
	payload, err := json.Marshal(event.payload)
	j.check(err)
	for variable, content := range map[string][]byte{"GITHUB_EVENT_PATH": payload, "GITHUB_OUTPUT": nil, "GITHUB_STEP_SUMMARY": nil} {
		j.check(os.WriteFile(j.Env[variable], content, 0o644))
	}
	return j
}

// Environ is Env in the form that exec.Cmd takes.
func (j *Job) Environ() []string {
	var variables []string
	for name, value := range j.Env {
		variables = append(variables, name+"="+value)
	}
	return variables
}

// Summary returns the job summary. One that the runner would drop fails the test.
func (j *Job) Summary() string {
	summary := j.read("summary")
	if len(summary) > 1<<20 {
		j.server.t.Errorf("the job summary has %d bytes, above the runner's 1 MiB", len(summary))
	}
	return summary
}

// Outputs reads the step's outputs as the runner does: the last value of each counts.
func (j *Job) Outputs() map[string]string {
	outputs := map[string]string{}
	for rest := strings.ReplaceAll(j.read("output"), "\r\n", "\n"); rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		if name, value, ok := strings.Cut(line, "="); ok && !strings.Contains(name, "<<") {
			outputs[name] = value
			continue
		}
		name, delimiter, _ := strings.Cut(line, "<<")
		var ended bool
		if outputs[name], rest, ended = strings.Cut(rest, "\n"+delimiter+"\n"); !ended {
			j.server.t.Errorf("the output %q has no end", name)
		}
	}
	return outputs
}

func (j *Job) read(name string) string {
	content, err := os.ReadFile(filepath.Join(j.Dir, "file_commands", name))
	j.check(err)
	return string(content)
}

func (j *Job) check(err error) {
	if err != nil {
		j.server.t.Error(err)
	}
}

var command = regexp.MustCompile(`^[\s\x{85}\p{Z}]*::([^\s:]+).*::|##\[([^\s\]]+).*\]`)

// Commands returns the name of each workflow command that the runner would find in a log, in either spelling.
func Commands(log string) []string {
	var names []string
	for line := range strings.FieldsFuncSeq(log, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if match := command.FindStringSubmatch(line); match != nil {
			names = append(names, match[1]+match[2])
		}
	}
	return names
}
