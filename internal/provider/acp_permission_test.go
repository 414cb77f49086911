package provider

import (
	"testing"

	"github.com/coder/acp-go-sdk"

	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestACPTask_PermitsOnlyLocationsInsideItsDirectories(t *testing.T) {
	repo, outside, links := gitrepo.New(t), gitrepo.New(t), gitrepo.New(t)
	repo.Write("src/file", "text")
	outside.Write("sub/file", "text")
	links.Symlink("repo", repo.Dir)
	for link, target := range map[string]string{
		"to-src": "src", "to-git": ".git", "to-dir": outside.Path("sub"), "to-file": outside.Path("sub/file"), "dangling": outside.Path("new"),
	} {
		repo.Symlink(link, target)
	}
	plan := acpTask(&attempt{cmd: process.Launch{Dir: links.Path("repo"), Folder: &process.Folder{}}}, Task{Access: Edit})
	for _, c := range []struct {
		kind     acp.ToolKind
		paths    []string
		expected bool
	}{
		{acp.ToolKindEdit, []string{"src/file", "./new/dir/file", "to-src/new", repo.Path("new"), links.Path("repo/new")}, true},
		{acp.ToolKindSearch, []string{"."}, true},
		{acp.ToolKindSearch, nil, true},
		{acp.ToolKindEdit, nil, false},
		{acp.ToolKindDelete, nil, false},
		{acp.ToolKindMove, nil, false},
		{acp.ToolKindEdit, []string{""}, false},
		{acp.ToolKindEdit, []string{"~/.profile"}, false},
		{acp.ToolKindEdit, []string{"to-file"}, false},
		{acp.ToolKindEdit, []string{"to-dir/new/file"}, false},
		{acp.ToolKindEdit, []string{"to-dir/../new"}, false},
		{acp.ToolKindEdit, []string{"dangling"}, false},
		{acp.ToolKindEdit, []string{"to-git/config"}, false},
		{acp.ToolKindEdit, []string{".GIT/config"}, false},
		{acp.ToolKindMove, []string{"src/file", "to-dir/new"}, false},
		{acp.ToolKindRead, []string{"to-file"}, false},
	} {
		call := acpCall{Kind: c.kind}
		for _, path := range c.paths {
			call.Locations = append(call.Locations, acpLocation{path})
		}
		if actual := plan.permits(call); actual != c.expected {
			t.Errorf("%s %q: expected %t, got %t", c.kind, c.paths, c.expected, actual)
		}
	}
}
