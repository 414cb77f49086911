package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

// The kinds of workspace.
const (
	gitKind    = "git"
	folderKind = "folder"
)

// addWorkspaceTools adds nothing over stdio, where a caller can name any folder.
func addWorkspaceTools(s *Server) {
	if !s.remote {
		return
	}
	alias := text("alias", "").required()
	addTool(s, tool{name: "workspace_list", description: "The aliases that workspace takes.", readOnly: true}, listWorkspaces)
	addTool(s, tool{name: "workspace_get", description: "A workspace's kind, branch and state.", parameters: []parameter{alias}, readOnly: true},
		func(ctx context.Context, c *call, args struct{ Alias string }) (reply, error) {
			return c.describeWorkspace(ctx, args.Alias)
		})
	if len(s.settings.Workspaces.Roots) == 0 || !s.hasJobs() {
		return
	}
	addTool(s, tool{
		name: "workspace_create", description: "Make an empty workspace. Needs the admin scope.",
		parameters: []parameter{
			alias, text("root", "One of allowed_roots").required(), text("slug", "The new folder's name").required(),
			choice("kind", "Default git", gitKind, folderKind), flag("setDefault", ""),
		},
	}, createWorkspace)
	addTool(s, tool{
		name: "workspace_register_existing_repo", description: "Give a repository under an allowed root an alias. Needs the admin scope.",
		parameters: []parameter{alias, text("path", "Absolute").required(), flag("setDefault", "")},
	}, registerWorkspace)
}

type aliased struct {
	Alias string `json:"alias"`
}

func listWorkspaces(ctx context.Context, c *call, _ struct{}) (reply, error) {
	all, err := c.server.workspaces(ctx)
	body := struct {
		Success    bool      `json:"success"`
		Enabled    bool      `json:"enabled"`
		Default    *string   `json:"default"`
		Workspaces []aliased `json:"workspaces"`
		Roots      []aliased `json:"allowed_roots"`
	}{Success: true, Enabled: len(all)+len(c.server.settings.Workspaces.Roots) > 0, Workspaces: []aliased{}, Roots: []aliased{}}
	for _, w := range all {
		if body.Workspaces = append(body.Workspaces, aliased{w.Alias}); w.Default {
			body.Default = &w.Alias
		}
	}
	for _, root := range c.server.settings.Workspaces.Roots {
		body.Roots = append(body.Roots, aliased{root.Alias})
	}
	return reply{body: body}, err
}

type workspaceState struct {
	Alias   string `json:"alias"`
	Kind    string `json:"kind"`
	Default bool   `json:"default"`
	Branch  string `json:"branch,omitempty"`
	Dirty   bool   `json:"dirty"`
}

func (c *call) describeWorkspace(ctx context.Context, alias string) (reply, error) {
	w, err := c.server.workspace(ctx, strings.TrimSpace(alias))
	if err != nil {
		return reply{}, err
	}
	state := workspaceState{Alias: w.Alias, Kind: folderKind, Default: w.Default}
	if repo, found := c.server.openRepository(ctx, w.Path); found {
		defer repo.Close()
		work, err := repo.ReadWorkState(ctx)
		if err != nil {
			return reply{}, err
		}
		state.Kind, state.Branch, state.Dirty = gitKind, work.Branch, work.Dirty
	}
	return reply{body: struct {
		Success   bool           `json:"success"`
		Workspace workspaceState `json:"workspace"`
	}{true, state}}, nil
}

// openRepository opens the repository that the workspace at dir holds. The caller closes it.
func (s *Server) openRepository(ctx context.Context, dir string) (_ *evidence.Repo, found bool) {
	repo, err := evidence.Open(ctx, dir)
	if err != nil {
		return nil, false
	}
	if !s.confines(dir, repo) {
		repo.Close()
		return nil, false
	}
	return repo, true
}

func (s *Server) holdsRepository(ctx context.Context, dir string) bool {
	repo, found := s.openRepository(ctx, dir)
	if found {
		repo.Close()
	}
	return found
}

// initRepository runs git init in dir, regardless of GIT_DIR and similar variables.
func initRepository(ctx context.Context, dir string) error {
	cmd := exec.CommandContext(ctx, "git", "init", "--quiet")
	cmd.Dir, cmd.Env = dir, slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG")
	})
	_, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return refuse(evidence.GitFailed, "git init: %s", strings.TrimSpace(string(exit.Stderr)))
	}
	return err
}

type newWorkspaceArgs struct {
	Alias, Root, Slug, Kind, Path string
	SetDefault                    bool
}

