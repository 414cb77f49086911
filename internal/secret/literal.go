package secret

import (
	"slices"
	"strings"
)

// isPlaceholder recognizes what people type in place of an issued token.
func isPlaceholder(body string) bool {
	lower := strings.ToLower(body)
	if containsAny(lower, "example", "xxxxxx", "0000000", "your-", "your_", "placeholder", "redacted", "abcdefghij", "123456789") {
		return true
	}
	return countDistinct(body) < 8 || body == lower && !strings.ContainsAny(body, digits)
}

// isSampleValue recognizes what people type in place of a password.
func isSampleValue(value string) bool {
	lower := strings.ToLower(value)
	return countDistinct(value) < 4 ||
		containsAny(lower, "example", "changeme", "change-me", "change_me", "changethis", "change-this", "change_this", "changeit",
			"placeholder", "redacted", "xxxxx", "*****", "...", "your-", "your_", "-here", "_here", "abcdefgh", "12345678") ||
		containsAny(lower, "dummy", "fake_", "fake-") || !isRandom(value) && containsAny(lower, "fake", "sample", "replace", "insecure", "todo") ||
		isGenericPhrase(lower) && (len(value) < 14 || !hasMixedCase(value) || !hasLetterAndDigit(value))
}

// isGenericPhrase is true for a value such as "my-secret-password" or "postgres123", in which no word is specific.
func isGenericPhrase(lower string) bool {
	rest := strings.TrimRight(lower, digits+"!")
	if len(lower)-len(rest) > 4 {
		return false
	}
	words := []string{
		"password", "passwd", "pass", "secret", "token", "key", "api", "access", "auth", "super", "my", "your", "some", "not", "no",
		"testing", "test", "development", "dev", "local", "default", "admin", "root", "user", "postgres", "mysql", "redis", "minio",
		"disabled", "enabled", "required", "optional", "undefined", "db", "app", "jwt", "-", "_", ".",
	}
	for rest != "" {
		index := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(rest, word) })
		if index < 0 {
			return false
		}
		rest = rest[len(words[index]):]
	}
	return true
}

// isRandom tells generated text from words and identifiers, by how often the character class changes.
func isRandom(value string) bool {
	if len(value) < minRandomLength || countDistinct(value) < 9 {
		return false
	}
	if isHex(strings.ReplaceAll(value, "-", "")) {
		return len(value) >= 32
	}
	if hasMixedCase(value) && 100*countWordBytes(value) >= 75*len(value) {
		return false
	}
	changes := countClassChanges(value)
	if !strings.ContainsAny(value, digits) {
		return 100*changes >= 22*len(value) && len(value) >= 32
	}
	return 100*changes >= 22*len(value)
}

// countClassChanges counts the transitions between a letter and a digit, and from lower case to upper case.
func countClassChanges(value string) (count int) {
	for i := 1; i < len(value); i++ {
		before, after := value[i-1], value[i]
		if isAlphanumeric(before) && isAlphanumeric(after) && (isDigit(before) != isDigit(after) || isLower(before) && isUpper(after)) {
			count++
		}
	}
	return count
}

// isOftenPublic recognizes a JSON web token, a Google API key, a publishable key and an Ethereum address.
func isOftenPublic(value string) bool {
	return hasAnyPrefix(value, jwtOpening, "AIza", "pk_") || strings.HasPrefix(value, "0x") && len(value) == 42
}

// isAlgorithmName recognizes the names of Java's cryptographic algorithms that look random.
func isAlgorithmName(value string) bool {
	return hasAnyPrefix(value, "PBKDF2With", "PBEWith") || hasAnySuffix(value, "withRSA", "withECDSA", "withRSAandMGF1")
}

// isGenerated is isRandom for a value that may have any punctuation.
func isGenerated(value string) bool {
	return isRandom(strings.Join(strings.FieldsFunc(value, func(r rune) bool { return r > 'z' || !isAlphanumeric(byte(r)) }), ""))
}

// djangoDevelopmentPrefix marks the key that `django-admin startproject` writes into the settings.
const djangoDevelopmentPrefix = "django-insecure-"

// isDjangoKey recognizes the output of Django's get_random_secret_key, which may start with or contain shell syntax.
func isDjangoKey(value string) bool {
	const keyLength, punctuation = 50, "!@#$%^&*(-_=+)"
	value = strings.TrimPrefix(value, djangoDevelopmentPrefix)
	return len(value) == keyLength && leadingRun(value, punctuation) == value && value == strings.ToLower(value) &&
		strings.ContainsAny(value, "!@#$%^&*()=+") && countDistinct(value) >= 24 && 100*countWordBytes(value) < 75*keyLength
}

// isStrongPassword accepts mixed case with a digit, or a longer run of letters that does not consist of words.
func isStrongPassword(value string) bool {
	return hasMixedCase(value) && (len(value) >= 12 && hasLetterAndDigit(value) ||
		len(value) >= minRandomLength && leadingRun(value, "") == value && 100*countWordBytes(value) < 70*len(value))
}

// isCompoundName is true for a value such as "prod-eu1-network": several words, each of which may end in a number.
func isCompoundName(value string) bool {
	words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("/-_.:", r) })
	return len(words) > 1 && !slices.ContainsFunc(words, func(word string) bool {
		letters := strings.TrimRight(word, digits)
		return leadingRun(letters, "") != letters || strings.ContainsAny(letters, digits) && len(word) > len("k8s") || hasMixedCase(word[1:])
	})
}

func isRelativePath(value string) bool { return strings.Contains(value, "/") && isCompoundName(value) }

// countWordBytes counts the bytes in words such as "Url" or "base": three or more letters, of which only the first may be a capital.
func countWordBytes(text string) (count int) {
	for start := 0; start < len(text); {
		end := start + 1
		for (isLower(text[start]) || isUpper(text[start])) && end < len(text) && isLower(text[end]) {
			end++
		}
		if end-start >= 3 {
			count += end - start
		}
		start = end
	}
	return count
}

const digits = "0123456789"

// countDistinct counts the different bytes among the first 64.
func countDistinct(text string) (count int) {
	var seen [256]bool
	for i := range min(len(text), 64) {
		if !seen[text[i]] {
			seen[text[i]] = true
			count++
		}
	}
	return count
}

// leadingRun is the letters, digits and given punctuation that text starts with.
func leadingRun(text, punctuation string) string {
	end := 0
	for end < len(text) && (isAlphanumeric(text[end]) || strings.IndexByte(punctuation, text[end]) >= 0) {
		end++
	}
	return text[:end]
}

// trailingRun is the letters, digits and given punctuation that text ends with.
func trailingRun(text, punctuation string) string {
	start := len(text)
	for start > 0 && (isAlphanumeric(text[start-1]) || strings.IndexByte(punctuation, text[start-1]) >= 0) {
		start--
	}
	return text[start:]
}

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isAlphanumeric(c byte) bool { return isLower(c) || isUpper(c) || isDigit(c) }
func isHex(text string) bool     { return strings.Trim(text, digits+"abcdefABCDEF") == "" }

func hasMixedCase(text string) bool {
	return text != strings.ToLower(text) && text != strings.ToUpper(text)
}

func hasLetterAndDigit(text string) bool {
	return strings.ContainsAny(text, digits) && strings.ToLower(text) != strings.ToUpper(text)
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func isUUID(value string) bool {
	return len(value) == 36 && strings.Count(value, "-") == 4 && isHex(strings.ReplaceAll(value, "-", ""))
}
