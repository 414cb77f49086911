// Package scaffold sets a repository up for the Action: its policy, its workflow and a signing key.
package scaffold

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/plain"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

// WorkflowFile is the workflow's path from the root of a repository.
const WorkflowFile = ".github/workflows/gtwy-gate.yml"

//go:embed *.tmpl
var templates embed.FS

// keyVariables says where each CLI in the Action's image finds its API key.
var keyVariables = map[string]string{"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY", "grok": "XAI_API_KEY"}

// Options are the user's choices. Each may be empty.
type Options struct {
	Reviewers []string
	Action    string // what the workflow's step uses
	Advisory  bool
}

// setup is what the templates are filled with.
type setup struct {
	Options
	Unreleased bool     // Action names a branch, for want of a release
	Bootstrap  bool     // the default branch has no policy yet
	Keys       []string // variables that hold the reviewers' API keys
	Absent     []string // reviewers that the image lacks
	Files      []string

	SigningSecret, SigningKey, PublicKey string
}

// Init writes what the repository lacks, and tells out what it did and what is left to do. It replaces no file.
func Init(ctx context.Context, repo *evidence.Repo, providers *provider.Registry, options Options, out io.Writer) error {
	if repo.Root == repo.CommonDir {
		return errors.New("this repository is bare\nhint: run it in a clone that has a work tree")
	}
	s := setup{Options: options, Files: []string{gate.PolicyFile, WorkflowFile}, SigningSecret: "GTWY_GATE_SIGNING_KEY"}
	if err := errors.Join(s.chooseAction(), s.chooseReviewers(repo.Root, providers)); err != nil {
		return err
	}
	inForce, err := review.LocalPolicy(ctx, repo)
	if err != nil {
		return err
	}
	s.Bootstrap = inForce.Source == ""
	if s.SigningKey, s.PublicKey, err = signingKey(repo.Root); err != nil {
		return err
	}
	for i, name := range []string{"policy.toml.tmpl", "workflow.yml.tmpl"} {
		switch err := s.create(repo.Root, s.Files[i], name); {
		case errors.Is(err, fs.ErrExist):
			fmt.Fprintf(out, "Kept %s, which was already there.\n", s.Files[i])
		case err != nil:
			return fmt.Errorf("writing %s: %w", s.Files[i], err)
		default:
			fmt.Fprintf(out, "Wrote %s.\n", s.Files[i])
		}
	}
	fmt.Fprintf(out, "The signing key is %s, outside the work tree.\n", plain.Line(s.SigningKey))
	return s.render(out, "steps.txt.tmpl")
}

func (s *setup) chooseAction() error {
	if s.Action = strings.TrimSpace(s.Action); s.Action == "" {
		s.Action, s.Unreleased = "gtwy-gate/gtwy-gate@"+version.Ref(), version.Ref() != version.String()
	}
	if !regexp.MustCompile(`^\w[\w.-]*/[\w./-]+@[\w./-]+$`).MatchString(s.Action) {
		return fmt.Errorf("%q does not name an action\nhint: write it as OWNER/REPOSITORY@REF", s.Action)
	}
	return nil
}

// chooseReviewers follows a policy that is already there, so that the workflow passes the keys that it needs.
func (s *setup) chooseReviewers(root string, providers *provider.Registry) (err error) {
	if s.Reviewers, err = gate.ParseReviewers(s.Reviewers); err != nil {
		return err
	}
	policy, err := review.ReadPolicyFile(filepath.Join(root, gate.PolicyFile))
	blame := policy.Blame // before a new roster is put into it
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if policy.Reviewers = s.Reviewers; len(s.Reviewers) == 0 {
			policy.Reviewers = []string{"claude", "codex", "gemini"}
		}
	case err != nil:
		return err
	case len(policy.Reviewers) == 0 || (len(s.Reviewers) > 0 && !slices.Equal(s.Reviewers, policy.Reviewers)):
		return fmt.Errorf("%s is already there, and its roster is %s\nhint: name the reviewers in that file, and leave out --reviewers",
			gate.PolicyFile, cmp.Or(strings.Join(policy.Reviewers, ", "), "empty"))
	}
	s.Reviewers = policy.Reviewers

	for _, name := range policy.Named() {
		if variable, inImage := keyVariables[name]; inImage {
			s.Keys = append(s.Keys, variable)
		} else if name != gate.Preflight {
			if _, err := providers.Lookup(name); err != nil {
				return blame(name, err)
			}
			s.Absent = append(s.Absent, name)
		}
	}
	return nil
}

// create follows no link out of the work tree.
func (s *setup) create(workTree, file, name string) error {
	root, err := os.OpenRoot(workTree)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(file), 0o755); err != nil {
		return errors.New(err.Error()) // not to be taken for the file itself being there
	}
	created, err := root.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(s.render(created, name), created.Close())
}

func (s *setup) render(w io.Writer, name string) error {
	functions := template.FuncMap{"join": strings.Join, "quote": shellQuote}
	return template.Must(template.New(name).Delims("<%", "%>").Funcs(functions).ParseFS(templates, name)).Execute(w, s)
}

func shellQuote(word string) string {
	return "'" + strings.ReplaceAll(plain.Line(word), "'", `'\''`) + "'"
}
