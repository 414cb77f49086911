package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/evidence"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/review"
)

// evidenceFacts describes a review's artifact and its first prompt, without their text.
type evidenceFacts struct {
	SchemaVersion    string  `json:"schemaVersion"`
	Complete         bool    `json:"complete"` // of what was selected; nothing is ever cut
	Identity         string  `json:"identity"`
	SHA256           string  `json:"sha256"`
	ByteLength       int     `json:"byteLength"`
	PromptSHA256     *string `json:"promptSha256"` // null when no model is asked
	PromptByteLength int     `json:"promptByteLength"`
	artifactScope
	Files    []artifactFile `json:"files"`
	NotShown []gate.File    `json:"notShown,omitempty"`
	Stance   gate.Stance    `json:"stance"`
}

type artifactScope struct {
	RequestedMode       string  `json:"requestedMode"`
	ResolvedMode        string  `json:"resolvedMode"`
	BaseRef             *string `json:"baseRef"`
	BaseSHA             string  `json:"baseSha"`
	BaseTipSHA          *string `json:"baseTipSha"`
	HeadSHA             *string `json:"headSha"`
	MergeBaseSHA        *string `json:"mergeBaseSha"`
	WorkingTreeIncluded bool    `json:"workingTreeIncluded"`
}

type artifactFile struct {
	Path   string `json:"path"`
	Source string `json:"source"`
}

// byteCount is a writer that only counts.
type byteCount int

func (c *byteCount) Write(data []byte) (int, error) {
	*c += byteCount(len(data))
	return len(data), nil
}

func factsOf(ctx context.Context, round *review.Round) (evidenceFacts, error) {
	plan := round.Plan()
	facts := evidenceFacts{Complete: true, Identity: plan.Identity, SHA256: plan.Evidence.SHA256, NotShown: wording.Hidden(plan.Evidence), Stance: plan.Terms.Stance}
	var artifactBytes, promptBytes byteCount
	artifact, sink := io.Pipe()
	defer artifact.Close()
	go func() { sink.CloseWithError(round.Snapshot().WriteArtifact(ctx, sink)) }()
	counted := io.TeeReader(artifact, &artifactBytes)
	if err := facts.readOpening(json.NewDecoder(counted)); err != nil {
		return facts, err
	}
	if _, err := io.Copy(io.Discard, counted); err != nil {
		return facts, err
	}
	hash := sha256.New()
	err := round.WriteOpening(io.MultiWriter(hash, &promptBytes))
	if facts.ByteLength, facts.PromptByteLength = int(artifactBytes), int(promptBytes); promptBytes > 0 {
		facts.PromptSHA256 = new(fmt.Sprintf("%x", hash.Sum(nil)))
	}
	return facts, err
}

// readOpening reads the members that come before the artifact's patches, in the order that its format fixes.
func (f *evidenceFacts) readOpening(artifact *json.Decoder) error {
	if _, err := artifact.Token(); err != nil {
		return err
	}
	for _, member := range []any{&f.SchemaVersion, &f.artifactScope, new(struct{}), &f.Files} {
		if _, err := artifact.Token(); err != nil {
			return err
		}
		if err := artifact.Decode(member); err != nil {
			return err
		}
	}
	return nil
}

// checkSize applies a caller's own limits, of which 0 is none.
func (f evidenceFacts) checkSize(artifactLimit, promptLimit int) error {
	const tooLarge = "the %s has %d bytes, and %s is %d\nhint: raise it or leave it out; a large change is reviewed in parts"
	switch {
	case artifactLimit > 0 && f.ByteLength > artifactLimit:
		return refuse(evidence.TooLarge, tooLarge, "artifact", f.ByteLength, "maxArtifactBytes", artifactLimit)
	case promptLimit > 0 && f.PromptByteLength > promptLimit:
		return refuse("prompt_too_large", tooLarge, "prompt", f.PromptByteLength, "maxPromptBytes", promptLimit)
	}
	return nil
}
