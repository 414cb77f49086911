//go:build !real

package fakegithub

import "net/http"

// checkAgainstSchema needs GitHub's schemas, which only a build with the tag `real` asks for.
func checkAgainstSchema(*http.Request, []byte) error { return nil }
