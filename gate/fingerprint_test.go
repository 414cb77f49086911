package gate_test

import (
	"slices"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

// Stores and ledgers hold these values, so another hash would lose every earlier finding.
func TestFingerprint_ValuesAreStable(t *testing.T) {
	text, err := gate.NewFingerprints([]gate.Fingerprint{gate.NewLineFingerprint("a.go", "bad()"), gate.NewFindingKey("f")}).MarshalText()
	if expected := "hzGxz5x4NlY="; err != nil || string(text) != expected {
		t.Errorf("expected %s, got %s, %v", expected, text, err)
	}
}

func FuzzFingerprints(f *testing.F) {
	f.Add("AAAAAgAAAAEAAAAC/w==")
	f.Fuzz(func(t *testing.T, text string) {
		var decoded, again gate.Fingerprints
		if decoded.UnmarshalText([]byte(text)) != nil {
			return
		}
		encoded, err := decoded.MarshalText()
		if err != nil || again.UnmarshalText(encoded) != nil || !slices.Equal(decoded, again) || decoded.CountShared(again) != len(again) {
			t.Errorf("expected %v to be a set that survives encoding, got %v, %v", decoded, again, err)
		}
	})
}
