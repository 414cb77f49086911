// Instant is the benchmarks' provider: it reads its prompt and approves at once.
// To any other prompt it gives an answer that serves Multi GPT as both a plan and a ruling.
package main

import (
	"bytes"
	"io"
	"os"
)

func main() {
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		os.Exit(1)
	}
	prompt = bytes.TrimSpace(prompt)
	answer := `{"approaches": [{"name": "a"}, {"name": "b"}, {"name": "c"}], "best": 1, "sufficient": true}`
	if bytes.Contains(prompt[max(len(prompt)-100, 0):], []byte("Review token: ")) {
		answer = `{"inspected": ["the diff"], "findings": [], "conditions": [], "summary": "Nothing of note.",
			"review_token": "` + string(prompt[len(prompt)-16:]) + `", "verdict": "APPROVED_UNCONDITIONALLY"}`
	}
	if _, err := os.Stdout.WriteString(answer); err != nil {
		os.Exit(1)
	}
}
