package provider

import "strings"

const mentionNote = `In this message, \u0040 stands for an at sign and \u005c for a backslash. That is not part of the change: ` +
	"read them as those characters, and write the plain ones in your answer.\n\n"

// escapeMentions keeps a CLI from reading the files that a prompt names as @path.
// Text that already looks like an escape is escaped too, so that two changes never read alike.
func escapeMentions(prompt string) string {
	escaped := strings.NewReplacer("@", `\u0040`, `\u0040`, `\u005cu0040`, `\u005c`, `\u005cu005c`).Replace(prompt)
	if escaped == prompt {
		return prompt
	}
	return mentionNote + escaped
}

func unescapeMentions(text string) string {
	return strings.NewReplacer(`\u0040`, "@", `\u005c`, `\`).Replace(text)
}
