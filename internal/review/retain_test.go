package review_test

import (
	"strings"
	"testing"
)

func TestObjects_AreNotRetainedWithRedactedValue(t *testing.T) {
	f := newFixture(t)
	f.repo.Write("tests/client.js", "API_KEY = '"+fakeAWSSecret+"'\n")
	f.review(approved)
	f.assertNoStoredSecret()
}

func TestRun_NamesCredentialInCommitsThatChangeNothing(t *testing.T) {
	f := newFixture(t)
	f.repo.Git("reset", "--hard", "main")
	f.repo.Write("token.txt", fakeToken)
	f.repo.Commit("add")
	f.repo.Git("revert", "--no-edit", "HEAD")
	if outcome := f.Run(f.repo.Dir, "run"); outcome.Exit != 2 || !strings.Contains(outcome.Stderr, "adds a credential in token.txt") {
		t.Errorf("expected exit 2 and the credential's file, got %+v", outcome)
	}
}
