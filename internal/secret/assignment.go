package secret

import (
	"slices"
	"strings"
)

const (
	assignedSecret     = "a password, token or key"
	minPasswordLength  = 6 // in a file that is meant for credentials
	minSecretLength    = 8
	minGeneratedLength = 20 // of a random value that blocks by itself
	minRandomLength    = 16 // of a value that isRandom accepts
	maxNameLength      = 80
	maxValueLength     = 4096
	// inertPunctuation cannot start a command, a call, a substitution or a redirection.
	inertPunctuation = "_-+/=.!@#%^*~"
)

// assignment is a name, a separator and the text after them.
type assignment struct {
	name        string
	class       nameClass
	isQualified bool   // see classifyName
	before      string // all text before the separator
	separator   string // with the blanks after it
	quote       string // that opens the value, or ""
	rest        string // from the start of the value, up to maxValueLength bytes
}

// matchSeparator recognizes a secret after the "=" or ":" at index. If there is none, the match spans the rejected value.
func matchSeparator(text string, index int, s syntax) (Match, bool) {
	if strings.HasPrefix(text[index:], "://") {
		return matchURLPassword(text, index+len("://"), s)
	}
	start, quote := findValueStart(text, index)
	if s < settingsSyntax && !mayStartLiteral(text[start:]) {
		return Match{}, false
	}
	a := assignment{
		name: readName(text, index), before: text[:index], separator: text[index : start-len(quote)],
		quote: quote, rest: text[start:min(len(text), start+maxValueLength)],
	}
	a.class, a.isQualified = classifyName(a.name)
	if a.name == "" || a.class == publicName || a.class < tokenName && s < settingsSyntax {
		return Match{}, false
	}
	var value string
	var confidence Confidence
	if s < settingsSyntax {
		value, confidence = a.readLiteral(s)
	} else {
		if isKubernetesReference(text, index, a.name) {
			a.class = keyName
		}
		value, confidence = a.readSetting()
	}
	if value == "" {
		return Match{Start: start, End: start + len(leadingRun(a.rest, inertPunctuation))}, false
	}
	return Match{Kind: assignedSecret, Start: start, End: start + len(value), Confidence: confidence}, true
}

// mayStartLiteral is false for most source text: every value that readLiteral accepts is long, or has a digit or a hyphen.
func mayStartLiteral(text string) bool {
	hasDigitOrHyphen := false
	for index := range minRandomLength {
		if index == len(text) || text[index] <= ' ' {
			return hasDigitOrHyphen && index >= minSecretLength
		}
		hasDigitOrHyphen = hasDigitOrHyphen || isDigit(text[index]) || text[index] == '-'
	}
	return true
}

// findValueStart skips the separator at index, blanks and an opening quote, which it returns.
func findValueStart(text string, index int) (start int, quote string) {
	rest := text[index+1:]
	if strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ">") { // :=, == and =>
		rest = rest[1:]
	}
	for rest != "" && (rest[0] == ' ' || rest[0] == '\t') {
		rest = rest[1:]
	}
	if rest != "" && (rest[0] == '"' || rest[0] == '\'' || rest[0] == '`') {
		quote = rest[:1]
	} else if strings.HasPrefix(rest, `\"`) {
		quote = rest[:2]
	}
	return len(text) - len(rest) + len(quote), quote
}

// readLiteral returns the secret that a.rest starts with, or "".
func (a *assignment) readLiteral(s syntax) (string, Confidence) {
	if quoted, closed := a.readQuoted(); closed && isDjangoKey(quoted) {
		if strings.HasPrefix(quoted, djangoDevelopmentPrefix) {
			return quoted, Possible
		}
		return quoted, Likely
	} else if closed && leadingRun(quoted, inertPunctuation) != quoted {
		return a.filterPunctuated(quoted), Likely
	}
	value := leadingRun(a.rest, inertPunctuation)
	following := a.rest[len(value):]
	if a.quote == "" {
		value = strings.TrimRight(value, ".")
	}
	switch {
	case len(value) < minSecretLength, !strings.HasPrefix(following, a.quote), isSampleValue(value), isReference(value), isAlgorithmName(value):
		return "", Possible
	case (a.quote == "" || a.quote == "`") && a.mayBeExpression(value, following, s):
		return "", Possible
	case a.quote == "" && following != "" && strings.IndexByte("([{<$", following[0]) >= 0:
		return "", Possible
	case isOftenPublic(value):
		return "", Possible // matchJWT and matchToken redact a JSON web token and a Google API key
	case a.isRevision(value):
		return value, Possible
	case isRandom(value) && len(value) >= minGeneratedLength, a.class == passwordName && !a.isQualified && isStrongPassword(value):
		return value, Likely
	case strings.HasPrefix(a.separator, "=="), isRelativePath(value):
		return "", Possible // a reviewer must see a hard-coded comparison, and what may be a command
	case a.isQualified && !a.isEnvironmentVariable():
		return "", Possible
	case a.class == passwordName && (hasLetterAndDigit(value) || (s == dataSyntax || a.isEnvironmentVariable()) && strings.Count(value, "-") > 1),
		hasLetterAndDigit(value) && len(value) >= 12 && !isHex(value):
		return value, Possible
	}
	return "", Possible
}

