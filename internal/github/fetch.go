package github

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Wanted is what to fetch.
type Wanted struct {
	Head     string   // a commit
	Base     string   // the commit to compare it with; empty for the tip of the first branch
	Branches []string // kept under refs/remotes/origin/; the last is taken as the default branch
	Others   []string // more commits
}

// Mirror is a bare repository with the history of some commits, and the whole
// snapshots of those, of their merge base and of the commits from there to the head.
// It holds no token, and git can't reach the network from it unasked.
type Mirror struct {
	Dir  string
	Tips map[string]string // the commit of each branch

	client *Client
}

// Fetch makes a mirror in an empty folder. The commits come first and alone,
// so that the merge base is exact without every old version of every file.
func (c *Client) Fetch(ctx context.Context, dir string, want Wanted) (*Mirror, error) {
	m := &Mirror{Dir: dir, Tips: map[string]string{}, client: c}
	format := map[int]string{40: "sha1", 64: "sha256"}[len(want.Head)]
	if _, err := m.git(ctx, nil, "init", "--quiet", "--bare", "--template=", "--object-format="+format); err != nil {
		return nil, err
	}
	commits := slices.DeleteFunc(append([]string{want.Head, want.Base}, want.Others...), func(id string) bool { return id == "" })
	var refspecs, refs []string
	for _, branch := range want.Branches {
		refs = append(refs, "refs/remotes/origin/"+branch)
		refspecs = append(refspecs, "+refs/heads/"+branch+":refs/remotes/origin/"+branch)
	}
	if err := m.fetch(ctx, "--filter=tree:0", slices.Concat(refspecs, commits)); err != nil {
		return nil, err
	}
	tips, err := m.git(ctx, nil, append([]string{"rev-parse"}, refs...)...)
	if err != nil {
		return nil, err
	}
	for i, branch := range want.Branches {
		m.Tips[branch] = tips[i]
	}
	if want.Base == "" {
		want.Base = tips[0]
	}
	bases, err := m.git(ctx, nil, "merge-base", "--all", want.Base, want.Head)
	if err != nil {
		return nil, fmt.Errorf("%.7s and %.7s have no merge base (%w)\nhint: rebase the pull request onto its base branch", want.Base, want.Head, err)
	}
	trees, err := m.trees(ctx, slices.Concat(commits, tips, bases)...)
	if err != nil {
		return nil, err
	}
	last := len(refs) - 1
	if _, err := m.git(ctx, nil, "symbolic-ref", "refs/remotes/origin/HEAD", refs[last]); err != nil {
		return nil, err
	}
	// The credential scan compares each commit that the default branch lacks with its parents.
	// In one pack with the other snapshots, these cost only the objects that differ.
	args := []string{"log", "--boundary", "--no-show-signature", "--format=%T", want.Head, "^" + tips[last]}
	if len(bases) == 1 {
		args = append(args, "^"+bases[0])
	}
	intermediate, err := m.git(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	return m, m.fetch(ctx, "--no-filter", slices.Compact(slices.Sorted(slices.Values(slices.Concat(trees, intermediate)))))
}

// AddSnapshots fetches the whole snapshots of some trees, and of those among
// some commits that the mirror has, in one attempt: GitHub may have dropped what a force-push left behind.
func (m *Mirror) AddSnapshots(ctx context.Context, trees, commits []string) error {
	invalid := func(id string) bool { return !objectID.MatchString(id) }
	if len(trees) == 0 || slices.ContainsFunc(slices.Concat(trees, commits), invalid) {
		return nil
	}
	more, err := m.trees(ctx, append([]string{"--ignore-missing"}, commits...)...)
	if err != nil {
		return err
	}
	return m.fetchOnce(ctx, "--no-filter", slices.Concat(trees, more))
}

// IsMerge reports whether a commit's tree is exactly what merging two others gives, with no conflict.
func (m *Mirror) IsMerge(ctx context.Context, commit, ours, theirs string) (bool, error) {
	merged, err := m.git(ctx, nil, "merge-tree", "--write-tree", "--no-messages", ours, theirs)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("%w\nhint: checking a merge takes git 2.38 or later", err)
	}
	trees, err := m.trees(ctx, commit)
	return err == nil && slices.Equal(merged, trees), err
}

