//go:build real

package secret

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	regexpsyntax "regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

// uncoveredRules are the rules of gitleaks for which the detector misses some generated sample.
var uncoveredRules = []string{
	// The prefix is missing, or short enough for ordinary text. Assigned to a name such as client_secret, these are found.
	"authress-service-client-access-key", "azure-ad-client-secret", "clickhouse-cloud-api-secret-key", "facebook-page-access-token",
	"harness-api-key", "jwt-base64", "maxmind-license-key", "twilio-api-key",
	// The detector has the issued form, and the rule also accepts legacy, unsigned or malformed ones.
	"aws-access-token", "curl-auth-header", "jwt", "private-key", "sourcegraph-access-token", "square-access-token", "vault-service-token",
	// Keys for test accounts, a cookie and a command-line option.
	"flutterwave-encryption-key", "flutterwave-public-key", "flutterwave-secret-key", "gitlab-session-cookie", "curl-auth-user",
}

// TestRealGitleaks_AgreesOnTokenFormats generates samples from each rule of gitleaks that needs no variable name.
// The detector must redact every sample that gitleaks reports under that rule.
func TestRealGitleaks_AgreesOnTokenFormats(t *testing.T) {
	var config struct{ Rules []struct{ ID, Regex string } }
	rules, err := os.ReadFile(os.Getenv("GITLEAKS_RULES"))
	if err != nil {
		t.Fatalf("%v: .ci/setup.d/gitleaks.sh sets GITLEAKS_RULES", err)
	}
	if err := toml.Unmarshal(rules, &config); err != nil {
		t.Fatal(err)
	}
	directory, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for _, rule := range config.Rules {
		if rule.Regex == "" || strings.Contains(rule.Regex, "{0,50}?") { // a path, or a value next to a vendor's name
			continue
		}
		expression, err := regexpsyntax.Parse(rule.Regex, regexpsyntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		var samples strings.Builder
		for range 20 {
			fmt.Fprintln(&samples, generateSample(rule.Regex, expression, random))
		}
		if err := os.WriteFile(filepath.Join(directory, rule.ID), []byte(samples.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	output, err := exec.CommandContext(t.Context(), "gitleaks", "dir", "--no-banner", "--exit-code=0", "--report-format=json", "--report-path=-", directory).Output()
	var leaks []struct{ RuleID, File, Match, Secret string }
	if err != nil || json.Unmarshal(output, &leaks) != nil {
		t.Fatalf("gitleaks: %v: %.300s", err, output)
	}
	reported, missed := map[string]bool{}, map[string]string{}
	for _, leak := range leaks {
		if filepath.Base(leak.File) != leak.RuleID {
			continue
		}
		if reported[leak.RuleID] = true; strings.Contains(RedactCode(leak.Match), leak.Secret) {
			missed[leak.RuleID] = leak.Match
		}
	}
	for id := range reported {
		if sample, isMissed := missed[id]; isMissed != slices.Contains(uncoveredRules, id) {
			t.Errorf("%s: missed is %v, which disagrees with uncoveredRules; sample %.100q", id, isMissed, sample)
		}
	}
	if t.Logf("covered %d of %d rules", len(reported)-len(missed), len(reported)); len(reported) < 100 {
		t.Errorf("gitleaks reported only %d rules", len(reported))
	}
}

// generateSample returns a random text that expression, a part of source, matches. It takes letters and digits where it can,
// and for a repetition of variable length the middle of the range.
func generateSample(source string, expression *regexpsyntax.Regexp, random *rand.Rand) string {
	var sample strings.Builder
	children := expression.Sub
	switch expression.Op {
	case regexpsyntax.OpLiteral:
		literal := string(expression.Rune)
		if index := strings.Index(strings.ToLower(source), strings.ToLower(literal)); index >= 0 && expression.Flags&regexpsyntax.FoldCase != 0 {
			return source[index : index+len(literal)] // the parser has changed its case
		}
		return literal
	case regexpsyntax.OpCharClass:
		var candidates []byte
		for i := 0; i < len(expression.Rune); i += 2 {
			for r := expression.Rune[i]; r <= min(expression.Rune[i+1], 'z'); r++ {
				if isAlphanumeric(byte(r)) {
					candidates = append(candidates, byte(r))
				}
			}
		}
		if len(candidates) == 0 {
			return string(expression.Rune[0])
		}
		return string(candidates[random.IntN(len(candidates))])
	case regexpsyntax.OpAnyChar, regexpsyntax.OpAnyCharNotNL:
		return " "
	case regexpsyntax.OpAlternate:
		children = []*regexpsyntax.Regexp{children[random.IntN(len(children))]}
	case regexpsyntax.OpRepeat:
		children = slices.Repeat(children, (expression.Min+max(expression.Min, expression.Max)+1)/2)
	case regexpsyntax.OpPlus:
		children = slices.Repeat(children, 12)
	case regexpsyntax.OpStar, regexpsyntax.OpQuest:
		children = nil
	}
	for _, child := range children {
		sample.WriteString(generateSample(source, child, random))
	}
	return sample.String()
}
