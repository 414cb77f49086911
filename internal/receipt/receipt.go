// Package receipt writes, signs and checks receipts: in-toto statements in DSSE envelopes, signed with Ed25519.
package receipt

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

const payloadType = "application/vnd.in-toto+json"

// maxBytes is the size of the largest receipt that is read.
const maxBytes = 64 << 20

// Receipts that Open can't vouch for, although nothing need be wrong with them.
var (
	ErrUnsigned = errors.New("it is not signed, so anyone could have written it\nhint: make a key with gtwy-gate key new, and run the review again")
	ErrNoKey    = errors.New("there is no key to check its signature against\nhint: give the signer's public key with --key")
)

// Seal returns a receipt file: a DSSE envelope, or with a nil key the bare statement.
func Seal(statement gate.Statement, key ed25519.PrivateKey) ([]byte, error) {
	// A path need not be UTF-8. The identity covers its exact bytes.
	payload, err := json.Marshal(statement, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), jsonv1.OmitEmptyWithLegacySemantics(true))
	payload = secret.RedactJSON(payload) // a receipt travels further than the change
	if err != nil || key == nil {
		return append(payload, '\n'), err
	}
	signature := ed25519.Sign(key, dsse.PAE(payloadType, payload))
	file, err := json.Marshal(dsse.Envelope{
		PayloadType: payloadType,
		Payload:     base64.StdEncoding.EncodeToString(payload),
		Signatures:  []dsse.Signature{{KeyID: KeyID(Public(key)), Sig: base64.StdEncoding.EncodeToString(signature)}},
	}, jsontext.WithIndent("  "))
	return append(file, '\n'), err
}

// Open returns the statement of a receipt that key has signed and that agrees with itself.
func Open(file []byte, key ed25519.PublicKey) (gate.Statement, error) {
	var document struct {
		dsse.Envelope
		StatementType string `json:"_type"`
	}
	if err := json.Unmarshal(file, &document); err != nil {
		return gate.Statement{}, notAReceipt(err)
	}
	switch {
	case len(document.Signatures) == 0 && (document.StatementType == gate.StatementType || document.PayloadType == payloadType):
		return gate.Statement{}, ErrUnsigned
	case document.PayloadType != payloadType:
		return gate.Statement{}, notAReceipt(errors.New("it has no in-toto payload"))
	case key == nil:
		return gate.Statement{}, ErrNoKey
	}
	payload, err := signedPayload(document.Envelope, key)
	if err != nil {
		return gate.Statement{}, err
	}
	var statement gate.Statement
	if err := json.Unmarshal(payload, &statement); err != nil {
		return gate.Statement{}, notAReceipt(err)
	}
	if err := statement.Check(); err != nil {
		return gate.Statement{}, fmt.Errorf("%w\nhint: the gate signs no such receipt; find out what else uses this key", err)
	}
	return statement, nil
}

func signedPayload(envelope dsse.Envelope, key ed25519.PublicKey) ([]byte, error) {
	id := KeyID(key)
	at := slices.IndexFunc(envelope.Signatures, func(s dsse.Signature) bool { return s.KeyID == id || s.KeyID == "" })
	if at < 0 {
		return nil, fmt.Errorf("it names the signer %.60q, and the key given is %s\nhint: give the signer's public key with --key", envelope.Signatures[0].KeyID, id)
	}
	payload, payloadErr := decode(envelope.Payload)
	signature, signatureErr := decode(envelope.Signatures[at].Sig)
	if payloadErr != nil || signatureErr != nil || !ed25519.Verify(key, dsse.PAE(envelope.PayloadType, payload), signature) {
		return nil, errors.New("its signature does not match its contents\nhint: it was altered after signing; get the original")
	}
	return payload, nil
}

// decode reads either alphabet that DSSE allows. It is strict, or the last character could change unnoticed.
func decode(text string) ([]byte, error) {
	if strings.ContainsAny(text, "-_") {
		return base64.URLEncoding.Strict().DecodeString(text)
	}
	return base64.StdEncoding.Strict().DecodeString(text)
}

func notAReceipt(cause error) error {
	return fmt.Errorf("it is not a receipt: %w\nhint: give a file that gtwy-gate run --receipt or the Action wrote", cause)
}
