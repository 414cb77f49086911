package kit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

// Where the layers come from, and how large they may be.
const (
	BaselineFile    = "instructions.md"
	ProjectFile     = ".agents/gateway/config.toml"
	MaxFileBytes    = 64 << 10
	MaxRequestBytes = 16 << 10
)

// Context is the instructions of one request.
type Context struct {
	Digest string  `json:"contextDigest"` // of Text, so the same on every machine
	Scope  string  `json:"scope"`         // the project's folder
	Layers []Layer `json:"provenance"`
	Text   string  `json:"instructions"`
}

// Layer says where some of the instructions came from.
type Layer struct {
	Name   string `json:"layer"`
	Source string `json:"source"`
	SHA256 string `json:"sha256"`
	Bytes  int    `json:"bytes"`
}

// Compile layers the committed baseline, the project that dir is in, and the request's own instructions.
// With an empty dir there is no project.
func Compile(ctx context.Context, settings config.Kit, dir, instructions string) (Context, error) {
	if len(instructions) > MaxRequestBytes {
		return Context{}, fmt.Errorf("requestInstructions is over the limit of %d bytes\nhint: move the rest into the prompt", MaxRequestBytes)
	}
	baseline, err := readBaseline(ctx, settings.BaselinePath)
	if err != nil {
		return Context{}, fmt.Errorf("the Kit's baseline in %s: %w", settings.BaselinePath, err)
	}
	var c Context
	c.add("baseline", "The user's standing instructions", filepath.Join(settings.BaselinePath, BaselineFile), baseline)
	if dir != "" {
		if c.Scope, err = projectRoot(ctx, dir); err != nil {
			return Context{}, err
		}
		project, err := readProject(c.Scope)
		if err != nil {
			return Context{}, fmt.Errorf("%s: %w", filepath.Join(c.Scope, ProjectFile), err)
		}
		c.add("project", "The project's instructions", filepath.Join(c.Scope, ProjectFile), project)
	}
	c.add("request", "Instructions for this request", "requestInstructions", instructions)
	c.Digest = digest(c.Text)
	return c, nil
}

// Wrap puts the instructions before a prompt.
func (c Context) Wrap(prompt string) string { return c.Text + "# The request\n\n" + prompt }

func (c *Context) add(name, heading, source, text string) {
	if text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")); text != "" {
		c.Text += "# " + heading + "\n\n" + text + "\n\n"
		c.Layers = append(c.Layers, Layer{Name: name, Source: source, SHA256: digest(text), Bytes: len(text)})
	}
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func readBaseline(ctx context.Context, path string) (string, error) {
	unusable := errors.New("it is not a git repository with a committed " + BaselineFile +
		"\nhint: clone or create one there, or set personal_config.baseline_path")
	repo, err := evidence.Open(ctx, path)
	if err != nil {
		return "", unusable
	}
	defer repo.Close()
	if actual, _ := filepath.EvalSymlinks(path); actual != filepath.Clean(repo.Root) {
		return "", unusable // a folder inside some other repository
	}
	data, err := repo.ReadFile(ctx, "HEAD", BaselineFile, MaxFileBytes)
	if failure, known := errors.AsType[*evidence.Error](err); known && failure.Category == evidence.InvalidInput {
		return "", err
	}
	if err != nil {
		return "", unusable
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	return text, err
}

// projectRoot is the top of the repository that dir is in, or else dir.
func projectRoot(ctx context.Context, dir string) (string, error) {
	repo, err := evidence.Open(ctx, dir)
	if failure, known := errors.AsType[*evidence.Error](err); known && failure.Category == evidence.NotARepository {
		return dir, nil
	}
	if err != nil {
		return "", err
	}
	defer repo.Close()
	return repo.Root, nil
}

// readProject follows no link out of the project.
func readProject(dir string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	info, err := root.Stat(ProjectFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil || !info.Mode().IsRegular() || info.Size() > MaxFileBytes {
		return "", fmt.Errorf("it is not a file of at most %d KiB inside the project\nhint: make it one, or remove it", MaxFileBytes>>10)
	}
	var project struct {
		Instructions string `toml:"instructions"`
	}
	data, err := root.ReadFile(ProjectFile)
	if err == nil {
		err = tomlfile.Decode(data, &project, nil)
	}
	return project.Instructions, err
}
