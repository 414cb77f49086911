package secret

import (
	"slices"
	"strings"
)

// This file starts from a random value and reads backward to its name, so it depends on no one language's syntax.

const (
	maxGapLength = 200 // bytes from the start of a name to its value
	// gapPunctuation may stand between a name and its value. It has no statement terminator, and no "@", "#" or "/" of a URL.
	gapPunctuation = " \t\r\n\"'`\\=:,()[]{<>|?!&-"
)

// gapWords may stand between a name and its value: types, conversions, defaults and the label of a name-value pair.
var gapWords = []string{
	"value", "val", "default", "defaultvalue", "default_value", "fallback", "content", "is", "or", "to", "else", "orelse", "unwrap_or",
	"new", "string", "str", "byte", "bytes", "b", "r", "u", "from", "of", "some", "secretstr", "cdata", "get", "getenv", "env", "fetch",
}

// identifierWords precede "key" in the name of a value that is not secret, as in CACHE_KEY.
var identifierWords = []string{
	"cache", "primary", "foreign", "partition", "sort", "row", "range", "index", "unique", "idempotency", "dedup", "storage", "object",
	"map", "lookup", "item", "node", "query", "routing", "lock", "state", "message", "translation", "project", "issue", "asset", "file",
	"pub", "gpg", "pgp", "host", "verify", "verification", "recv", "socket", "search", "site", "client",
}

// valueRunBytes marks the alphabets of base64 and base64url, without the padding.
var valueRunBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = isAlphanumeric(byte(c)) || strings.IndexByte("_-+/", byte(c)) >= 0
	}
	return table
}()

// findRandomRun returns the bounds of the first run of valueRunBytes from offset that may be random. start equals end if there is none.
func findRandomRun(text string, offset int) (start, end int) {
	// Any run of minGeneratedLength bytes covers one of these indexes.
	for index := offset + minGeneratedLength - 1; index < len(text); {
		for start = index + 1; start > offset && valueRunBytes[text[start-1]]; {
			start--
		}
		if index+1-start < minGeneratedLength {
			index = start + minGeneratedLength - 1
			continue
		}
		for end = index + 1; end < len(text) && valueRunBytes[text[end]]; {
			end++
		}
		if end-start <= maxValueLength && 100*countClassChanges(text[start:end]) >= 15*(end-start) {
			return start, end
		}
		index = end + minGeneratedLength
	}
	return 0, 0
}

// findNamedValues returns the random values that closely follow a telling name, on its line or the next.
func findNamedValues(text string) (matches []Match) {
	for start, end := findRandomRun(text, 0); start < end; start, end = findRandomRun(text, end) {
		c := readCandidate(text, start, end)
		if scope, found := c.resolveName(); found && c.isSecret() {
			matches = append(matches, Match{Kind: assignedSecret, Start: c.start, End: c.start + len(c.value), Confidence: Likely, executableIn: scope})
		}
		end = max(end, c.start+len(c.value))
	}
	return matches
}

// candidate is a value that may be random, with the text around it.
type candidate struct {
	start         int
	value         string
	quote         string // that encloses value, or ""
	before, after string // without quote; before has at most maxGapLength bytes
}

// readCandidate extends the run text[start:end] to its enclosing quotes, if only inertPunctuation lies between. Otherwise it adds the padding.
func readCandidate(text string, start, end int) candidate {
	first, last := start, end+len(leadingRun(text[end:min(len(text), end+maxGapLength)], inertPunctuation))
	first -= len(trailingRun(text[max(0, start-maxGapLength):start], strings.ReplaceAll(inertPunctuation, "=", "")))
	for _, quote := range [...]string{`\"`, `"`, `'`, "`"} {
		if strings.HasSuffix(text[:first], quote) && strings.HasPrefix(text[last:], quote) {
			return candidate{first, text[first:last], quote, text[max(0, first-maxGapLength) : first-len(quote)], text[last+len(quote):]}
		}
	}
	if text[start] == '-' { // an option, or the operator of ${NAME:-value}
		start++
	}
	for limit := min(len(text), end+2); end < limit && text[end] == '='; {
		end++
	}
	return candidate{start, text[start:end], "", text[max(0, start-maxGapLength):start], text[end:]}
}

