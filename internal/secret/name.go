package secret

import (
	"slices"
	"strings"
)

// nameClass is what a setting's name says about its value.
type nameClass int

const (
	ordinaryName nameClass = iota
	publicName             // the value is meant to be published
	keyName                // a secret only in a file that is meant for credentials
	tokenName
	passwordName
)

// variantWords follow a secret's name without changing its meaning, as in API_KEY_PROD.
var variantWords = []string{
	"", "v", "prod", "production", "live", "stage", "staging", "dev", "development", "test", "qa", "uat", "local", "replica", "primary",
	"secondary", "admin", "root", "ro", "rw", "readonly", "old", "new", "current", "previous", "backup", "value", "hex", "b", "base",
}

// attributeWords follow a secret's name and denote something else, as in TOKEN_URL. A final "s" is ignored.
var attributeWords = []string{
	"id", "uuid", "guid", "sid", "name", "ref", "arn", "file", "path", "dir", "url", "uri", "endpoint", "host", "address", "addr", "header",
	"field", "param", "label", "prefix", "suffix", "type", "format", "pattern", "regex", "regexp", "char", "character", "charset", "alphabet",
	"hash", "hashed", "hasher", "digest", "sha", "checksum", "fingerprint", "encrypted", "algorithm", "version", "policy", "provider",
	"issuer", "audience", "scope", "ttl", "timeout", "expiry", "expiration", "length", "reset", "message", "template", "command", "cmd",
	"contract", "mint", "program", "public",
}

// readName returns the name before the separator at index, without quotes or a string type. It is "" inside a path.
func readName(text string, index int) string {
	end, limit := index, max(0, index-maxNameLength)
	for end > limit && strings.IndexByte(" \t\"'\\]", text[end-1]) >= 0 {
		end--
	}
	start := end
	for start > limit && (isAlphanumeric(text[start-1]) || text[start-1] == '_' || text[start-1] == '-' || text[start-1] == '.') {
		start--
	}
	switch name := text[start:end]; {
	case text[index] == '=' && start > 1 && text[start-1] == ' ' && (name == "str" || name == "string" || name == "String"):
		if text[start-2] == ':' {
			start--
		}
		return readName(text, start-1)
	case start > 0 && text[start-1] == '/':
		return ""
	default:
		return name
	}
}

// classifyName returns the class of the last word in name that has one.
// isQualified is true if an unknown word follows that word, as in DB_PASSWORD_BILLING.
func classifyName(name string) (class nameClass, isQualified bool) {
	if class = classifySuffix(name); class != ordinaryName {
		return class, false
	}
	for end := findLastWord(name); end > 0; end = findLastWord(name[:end]) {
		if class = classifySuffix(strings.TrimRight(name[:end], "_-.")); class == publicName {
			if last := strings.ToLower(name[findLastWord(name):]); last == "private" || last == "priv" {
				return tokenName, false
			}
			return class, false
		} else if class < tokenName {
			continue
		}
		for rest := name[end:]; rest != ""; {
			start := findLastWord(rest)
			word := strings.ToLower(strings.TrimRight(rest[start:], "_-."))
			isVariant := slices.Contains(variantWords, strings.TrimRight(word, digits))
			isAttribute := slices.Contains(attributeWords, word) || slices.Contains(attributeWords, strings.TrimSuffix(word, "s"))
			if isAttribute || !isVariant && strings.Contains(name[end-1:], ".") {
				return ordinaryName, false
			}
			rest, isQualified = rest[:start], isQualified || !isVariant
		}
		return class, isQualified
	}
	return ordinaryName, false
}

// findLastWord returns the index of the last word in name. A word starts after punctuation, at a capital or at a number.
func findLastWord(name string) int {
	for index := len(name) - 1; index > 0; index-- {
		before, first := name[index-1], name[index]
		if isAlphanumeric(first) && !isAlphanumeric(before) || isUpper(first) && !isUpper(before) || isDigit(first) && !isDigit(before) {
			return index
		}
	}
	return 0
}

// splitWords returns the words of name in lower case. See findLastWord.
func splitWords(name string) (words []string) {
	for name != "" {
		start := findLastWord(name)
		words, name = append(words, strings.ToLower(strings.Trim(name[start:], "_-."))), name[:start]
	}
	slices.Reverse(words)
	return words
}

// namesPublicValue reports whether an ordinaryName denotes an identifier, a digest or a value that a bundler publishes.
func namesPublicValue(name string) bool {
	return hasAnyPrefix(name, "VITE_", "REACT_APP_") || slices.ContainsFunc(splitWords(name), func(word string) bool {
		return slices.Contains(attributeWords, word) || slices.Contains(attributeWords, strings.TrimSuffix(word, "s")) ||
			slices.Contains([]string{"commit", "revision", "rev", "release", "build", "tag", "tenant", "account", "project", "zone", "bucket", "price", "serial", "lineage", "certificate", "cert"}, word)
	})
}

// namesRevision reports whether a qualified name denotes the revision of a component, as TOKEN_SERVICE_IMAGE_TAG does.
// GITHUB_TOKEN_COMMIT names a token by its purpose.
func namesRevision(name string) bool {
	start := findLastWord(name)
	return slices.Contains([]string{"tag", "commit", "revision"}, strings.ToLower(name[start:])) &&
		classifySuffix(strings.TrimRight(name[:start], "_-.")) == ordinaryName
}

func classifySuffix(name string) nameClass {
	// The last letters of the suffixes below: most names are rejected here without an allocation.
	if len(name) < 3 || strings.IndexByte("adehlnsty", name[len(name)-1]|0x20) < 0 {
		return ordinaryName
	}
	var buffer [maxNameLength]byte
	letters := buffer[:0]
	for i := range len(name) {
		if isAlphanumeric(name[i]) {
			letters = append(letters, name[i]|0x20)
		}
	}
	class, lower := ordinaryName, string(letters)
	switch {
	case hasAnySuffix(lower, "password", "passwd", "passphrase"),
		hasAnySuffix(lower, "pass", "pwd") && (hasAnySuffix(strings.ToLower(name), "_pass", "-pass", ".pass", "_pwd") || hasAnySuffix(name, "Pass", "Pwd") || lower == "pass"):
		class = passwordName
	case hasAnySuffix(lower, "existingsecret", "pullsecret", "tlssecret"): // usually the name of a Kubernetes Secret
		class = keyName
	case hasAnySuffix(lower, "secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "accountkey", "signingkey", "encryptionkey", "masterkey", "secretkeybase"):
		class = tokenName
	case hasAnySuffix(lower, "key", "auth", "credential", "credentials", "salt", "keydata"):
		class = keyName
	}
	if class != ordinaryName && containsAny(lower, "public", "publishable", "reviewtoken", "pagetoken", "sitekey") &&
		(hasAnyPrefix(name, "NEXT_PUBLIC_", "NUXT_PUBLIC_", "EXPO_PUBLIC_") || !hasAnySuffix(lower, "password", "secret", "secretkey", "privatekey")) {
		return publicName
	}
	return class
}

// isKubernetesReference reports whether the setting name, whose separator is at index, selects an entry of a Kubernetes Secret.
func isKubernetesReference(text string, index int, name string) bool {
	const maxDistance = 512
	return name == "secretKey" && text[index] == ':' &&
		containsAny(text[max(0, index-maxDistance):min(len(text), index+maxDistance)], "ExternalSecret", "remoteRef", "secretName", "existingSecret")
}
