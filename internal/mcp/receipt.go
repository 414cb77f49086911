package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/job"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/report/markdown"
	"github.com/gtwy-gate/gtwy-gate/internal/report/wording"
	"github.com/gtwy-gate/gtwy-gate/internal/store"
	"github.com/gtwy-gate/gtwy-gate/internal/version"
)

func addReceiptTool(s *Server) {
	addTool(s, tool{
		name: "validation_receipt", description: "The record of a finished review. Its attestation is a file for gtwy-gate verify.", readOnly: true, needsJobs: true,
		parameters: []parameter{validationID().required(), choice("format", "", "json", "markdown"), flag("includeRawResponses", "Add each reviewer's findings in full")},
	}, validationReceipt)
}

type receiptReply struct {
	Status       string          `json:"status"` // minted or pending
	ValidationID string          `json:"validationId"`
	Note         string          `json:"note,omitempty"`
	MintedAt     time.Time       `json:"mintedAt,omitzero"`
	Receipt      *reviewReceipt  `json:"receipt,omitempty"`
	Attestation  json.RawMessage `json:"attestation,omitempty"`
	Signed       bool            `json:"signed"`
	RawResponses []seatAnswer    `json:"rawResponses,omitempty"`
}

type reviewReceipt struct {
	SchemaVersion   string        `json:"schemaVersion"`
	ValidationID    string        `json:"validationId"`
	Owner           string        `json:"ownerPrincipal"`
	MintedAt        time.Time     `json:"mintedAt"`
	Intent          string        `json:"intent"`
	Models          []string      `json:"models"`
	Report          receiptReport `json:"report"`
	HumanReadable   string        `json:"humanReadable"`
	CanonicalSHA256 string        `json:"canonicalSha256"` // of Report, as RFC 8785 writes it
}

type receiptReport struct {
	ValidationID        string          `json:"validationId"`
	Status              job.State       `json:"status"`
	Decision            gate.Decision   `json:"decision"`
	Identity            string          `json:"identity"`
	EvidenceSHA256      string          `json:"evidenceSha256"`
	ModelList           []string        `json:"modelList"`
	PerModelOutputs     []normalized    `json:"perModelOutputs"`
	FinalRecommendation string          `json:"finalRecommendation"`
	Limitations         []string        `json:"limitations"`
	Synthesis           *gate.Judgement `json:"synthesis"`
}

func validationReceipt(ctx context.Context, c *call, args struct {
	ValidationID, Format string
	IncludeRawResponses  bool
}) (reply, error) {
	stored, err := c.decided(ctx, args.ValidationID)
	if err == nil {
		err = c.checkJudged(ctx, stored.Result)
	}
	if err != nil && classify(err).Category == undecided {
		return reply{body: receiptReply{Status: "pending", ValidationID: args.ValidationID, Note: err.Error()}}, nil
	}
	if err != nil {
		return reply{}, err
	}
	c.record.Job = stored.Result.ID
	body, err := mint(stored, c.owner)
	if err != nil {
		return reply{}, err
	}
	if args.IncludeRawResponses {
		for _, review := range stored.Result.Reviewers {
			body.RawResponses = append(body.RawResponses, answerOf(review, stored.Result.Findings))
		}
	}
	if args.Format == "markdown" {
		return reply{text: body.Receipt.HumanReadable, body: body}, nil
	}
	return reply{body: body}, nil
}

// checkJudged keeps a receipt pending until a planned judge has spoken, or was canceled.
func (c *call) checkJudged(ctx context.Context, result gate.Result) error {
	if result.Terms.Judge == "" || result.Judge != nil {
		return nil
	}
	j, err := c.jobs.Get(ctx, judgeJobID(result.ID))
	if j.State == job.Canceled || j.State == job.Failed || (err != nil && !errors.Is(err, job.ErrNotFound)) {
		return err
	}
	return refuse(undecided, "the judge %s has not spoken yet\nhint: call synthesize_validation, and wait for its job", result.Terms.Judge)
}

// mint reads nothing but the stored result, so that asking again gives the same receipt.
func mint(stored store.Review, owner string) (receiptReply, error) {
	result, at := stored.Result, stored.At.UTC().Truncate(time.Second)
	report := receiptReport{
		ValidationID: result.ID, Status: job.Completed, Decision: result.Decision, Identity: result.Identity, EvidenceSHA256: result.Evidence.SHA256,
		FinalRecommendation: wording.Headline(result.Decision) + ". " + wording.Grounds(result),
		Limitations:         append([]string{}, result.LeftOut...), Synthesis: result.Judge,
	}
	for _, file := range wording.Hidden(result.Evidence) {
		report.Limitations = append(report.Limitations, file.Path+": "+wording.Caveat(file))
	}
	for _, review := range result.Reviewers {
		report.ModelList = append(report.ModelList, review.Name)
		report.PerModelOutputs = append(report.PerModelOutputs, normalizeAnswer(answerOf(review, result.Findings), review.Model))
	}
	encoded, _ := json.Marshal(report) // these types always encode
	canonical := jsontext.Value(encoded)
	key, err := receipt.LocalKey()
	if err := errors.Join(err, canonical.Canonicalize()); err != nil {
		return receiptReply{}, err
	}
	attestation, err := receipt.Seal(gate.NewStatement(result, gate.Issuance{IssuedAt: at, GateVersion: version.String()}), key)
	readable, _ := markdown.Report(result, rebutTool, markdown.Unlimited)
	return receiptReply{
		Status: "minted", ValidationID: result.ID, MintedAt: at, Attestation: attestation, Signed: key != nil,
		Receipt: &reviewReceipt{
			SchemaVersion: "validation-receipt.v1", ValidationID: result.ID, Owner: owner, MintedAt: at, Intent: reviewKind, Models: report.ModelList,
			Report: report, HumanReadable: readable, CanonicalSHA256: fmt.Sprintf("%x", sha256.Sum256(canonical)),
		},
	}, err
}