// isRevision reports whether value is a commit id or a digest under a name such as TOKEN_SERVICE_IMAGE_TAG.
func (a *assignment) isRevision(value string) bool {
	return a.isQualified && isHex(value) && isRandom(value) && namesRevision(a.name)
}

// readQuoted returns the text up to the closing quote, or the rest of the line if it has none.
func (a *assignment) readQuoted() (value string, closed bool) {
	if a.quote == "" {
		return "", false
	}
	for index := 0; index < len(a.rest); index++ {
		switch {
		case a.rest[index] == '\n', a.rest[index] == '\r':
			return a.rest[:index], false
		case strings.HasPrefix(a.rest[index:], a.quote):
			return a.rest[:index], true
		case a.quote == `"` && (strings.HasPrefix(a.rest[index:], `\"`) || strings.HasPrefix(a.rest[index:], `\\`)):
			index++
		}
	}
	return a.rest, false
}

// filterPunctuated returns value, a quoted string with other than inertPunctuation, if it is a secret. Otherwise it returns "".
func (a *assignment) filterPunctuated(value string) string {
	line := a.before[max(0, len(a.before)-maxNameLength):]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	switch {
	case a.quote == "`", strings.Count(line, a.quote)%2 == 1: // the quote may close a string, so that value is code
		return ""
	case leadingRun(value, inertPunctuation+"$&()[]{}<>?,;:|") != value, hasSubstitution(value), isSampleValue(value), isReference(value):
		return ""
	case value[0] == '$', strings.Count(value, ":") > 1, containsAny(value, "://", "a-z", "A-Z", "0-9", "sha1", "sha256", "sha512"):
		return "" // a variable, a resource name, a regular expression or a hash
	case isGenerated(value) && len(value) >= minGeneratedLength,
		a.class == passwordName && !a.isQualified && isStrongPassword(value) && !strings.ContainsAny(value, "/;|)]}>"):
		return value
	}
	return ""
}

// isEnvironmentVariable reports whether the assignment has the form NAME=value, without blanks.
func (a *assignment) isEnvironmentVariable() bool {
	return a.separator == "=" && strings.HasSuffix(a.before, a.name) && a.name == strings.ToUpper(a.name)
}

// mayBeExpression reports whether an unquoted value may be a variable or a command. Prose and logs quote code too.
func (a *assignment) mayBeExpression(value, following string, s syntax) bool {
	isUpperCase := a.name == strings.ToUpper(a.name)
	resemblesIdentifier := containsAny(strings.ToLower(value), ".", "_", "pass", "token", "secret", "key")
	switch {
	case isRandom(value) && len(value) >= minGeneratedLength && !strings.Contains(value, "."):
		return false
	case a.separator != "=" && strings.TrimRight(a.separator, " \t") == "=" && strings.HasSuffix(a.before, a.name) && (isUpperCase || !hasLetterAndDigit(value)):
		return true // in a shell, `NAME= command` runs the command with an empty variable
	case s != codeSyntax:
		return !isUpperCase && resemblesIdentifier
	case !a.isEnvironmentVariable() || a.quote != "":
		return true
	case hasAnySuffix(strings.TrimSuffix(a.before, a.name), "export ", "ENV "):
		return false
	}
	return resemblesIdentifier || following != "" && following[0] > ' '
}

