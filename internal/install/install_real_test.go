//go:build real

package install_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gtwy-gate/gtwy-gate/internal/install"
	"github.com/gtwy-gate/gtwy-gate/internal/provider"
)

// serveRegistry points npm at a registry with versions 1.0.0 and 2.0.0 of a program that prints its version.
func serveRegistry(t *testing.T, pkg provider.Package) {
	manifest := func(host, version string) string {
		return fmt.Sprintf(`{"name":%q,"version":%q,"bin":{%q:"cli"},"dist":{"tarball":"http://%s/%[2]s.tgz"}}`,
			pkg.NPM, version, filepath.Base(pkg.Executable("")), host)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		version, isTarball := strings.CutSuffix(r.URL.Path[1:], ".tgz")
		if !isTarball {
			fmt.Fprintf(w, `{"name":%q,"dist-tags":{"latest":"2.0.0"},"versions":{"1.0.0":%s,"2.0.0":%s}}`,
				pkg.NPM, manifest(r.Host, "1.0.0"), manifest(r.Host, "2.0.0"))
		} else if err := writeTarball(w, manifest(r.Host, version), "#!/bin/sh\necho "+version); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("npm_config_cache", t.TempDir())
	// The registry is set for the whole machine, as a company would set it.
	prefix := t.TempDir()
	if err := os.CopyFS(prefix, fstest.MapFS{"etc/npmrc": {Data: []byte("registry=" + server.URL)}}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("npm_config_prefix", prefix)
	for _, name := range []string{"npm_config_registry", "NPM_CONFIG_REGISTRY"} {
		t.Setenv(name, "")
	}
	t.Setenv("npm_config_noproxy", "127.0.0.1")
}

func writeTarball(w io.Writer, manifest, program string) error {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	return errors.Join(archive.AddFS(fstest.MapFS{
		"package/package.json": {Data: []byte(manifest), Mode: 0o644},
		"package/cli":          {Data: []byte(program), Mode: 0o755},
	}), archive.Close(), zipped.Close())
}

func TestRealNPMInstallsExactlyOrChangesNothing(t *testing.T) {
	pkg := provider.Packages()[0]
	pkg.NPM = "scripted-cli"
	serveRegistry(t, pkg)
	dir := filepath.Join(t.TempDir(), "my clis", pkg.Name)
	for _, step := range []struct{ asked, installed string }{{"1.0.0", "1.0.0"}, {"9.0.0", "1.0.0"}, {"2.0.0", "2.0.0"}} {
		pkg.Version = step.asked
		if install.Present(dir, pkg) {
			t.Errorf("%s is present before it was installed", step.asked)
		}
		err := install.Into(t.Context(), dir, pkg)
		if works := step.asked == step.installed; (err == nil) != works || install.Present(dir, pkg) != works {
			t.Errorf("installing %s: %v", step.asked, err)
		}
		if printed, err := exec.Command(pkg.Executable(dir)).Output(); strings.TrimSpace(string(printed)) != step.installed {
			t.Errorf("after asking for %s the program printed %q, %v", step.asked, printed, err)
		}
		if beside, _ := os.ReadDir(filepath.Dir(dir)); len(beside) != 1 {
			t.Errorf("left behind: %v", beside)
		}
	}
}
