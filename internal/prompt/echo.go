package prompt

import (
	"slices"
	"strings"
)

// minEchoLineBytes is the length of the shortest instruction line that a response cannot repeat by chance.
const minEchoLineBytes = 40

// RemoveEcho returns response without the passages that copy the rendered prompt, whose
// instructions describe rejections. A passage starts at a trusted line and follows the prompt
// line by line, so text in the change cannot cause a line of a real response to be removed.
func RemoveEcho(response, renderedPrompt string) string {
	promptLines := strings.Split(renderedPrompt, "\n")
	trustedCount := slices.IndexFunc(promptLines, func(line string) bool { return strings.HasPrefix(line, beginMarker) }) + 1
	startIndexes := map[string]int{}
	for i, line := range promptLines[:trustedCount] {
		if len(line) >= minEchoLineBytes {
			startIndexes[line] = i
		}
	}
	var kept strings.Builder
	nextIndex := len(promptLines)
	for line := range strings.Lines(response) {
		text := strings.TrimRight(line, "\r\n")
		isTruncated := text == line
		if nextIndex < len(promptLines) && (text == promptLines[nextIndex] || (isTruncated && strings.HasPrefix(promptLines[nextIndex], text))) {
			nextIndex++
		} else if index, found := startIndexes[text]; found {
			nextIndex = index + 1
		} else {
			nextIndex = len(promptLines)
			kept.WriteString(line)
		}
	}
	return kept.String()
}