// Namesake returns another branch whose name differs from this one's in letter case alone, or "".
func (m *Mirror) Namesake(ctx context.Context, branch string) (string, error) {
	words, err := m.git(ctx, m.remote(), "ls-remote", "--heads", "origin")
	for _, word := range words {
		if other, isRef := strings.CutPrefix(word, "refs/heads/"); isRef && other != branch && strings.EqualFold(other, branch) {
			return other, nil
		}
	}
	return "", err
}

func (m *Mirror) trees(ctx context.Context, commits ...string) ([]string, error) {
	// Unlike rev-parse, log doesn't need the trees that it names.
	return m.git(ctx, nil, append([]string{"log", "--no-walk", "--no-show-signature", "--format=%T"}, commits...)...)
}

func (m *Mirror) fetch(ctx context.Context, filter string, wants []string) error {
	config := m.client.config
	for attempt := 1; ; attempt++ {
		err := m.fetchOnce(ctx, filter, wants)
		if err == nil {
			return nil
		}
		if attempt == 3 || ctx.Err() != nil {
			return fmt.Errorf("could not fetch from %s: %w\nhint: check that the job has `contents: read`, and re-run it", m.client.URL(), err)
		}
		config.Waiting(time.Second, err)
		if err := config.Clock.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

func (m *Mirror) fetchOnce(ctx context.Context, filter string, wants []string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-maintenance", filter, "--stdin", "origin"}
	_, err := m.gitWithInput(ctx, m.remote(), strings.Join(wants, "\n")+"\n", args...)
	return err
}

// remote is the settings that let one git command reach GitHub. They travel in
// its environment, so the token is in no argument list and no file.
func (m *Mirror) remote() [][2]string {
	config := m.client.config
	header := "http." + config.ServerURL + "/.extraHeader"
	return [][2]string{
		{"remote.origin.url", m.client.URL() + ".git"},
		{"remote.origin.promisor", "true"},
		{"remote.origin.partialCloneFilter", "tree:0"},
		{header, ""}, // drops any that the runner has set
		{header, "Authorization: Basic " + BasicCredential(config.Token)},
		{"credential.helper", ""},
		{"core.hooksPath", os.DevNull},
		{"protocol.version", "2"},
		{"fetch.negotiationAlgorithm", "noop"}, // having a commit here doesn't mean having its files
		{"http.lowSpeedLimit", "1"},
		{"http.lowSpeedTime", "300"},
	}
}

// BasicCredential is a token in the form in which git sends it, which is just as secret.
func BasicCredential(token string) string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}

// git runs a command in the mirror and returns the words that it printed.
func (m *Mirror) git(ctx context.Context, settings [][2]string, args ...string) ([]string, error) {
	return m.gitWithInput(ctx, settings, "", args...)
}

func (m *Mirror) gitWithInput(ctx context.Context, settings [][2]string, stdin string, args ...string) ([]string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = m.Dir, strings.NewReader(stdin), time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		// Other GIT_ variables could redirect git, or make it trace the token.
		return strings.HasPrefix(variable, "INPUT_") || (strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_SSL_"))
	})
	cmd.Env = append(cmd.Env, "GIT_DIR="+m.Dir, "GIT_TERMINAL_PROMPT=0", fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
	for i, setting := range settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w", args[0], errors.Join(err, wordsOf(&stderr)))
	}
	return strings.Fields(string(out)), nil
}

func wordsOf(stderr *bytes.Buffer) error {
	if words := strings.TrimSpace(stderr.String()); words != "" {
		return errors.New(words)
	}
	return nil
}