func (c *candidate) isSecret() bool {
	if _, isToken := matchToken(c.value, 0); isToken { // its format decides whether it blocks
		return false
	}
	return isRandom(c.value) && !isSampleValue(c.value) && !isPlaceholder(c.value) && !isReference(c.value) && !isCompoundName(c.value) &&
		!isOftenPublic(c.value) && !hasAnyPrefix(c.value, "//", "sha1-", "sha256-", "sha384-", "sha512-")
}

// isDelimited reports whether the value is a whole word that is not a map key, a callee or part of a path.
func (c *candidate) isDelimited() bool {
	if c.quote != "" {
		return !strings.HasPrefix(c.after, ":")
	}
	after := strings.TrimPrefix(c.after, ".") // the end of a sentence
	return !hasAnySuffix(c.before, `\`, " -") && (after == "" || strings.IndexByte(" \t\r\n\"'`\\;,<)]}", after[0]) >= 0)
}

// resolveName reports whether a telling name precedes the value, and where the value could be code instead of a literal.
func (c *candidate) resolveName() (scope languageSet, found bool) {
	if !c.isDelimited() {
		return 0, false
	}
	if c.quote == "" && followsUserOption(c.before) {
		return 0, true
	}
	const maxWordCount = 5
	rest := c.before
	for range maxWordCount {
		rest = strings.TrimSuffix(strings.TrimRight(rest, gapPunctuation), "</key") // a property list
		word := trailingRun(rest, "_-.")
		prefix, gap := rest[:len(rest)-len(word)], c.before[len(rest):]
		switch {
		case word == "":
			return 0, false
		case isTellingName(word, c.value):
			return c.detectCodeScope(prefix, word, gap), c.isValueOf(prefix, word, gap)
		case slices.Contains(gapWords, strings.ToLower(word[strings.LastIndexByte(word, '.')+1:])):
		case c.quote != "" && hasAnyPrefix(strings.TrimLeft(gap, " \t\r\n\"')]"), "||", "??", "?:", "or "): // name = other || "value"
			prefix = prefix[:len(prefix)-len(trailingRun(prefix, `_.(["'`))]
		case c.quote != "" && hasAnySuffix(prefix, `("`, `('`) && hasAnyPrefix(gap, `",`, `',`): // auth=("user", "value")
		default:
			return 0, false
		}
		rest = prefix
	}
	return 0, false
}

// followsUserOption reports whether before ends as "curl -u admin:" does.
func followsUserOption(before string) bool {
	rest, found := strings.CutSuffix(before, ":")
	rest = strings.TrimRight(strings.TrimSuffix(rest, trailingRun(rest, "_-.@+${}")), " \t\"'=")
	return found && hasAnySuffix(rest, " -u", "\t-u", "--user", "--proxy-user", "--auth")
}

// isTellingName reports whether name says that the random value is secret. A keyName needs a qualifier, as in STRIPE_KEY.
func isTellingName(name, value string) bool {
	name = strings.TrimLeft(name[max(0, len(name)-maxNameLength):], "-")
	if class, isQualified := classifyName(name); class != keyName {
		return class > keyName && !isQualified
	}
	words := splitWords(name[strings.LastIndexByte(name, '.')+1:])
	if len(words) == 0 || isHex(strings.ReplaceAll(value, "-", "")) && name != strings.ToUpper(name) {
		return false // usually a digest or a UUID
	}
	last, qualifiers := words[len(words)-1], words[:len(words)-1]
	if last != "key" {
		return slices.Contains([]string{"auth", "credential", "credentials"}, last)
	}
	return len(qualifiers) > 0 && !slices.ContainsFunc(qualifiers, func(word string) bool { return slices.Contains(identifierWords, word) })
}

