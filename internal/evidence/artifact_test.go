package evidence

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/gitrepo"
)

func TestArtifactToTheByte(t *testing.T) {
	r := gitrepo.New(t)
	r.Write("new", "<é\u2028>\x1b\"\n")
	r.Chmod("new", 0o600)
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	want := strings.NewReplacer("STATUS", digest("? new\x00"), "FILE", digest("<é\u2028>\x1b\"\n"), "SEPARATOR", "\u2028", "EMPTY", `{
    "paths": [],
    "encoding": "utf8",
    "byteLength": 0,
    "sha256": "`+digest("")+`",
    "content": ""
  }`).Replace(`{
  "schemaVersion": "review-evidence.v2",
  "scope": {
    "requestedMode": "auto",
    "resolvedMode": "uncommitted",
    "baseRef": null,
    "baseSha": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "baseTipSha": null,
    "headSha": null,
    "mergeBaseSha": null,
    "workingTreeIncluded": true,
    "hasCommittedChanges": false,
    "paths": []
  },
  "workingTree": {
    "hasStagedChanges": false,
    "hasUnstagedChanges": false,
    "hasUntrackedChanges": true,
    "untrackedCount": 1,
    "statusSha256": "STATUS"
  },
  "files": [
    {
      "path": "new",
      "source": "untracked"
    }
  ],
  "committedPatch": EMPTY,
  "stagedPatch": EMPTY,
  "unstagedPatch": EMPTY,
  "untrackedFiles": [
    {
      "path": "new",
      "mode": 384,
      "encoding": "utf8",
      "byteLength": 10,
      "sha256": "FILE",
      "content": "<éSEPARATOR>\u001b\"\n"
    }
  ]
}`)
	if got := string(artifactOf(t, capture(t, r, Selection{}))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEachPatchChoosesItsEncoding(t *testing.T) {
	r := layered(t)
	r.Append("b.txt", "caf\xe9\n")
	a := parseArtifact(t, capture(t, r, Selection{}))
	if a.StagedPatch.Encoding != "utf8" || a.UnstagedPatch.Encoding != "base64" || !strings.HasSuffix(a.UnstagedPatch.bytes(t), "+caf\xe9\n") {
		t.Errorf("got %+v", a)
	}
}

func TestPathsSortByUTF16(t *testing.T) {
	want := []string{"bad\xff", "a", "a/b", "é", "😀", "\uFB01"} // the first is spelled in quotes
	if got := sortedPaths(slices.Sorted(slices.Values(want))); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