// admitWorkspace checks what creating and registering have in common, and returns the workspace without its path.
func (c *call) admitWorkspace(args newWorkspaceArgs) (store.Workspace, error) {
	alias, err := config.ParseAlias(args.Alias)
	switch settings := c.server.settings; {
	case !c.admin:
		err = refuse(forbidden, "adding a workspace needs the scope %s\nhint: ask the operator for it, or use one from workspace_list", settings.Remote.AdminScope)
	case err != nil:
		err = refuse(invalidInput, "%v", err)
	case c.server.isConfigured(alias):
		err = aliasTaken(alias)
	case args.SetDefault && settings.Workspaces.Default != "":
		err = refuse(forbidden, "the operator has made %q the default workspace\nhint: leave setDefault out", settings.Workspaces.Default)
	}
	return store.Workspace{Alias: alias, Default: args.SetDefault}, err
}

func aliasTaken(alias string) error {
	return refuse(invalidInput, "there is already a workspace %q\nhint: choose another alias", alias)
}

func (c *call) addWorkspace(ctx context.Context, w store.Workspace) error {
	err := c.store.AddWorkspace(ctx, w)
	if errors.Is(err, store.ErrExists) {
		return aliasTaken(w.Alias)
	}
	return err
}

func createWorkspace(ctx context.Context, c *call, args newWorkspaceArgs) (reply, error) {
	w, err := c.admitWorkspace(args)
	if err != nil {
		return reply{}, err
	}
	if w.Path, err = c.server.makeFolder(args.Root, args.Slug); err != nil {
		return reply{}, err
	}
	if args.Kind != folderKind {
		err = initRepository(ctx, w.Path)
	}
	if err == nil {
		err = c.addWorkspace(ctx, w)
	}
	if err != nil {
		return reply{}, errors.Join(err, os.RemoveAll(w.Path))
	}
	return c.describeWorkspace(ctx, w.Alias)
}

// makeFolder makes a folder directly under an allowed root. It never adopts one that is there, nor follows a link.
func (s *Server) makeFolder(rootAlias, slug string) (string, error) {
	roots := s.settings.Workspaces.Roots
	i := slices.IndexFunc(roots, func(root config.Folder) bool { return strings.EqualFold(root.Alias, strings.TrimSpace(rootAlias)) })
	if i < 0 {
		return "", refuse(notFound, "there is no root %.80q\nhint: workspace_list has the allowed_roots", rootAlias)
	}
	name, err := config.ParseAlias(slug)
	if err != nil {
		return "", refuse(invalidInput, "slug: %v", err)
	}
	root, err := filepath.EvalSymlinks(roots[i].Path)
	if err == nil {
		err = os.Mkdir(filepath.Join(root, name), 0o750)
	}
	if errors.Is(err, fs.ErrExist) {
		err = refuse(invalidInput, "%q already exists in that root\nhint: choose another slug, or register it", name)
	}
	return filepath.Join(root, name), err
}

func registerWorkspace(ctx context.Context, c *call, args newWorkspaceArgs) (reply, error) {
	w, err := c.admitWorkspace(args)
	if err != nil {
		return reply{}, err
	}
	// One answer for every failure, so that it tells nothing of what lies outside the roots.
	w.Path, err = filepath.EvalSymlinks(strings.TrimSpace(args.Path))
	if err != nil || !filepath.IsAbs(w.Path) || !c.server.underRoot(w.Path) || !c.server.holdsRepository(ctx, w.Path) {
		return reply{}, refuse(forbidden, "the path is not that of a repository under an allowed root\nhint: give the whole path of its top folder; links must not lead out of the root")
	}
	if err := c.addWorkspace(ctx, w); err != nil {
		return reply{}, err
	}
	return c.describeWorkspace(ctx, w.Alias)
}

// withoutPaths names workspaces, roots and the state directory by aliases in a refusal for a remote caller.
func (c *call) withoutPaths(ctx context.Context, message string) string {
	if !c.remote {
		return message
	}
	all, _ := c.server.workspaces(ctx) // the roots below still cover the registered ones
	for _, root := range c.server.settings.Workspaces.Roots {
		all = append(all, store.Workspace{Alias: root.Alias, Path: root.Path})
	}
	if dir, err := config.StateDir(); err == nil {
		all = append(all, store.Workspace{Alias: "state directory", Path: dir})
	}
	slices.SortFunc(all, func(a, b store.Workspace) int { return len(b.Path) - len(a.Path) })
	for _, w := range all {
		message = strings.ReplaceAll(message, w.Path, fmt.Sprintf("<%s>", w.Alias))
	}
	return message
}