// isValueOf reports whether gap, the text between name and the value, binds them. prefix is the text before name.
func (c *candidate) isValueOf(prefix, name, gap string) bool {
	isConstant := name == strings.ToUpper(name)
	beforeComma, _, hasComma := strings.Cut(gap, ",")
	switch {
	case gap == "", strings.HasSuffix(prefix, "/") && !strings.HasSuffix(prefix, "//"), !continuesLine(gap):
		return false
	case gap[0] == '(' && hasAnyPrefix(strings.ToLower(name[strings.LastIndexByte(name, '.')+1:]), "get", "find", "fetch", "load", "read", "lookup", "delete"):
		return false // the argument selects a secret
	case hasComma && (beforeComma == "" && !isConstant && !strings.HasSuffix(prefix, ":") || strings.HasSuffix(beforeComma, ")")):
		return false // two arguments, as in sign(secret, "value")
	case c.quote != "":
		return true
	case strings.TrimSpace(gap) == "" && isHex(strings.ReplaceAll(c.value, "-", "")):
		return isConstant || strings.ContainsAny(name, "-_") // prose may have a commit id after "token"
	}
	return !strings.ContainsAny(gap, "(|&") || strings.HasPrefix(gap, ": |")
}

// continuesLine reports whether gap has no line break, or one within a statement.
func continuesLine(gap string) bool {
	first, second, found := strings.Cut(gap, "\n")
	first, second = strings.TrimRight(first, " \t\r"), strings.ToLower(strings.TrimLeft(second, " \t\"'<"))
	return !found || !strings.Contains(second, "\n") &&
		(hasAnySuffix(first, "=", ":", ",", "(", "|", "?", ">", ">-", "|-", `\`) || hasAnyPrefix(second, "||", "??", "?:", "=", "value", "default"))
}

// detectCodeScope returns the languages in which the value could be a command or a variable. The parameters are those of isValueOf.
func (c *candidate) detectCodeScope(prefix, name, gap string) languageSet {
	line := c.before[strings.LastIndexByte(c.before, '\n')+1:]
	if c.quote != "" {
		mayCloseString := strings.Count(line, c.quote)%2 == 1 || !isAlphanumeric(c.value[0]) && !isAlphanumeric(c.value[len(c.value)-1])
		if c.quote == "`" || mayCloseString {
			return shellLanguages | sourceLanguages
		} else if name[0] == '-' && gap == " " || hasAnySuffix(gap, "=", "value: ") {
			return 0
		}
		return shellLanguages // quoting a command does not keep it from running
	}
	switch {
	case gap == " " && (strings.HasPrefix(name, "--") || hasAnySuffix(prefix, "ENV ", "ARG ")), strings.HasSuffix(gap, ">") && strings.HasPrefix(c.after, "</"):
		return 0
	case hasAnySuffix(gap, "=", ":-", "value: "), gap == ": ":
		return sourceLanguages
	}
	return shellLanguages | sourceLanguages
}

// MayHoldContinuedValue reports whether the hunks of a diff may hold a secret whose name is on the preceding line of the file.
// That line may be outside the hunks, or separated from the value by removed lines.
func MayHoldContinuedValue(hunks string) bool {
	for start, end := findRandomRun(hunks, 0); start < end; start, end = findRandomRun(hunks, end) {
		c := readCandidate(hunks, start, end)
		line := c.before[strings.LastIndexByte(c.before, '\n')+1:]
		if _, heading, found := strings.Cut(line, " @@ "); found {
			line = heading
		}
		// With a telling name before it, the line is matched exactly if it continues an assignment.
		c.before = "API_TOKEN =\n" + strings.TrimPrefix(line, "+")
		if _, found := c.resolveName(); found {
			return true
		}
	}
	return false
}

// MayNameSecret reports whether line has a telling name, whose value may be on the next line.
func MayNameSecret(line string) bool {
	words := strings.FieldsFunc(line[max(0, len(line)-maxGapLength):], func(r rune) bool { return r > 'z' || !valueRunBytes[r] })
	return slices.ContainsFunc(words, func(word string) bool {
		class, _ := classifyName(word[max(0, len(word)-maxNameLength):])
		return class >= keyName
	})
}
