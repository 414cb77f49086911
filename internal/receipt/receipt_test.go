package receipt_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
)

var (
	key    = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))
	public = receipt.Public(key)
)

func approval() gate.Statement {
	return gate.NewStatement(gate.Result{
		ID: "round", Decision: gate.DecisionApproved, Identity: "identity", Change: gate.Change{Base: "base", Head: "head", Tree: "tree"},
		Reviewers: []gate.Review{{Name: "claude", Verdict: gate.Approved, Opened: []string{"caf\xe9.go"}}},
	}, gate.Issuance{Override: &gate.Override{By: "admin", Reason: "urgent"}})
}

func seal(t testing.TB, statement gate.Statement, key ed25519.PrivateKey) []byte {
	t.Helper()
	file, err := receipt.Seal(statement, key)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestOpenReturnsWhatWasSealed(t *testing.T) {
	got, err := receipt.Open(seal(t, approval(), key), public)
	if err != nil || got.Predicate.Identity != "identity" || got.Predicate.Override.By != "admin" {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestSealRedactsQuotedCredentials(t *testing.T) {
	token := "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	statement := approval()
	statement.Predicate.Findings = []gate.Finding{{Issue: "It commits " + token}}
	statement.Predicate.Reviewers[0].Error = "bad token " + token
	if file := string(seal(t, statement, nil)); !strings.Contains(file, "It commits [redacted]") || strings.Contains(file, token) {
		t.Error(file)
	}
}

func TestAnyAlteredByteFails(t *testing.T) {
	file := seal(t, approval(), key)
	hint := bytes.Index(file, []byte(`"keyid"`)) // DSSE leaves this key optional and unsigned
	for i, original := range file {
		if i > hint && i <= hint+len("keyid") {
			continue
		}
		// The neighbour in the alphabet differs only in the bit that lenient base64 drops before padding.
		file[i] = original + 1
		if _, err := receipt.Open(file, public); err == nil {
			t.Errorf("verified with byte %d changed from %q to %q", i, original, file[i])
		}
		file[i] = original
	}
}

func TestOpenRefuses(t *testing.T) {
	forged := approval()
	forged.Predicate.Reviewers[0].Verdict = gate.ChangesRequired
	signed := seal(t, approval(), key)
	payload, _, _ := bytes.Cut(signed, []byte(`"signatures"`))
	stripped := string(payload) + `"signatures": []}`
	for want, file := range map[string][]byte{
		"it is not signed":                   seal(t, approval(), nil),
		"anyone could have written it":       []byte(stripped),
		"names the signer":                   seal(t, approval(), receipt.NewKey()),
		"its verdicts give CHANGES_REQUIRED": seal(t, forged, key),
		"duplicate":                          bytes.Replace(signed, []byte("{"), []byte(`{"payload": "",`), 1),
		"no in-toto payload":                 []byte(`{"decision": "APPROVED_UNCONDITIONALLY"}`),
		"it is not a receipt":                nil,
	} {
		if _, err := receipt.Open(file, public); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "\nhint: ") {
			t.Errorf("got %v, want %q and a hint", err, want)
		}
	}
	if _, err := receipt.Open(signed, nil); !errors.Is(err, receipt.ErrNoKey) {
		t.Errorf("without a key: %v", err)
	}
}

func TestKeysAsPeoplePasteThem(t *testing.T) {
	text := receipt.EncodeKey(key)
	for _, pasted := range []string{
		text, "\uFEFF  " + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", " "),
		strings.ReplaceAll(text, "\n", `\n`), strings.Split(text, "\n")[1],
	} {
		if got, err := receipt.ParseKey(pasted); err != nil || !got.Equal(key) {
			t.Errorf("%q: %v", pasted, err)
		}
	}
	for _, pasted := range []string{text, receipt.EncodePublicKey(public)} {
		if got, err := receipt.ParsePublicKey(pasted); err != nil || !got.Equal(public) {
			t.Errorf("%q: %v", pasted, err)
		}
	}
	for _, wrong := range []string{"", "hunter2", receipt.EncodePublicKey(public), text[:60]} {
		if _, err := receipt.ParseKey(wrong); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", wrong, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	signed := seal(f, approval(), key)
	want, err := receipt.Open(signed, public)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(signed)
	f.Add(seal(f, approval(), nil))
	f.Add([]byte(`{"payloadType":"application/vnd.in-toto+json","payload":"e30=","signatures":[{"sig":""}]}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		if got, err := receipt.Open(file, public); err == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("verified a statement that was never signed: %+v", got)
		}
	})
}
