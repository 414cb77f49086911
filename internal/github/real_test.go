//go:build real

package github_test

import "testing"

// In this build the fake checks each request against GitHub's schemas. Between them these tests send every kind.
func TestRealRequestsFitGitHubsSchemas(t *testing.T) {
	t.Run("writes", TestAWriteHappensOnceWhateverBecameOfTheAnswer)
	t.Run("edits", TestNewContentAndManyWritesAreASecondApart)
	t.Run("statuses", TestAnyDescriptionFitsAStatus)
	t.Run("anchors", TestWithinAgreesWithTheServer)
	t.Run("threads", TestThreadsAreMarkedEvenWhereTheyCannotBeResolved)
}
