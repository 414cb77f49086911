package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
)

// selection is the flags that choose a change.
type selection struct {
	dir, scope, base, head string
}

func (s *selection) addFlags(cmd *cobra.Command) {
	addDirFlag(cmd, &s.dir)
	flags := cmd.Flags()
	flags.StringVar(&s.scope, "scope", "auto", "what to review: auto, branch, uncommitted or commit")
	flags.StringVar(&s.base, "base", "", "compare against `REF` instead of the default branch")
	flags.StringVar(&s.head, "head", "", "review `REF` instead of HEAD and the working tree")
	completeWith(cmd, "scope", "auto", "branch", "uncommitted", "commit")
}

func addDirFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVarP(dir, "directory", "C", ".", "work in the repository at `DIR`")
	cobra.CheckErr(cmd.MarkFlagDirname("directory"))
}

func completeWith(cmd *cobra.Command, flag string, words ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// open returns the repository, which the caller closes, and the change chosen in it.
func (s *selection) open(ctx context.Context, paths []string) (*evidence.Repo, evidence.Selection, error) {
	scope, err := evidence.ParseScope(s.scope)
	if err != nil {
		return nil, evidence.Selection{}, err
	}
	repo, err := evidence.Open(ctx, s.dir)
	if err != nil {
		return nil, evidence.Selection{}, err
	}
	chosen := evidence.Selection{Scope: scope, Base: strings.TrimSpace(s.base), Head: strings.TrimSpace(s.head)}
	for _, path := range paths {
		chosen.Paths = append(chosen.Paths, fromRoot(repo.Root, s.dir, path))
	}
	return repo, chosen, nil
}

// fromRoot reads a path as git does, from the current folder, and spells it from the repository's root.
// One that leads out of the repository is left for evidence to refuse.
func fromRoot(root, dir, path string) string {
	var full string
	if !filepath.IsAbs(path) {
		dir, _ = filepath.Abs(dir) // on failure the path stays as it is
		full = filepath.Join(resolved(dir), path)
	} else if info, err := os.Lstat(path); err == nil && info.IsDir() {
		full = resolved(path)
	} else {
		full = filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
	}
	relative, err := filepath.Rel(resolved(root), full)
	if err != nil {
		return path
	}
	return filepath.ToSlash(relative)
}

func resolved(dir string) string {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return dir
}
