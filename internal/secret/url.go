package secret

import "strings"

// matchURLPassword recognizes the password in the authority of a URL, which begins at start.
func matchURLPassword(text string, start int, s syntax) (Match, bool) {
	const userPunctuation = "_-+.%~"
	text = text[:min(len(text), start+maxValueLength)]
	user := leadingRun(text[start:], userPunctuation)
	start += len(user)
	if !strings.HasPrefix(text[start:], ":") {
		return Match{}, false
	}
	start++
	punctuation := userPunctuation + "=!*^#?@"
	if s >= settingsSyntax {
		punctuation += "$&,"
	}
	authority := trimQueryAndFragment(user, leadingRun(text[start:], punctuation))
	end := strings.LastIndexByte(authority, '@')
	if end < 6 || isSampleValue(authority[:end]) || isReference(authority[:end]) {
		return Match{}, false
	}
	password, host := authority[:end], strings.ToLower(authority[end+1:])
	match := Match{Kind: "a password in a URL", Start: start, End: start + len(trimCommand(password))}
	isLocal := !strings.Contains(host, ".") || strings.HasPrefix(host, "127.") || strings.Contains(host, "example.")
	switch {
	case s >= settingsSyntax && (!isLocal || hasLetterAndDigit(password)):
		match.Confidence = Certain
	case strings.Contains(password, "@") && strings.ContainsAny(password, "?#"): // redaction may hide the real host
		match.Confidence = Likely
	case isRandom(password), !isLocal && len(password) >= minSecretLength && hasLetterAndDigit(password):
		match.Confidence = Likely
	}
	return match, match.End > start
}

// trimQueryAndFragment cuts text, which follows user and the first colon of an authority, at the "?" or "#" that ends the host.
// People leave both unescaped in passwords, so one counts only after a plausible host or before a query parameter.
func trimQueryAndFragment(user, text string) string {
	for end := indexOrLength(text, "?#"); end < len(text); end += 1 + indexOrLength(text[end+1:], "?#") {
		host := ""
		if index := strings.LastIndexByte(text[:end], '@'); index >= 0 {
			host = text[index+1 : end]
		} else if strings.Trim(text[:end], digits) == "" {
			host = user // what precedes the colon of a port
		}
		isPlausible := strings.Contains(host, ".") || host == "localhost" || host != "" && isDigit(host[0])
		untilHost, _, hasLaterHost := strings.Cut(text[end:], "@")
		if isPlausible || !hasLaterHost || host != "" && strings.Contains(untilHost, "=") {
			return text[:end]
		}
	}
	return text
}