// readSetting is readLiteral for a file that is meant for credentials, where a password may have any characters.
func (a *assignment) readSetting() (string, Confidence) {
	value, closed := a.readQuoted()
	if a.quote == "" {
		value = strings.TrimRight(a.rest[:indexOrLength(a.rest, " \t\r\n")], ",;")
	}
	isTemplate := hasSubstitution(value) && !isDjangoKey(value) && (a.quote != "'" || !isGenerated(value))
	if value == "" || a.quote == "`" || isTemplate || containsAny(value, "://", pemOpening) || isSampleValue(value) || isReference(value) {
		return "", Possible
	}
	isInert := leadingRun(value, inertPunctuation) == value
	confidence := Certain
	switch {
	case a.class == ordinaryName && isInert && isRandom(value):
		if len(value) < minGeneratedLength || namesPublicValue(a.name) || isOftenPublic(value) || isCompoundName(value) || isUUID(value) {
			return value, Possible
		}
		return value, Likely
	case a.class == ordinaryName:
		return "", Possible
	case a.isRevision(value):
		confidence = Possible
	case isRandom(value), a.class != keyName && !a.isQualified:
	case len(value) < 12, isRelativePath(value), a.isQualified && strings.Contains(value, " "):
		return "", Possible
	case !hasLetterAndDigit(value) && (a.class == keyName || strings.Count(value, "-") < 2):
		return "", Possible
	case a.class != passwordName && isCompoundName(value):
		confidence = Possible
	}
	switch {
	case (len(value) < minSecretLength || strings.Trim(value, digits) == "") && (a.class != passwordName || len(value) < minPasswordLength):
		return "", Possible
	case closed:
		return value, confidence
	}
	return trimCommand(value), confidence
}

func hasSubstitution(value string) bool { return containsAny(value, "$(", "${", "`", "{{", "<%") }

// trimCommand cuts an unquoted value at a shell operator that only lower-case commands and paths follow, so that they stay visible.
// Any other suffix may be part of the password.
func trimCommand(value string) string {
	const operators = ";|&<>"
	suffixStart := len(strings.TrimRight(value, "abcdefghijklmnopqrstuvwxyz-_./ \t"+operators))
	end := suffixStart + indexOrLength(value[suffixStart:], operators)
	if end < minPasswordLength || len(strings.Trim(value[end:], operators)) < 2 || isDjangoKey(value) {
		return value
	}
	return value[:end]
}

// isReference is true for a variable, a template, a path, a version or an encrypted value.
func isReference(value string) bool {
	if isRandom(value) && leadingRun(value, base64Punctuation+"-_") == value || isDjangoKey(value) {
		return false
	}
	switch value[0] {
	case '$':
		return leadingRun(value[1:], "_") == value[1:]
	case '<', '[', '{', '/', '.', '~':
		return true
	case '(', '%', '^', '=', '-', '+':
		return !isGenerated(value) || strings.ContainsAny(value, "./")
	}
	major, rest, _ := strings.Cut(strings.TrimPrefix(value, "v"), ".")
	return rest != "" && isDigit(rest[0]) && strings.Trim(major, digits) == "" ||
		strings.HasPrefix(value, "ENC[") || strings.HasPrefix(value, "ENC(") || strings.HasPrefix(value, "encrypted:") ||
		containsAny(value, "var.", "env.", "env(", "ENV[", "secrets.") || hasAnySuffix(value, ".pem", ".key", ".json", ".txt")
}

// findBarePasswords returns the passwords of a file in which they have no name and separator:
// a line's only word, its last field after a colon, or the word after "password".
func findBarePasswords(text string) (matches []Match) {
	offset, inArmor := 0, false
	for line := range strings.Lines(text) {
		words, value := strings.Fields(line), ""
		if index := slices.Index(words, "password"); index >= 0 && index+1 < len(words) {
			value = words[index+1]
		} else if len(words) == 1 && !strings.Contains(line, "://") {
			value = words[0][strings.LastIndexByte(words[0], ':')+1:]
		}
		if value = trimCommand(value); strings.HasPrefix(line, "-----") { // a public key or a certificate, unless matchPrivateKey says otherwise
			inArmor = strings.HasPrefix(line, pemOpening) && readKeyHeader(line) == ""
		} else if !inArmor && len(value) >= minPasswordLength && line[0] != '#' && !containsAny(value, "$(", "${", "`", redacted) && !isSampleValue(value) {
			start := offset + strings.LastIndex(line, value)
			matches = append(matches, Match{Kind: assignedSecret, Start: start, End: start + len(value), Confidence: Certain})
		}
		offset += len(line)
	}
	return matches
}

func indexOrLength(text, characters string) int {
	if index := strings.IndexAny(text, characters); index >= 0 {
		return index
	}
	return len(text)
}
