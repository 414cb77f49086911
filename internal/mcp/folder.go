package mcp

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
)

// folder turns a call's workingDir and workspace into a folder that exists. With neither it is
// the default workspace, and failing that empty: never the server's own folder.
func (c *call) folder(ctx context.Context, workingDir, workspace string) (string, error) {
	workingDir, workspace = strings.TrimSpace(workingDir), strings.TrimSpace(workspace)
	switch {
	case workingDir == "":
		found, err := c.server.workspace(ctx, workspace)
		return found.Path, err
	case c.remote:
		return "", refuse(forbidden, "a remote caller cannot name a folder by its path\nhint: pass workspace, with an alias from workspace_list")
	case workspace != "":
		return "", refuse(invalidInput, "both workingDir and workspace are given\nhint: pass one of them")
	case !filepath.IsAbs(workingDir):
		return "", refuse(invalidInput, "workingDir %.200q is a relative path\nhint: give the whole path", workingDir)
	case !isFolder(workingDir):
		return "", refuse(invalidInput, "workingDir %.200q is not a folder\nhint: give a folder that exists", workingDir)
	}
	return filepath.Clean(workingDir), nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// workspaces lists the configured workspaces, then the registered ones. Configuration wins over both an alias and the default.
func (s *Server) workspaces(ctx context.Context) ([]store.Workspace, error) {
	configured := s.settings.Workspaces
	var all []store.Workspace
	for _, repo := range configured.Repos {
		all = append(all, store.Workspace{Alias: repo.Alias, Path: repo.Path, Default: repo.Alias == configured.Default})
	}
	if len(configured.Roots) == 0 {
		return all, nil
	}
	registered, err := s.store.Workspaces(ctx)
	for _, w := range registered {
		if !s.isConfigured(w.Alias) {
			w.Default = w.Default && configured.Default == ""
			all = append(all, w)
		}
	}
	return all, err
}

func (s *Server) isConfigured(alias string) bool {
	return slices.ContainsFunc(s.settings.Workspaces.Repos, func(repo config.Folder) bool { return repo.Alias == alias })
}

// workspace finds a usable workspace by its alias. Without an alias it returns the default one, if there is one.
func (s *Server) workspace(ctx context.Context, alias string) (store.Workspace, error) {
	all, err := s.workspaces(ctx)
	if err != nil {
		return store.Workspace{}, err
	}
	var aliases []string
	for _, w := range all {
		if strings.EqualFold(w.Alias, alias) || (alias == "" && w.Default) {
			return w, s.checkWorkspace(w)
		}
		aliases = append(aliases, w.Alias)
	}
	switch {
	case alias == "":
		return store.Workspace{}, nil
	case len(aliases) == 0:
		return store.Workspace{}, refuse(notFound, "there is no workspace %.80q, nor any other\nhint: add it to config.toml as [[workspaces.repos]], or locally pass workingDir", alias)
	}
	return store.Workspace{}, refuse(notFound, "there is no workspace %.80q\nhint: %s", alias, spelling.Advice(alias[:min(len(alias), 80)], aliases))
}

// checkWorkspace looks again at each use: since it was registered, a folder may have become a link, or lost its root.
func (s *Server) checkWorkspace(w store.Workspace) error {
	if !isFolder(w.Path) {
		return refuse(notFound, "the folder of workspace %q is not on this machine\nhint: the operator has to restore it", w.Alias)
	}
	if s.isConfigured(w.Alias) {
		return nil
	}
	if actual, err := filepath.EvalSymlinks(w.Path); err != nil || actual != w.Path || !s.underRoot(actual) {
		return refuse(forbidden, "workspace %q leads out of the allowed roots\nhint: the operator has to restore its folder", w.Alias)
	}
	return nil
}

// underRoot reports whether path resolves to a location below one of the allowed roots.
func (s *Server) underRoot(path string) bool {
	return slices.ContainsFunc(s.settings.Workspaces.Roots, func(root config.Folder) bool {
		components, _ := process.ResolveInside([]string{root.Path}, path)
		return len(components) > 0
	})
}
