package secret

import (
	"path"
	"slices"
	"strings"
)

// maxBinaryKeySize tells a key in DER form from a Keynote presentation, which is also called .key.
const maxBinaryKeySize = 8 << 10

// KindByName returns the kind of credential that a non-empty file at path is whatever it holds, or "".
func KindByName(path string) string {
	kind, _ := classifyPath(path)
	return kind
}

// KindOfBinary is KindByName for a file of size bytes that is not text.
func KindOfBinary(file string, size int64) string {
	if strings.EqualFold(path.Ext(file), ".key") && size <= maxBinaryKeySize && !isPublicKeyName(strings.ToLower(path.Base(file))) {
		return privateKey
	}
	return KindByName(file)
}

// IsCredentialFile reports whether files with this path are meant for credentials.
func IsCredentialFile(path string) bool { return detectSyntax(path) >= settingsSyntax }

func detectSyntax(path string) syntax {
	_, s := classifyPath(path)
	return s
}

// classifyPath returns a kind only where the name alone makes the file a credential.
func classifyPath(file string) (kind string, s syntax) {
	file = trimBackupSuffixes("/" + strings.ToLower(file))
	name, extension := path.Base(file), path.Ext(file)
	if kind, s, found := classifyEnvironmentFile(name); found {
		return kind, s
	}
	switch strings.TrimSuffix(name, "_sk") {
	case "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "master.key":
		return privateKey, passwordSyntax
	case ".netrc", "_netrc", ".git-credentials", ".pgpass", "pgpass.conf", ".htpasswd", ".vault-token", ".vault_pass":
		return "a password file", passwordSyntax
	case "application_default_credentials.json", "oauth_creds.json", ".credentials.json", "credentials.tfrc.json":
		return "a stored login", settingsSyntax
	case ".npmrc", ".yarnrc.yml", ".pypirc", ".s3cfg", ".boto", ".dockercfg", ".my.cnf", "kubeconfig", "terraform.tfstate":
		return "", settingsSyntax
	}
	stem, format, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
	switch {
	case strings.HasSuffix(file, "/.aws/credentials"):
		return "a file of credentials", settingsSyntax
	case slices.Contains([]string{".p12", ".pfx", ".jks", ".jceks", ".keystore", ".kdbx"}, extension):
		// Android's debug key is the same for everyone, and a trust store holds only certificates.
		if name != "debug.keystore" && !containsAny(name, "trust", "cacerts") {
			return "a key store", codeSyntax
		}
	case extension == ".key" && !isPublicKeyName(name):
		return "", passwordSyntax
	case extension == ".tfvars", extension == ".json" && strings.HasPrefix(name, "client_secret"),
		hasAnySuffix(file, "/.docker/config.json", "/.kube/config"),
		name == "auth.json" && !containsAny(file, "locale", "i18n", "lang", "translation", "messages"),
		slices.Contains([]string{"secret", "secrets", "credentials"}, stem) && slices.Contains([]string{"", "json", "yml", "yaml", "toml", "ini", "txt", "properties"}, format) && !holdsTranslations(file):
		return "", settingsSyntax
	case slices.Contains([]string{".yml", ".yaml", ".ini", ".cfg", ".conf", ".properties", ".log"}, extension):
		return "", dataSyntax
	}
	return "", codeSyntax
}

// holdsTranslations reports whether file is in a directory of user interface text, where "password" is a label.
func holdsTranslations(file string) bool {
	return containsAny(file, "/locale/", "/locales/", "/i18n/", "/l10n/", "/lang/", "/translations/")
}

// IsTemplate reports whether file is named like a copy of a settings file without its credentials, such as .env.example.
func IsTemplate(file string) bool {
	return slices.Contains(templateWords, strings.TrimPrefix(strings.ToLower(path.Ext(file)), "."))
}

func isPublicKeyName(name string) bool { return strings.Contains(name, "pub") }

// trimBackupSuffixes removes what editors and people append to a copy of a file.
func trimBackupSuffixes(file string) string {
	for {
		file = strings.TrimRight(file, "~")
		extension := path.Ext(file)
		if !slices.Contains([]string{".bak", ".backup", ".old", ".orig", ".save", ".swp", ".copy"}, extension) {
			return file
		}
		file = strings.TrimSuffix(file, extension)
	}
}

func classifyEnvironmentFile(name string) (kind string, s syntax, found bool) {
	if !strings.Contains(name, ".env") && !strings.Contains(name, "flaskenv") {
		return "", codeSyntax, false
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".-_ #", r) })
	hasWord := func(candidates ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(candidates, word) })
	}
	dotted := strings.HasPrefix(strings.TrimPrefix(name, "#"), ".") && words[0] == "env"
	switch {
	case !dotted && name != ".envrc" && name != ".flaskenv" && path.Ext(name) != ".env", hasWord("js", "cjs", "mjs", "ts", "py", "rb", "md", "j2"):
		return "", codeSyntax, false
	case hasWord("enc", "encrypted", "gpg", "age", "sops", "vault"), hasWord(templateWords...):
		return "", dataSyntax, true
	case dotted && !hasWord("sh", "json", "yml", "yaml", "cmdrc") && (hasWord("local") || !hasWord("test", "testing", "ci", "dev", "development")):
		return "an environment file", settingsSyntax, true
	default: // frameworks tell people to commit the settings for tests and development
		return "", settingsSyntax, true
	}
}

var templateWords = []string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema"}

// languageSet is a bit set of the kinds of language that a file may hold.
type languageSet uint8

const (
	shellLanguages  languageSet = 1 << iota // a word may be a command
	sourceLanguages                         // an unquoted word may be a variable
)

func detectLanguages(file string) languageSet {
	switch extension := strings.ToLower(path.Ext(file)); {
	case slices.Contains([]string{".md", ".mdx", ".rst", ".adoc", ".txt", ".json", ".xml", ".html", ".log"}, extension):
		return 0
	case slices.Contains([]string{".sh", ".bash", ".zsh", ".ksh", ".fish", ".bats", ".ps1", ".bat", ".cmd", ".mk"}, extension), detectSyntax(file) != codeSyntax:
		return shellLanguages
	case extension == "", strings.Contains(strings.ToLower(path.Base(file)), "dockerfile"):
		return shellLanguages | sourceLanguages
	}
	return sourceLanguages
}

// holdsSamples reports whether file is a test, an example or documentation, where made-up credentials are normal.
func holdsSamples(file string) bool {
	lower := strings.ToLower(file)
	if hasAnySuffix(lower, ".md", ".mdx", ".rst", ".adoc") || hasAnySuffix(strings.TrimSuffix(file, path.Ext(file)), "Test", "Tests", "Spec") {
		return true
	}
	return slices.ContainsFunc(strings.FieldsFunc(lower, func(r rune) bool { return strings.ContainsRune("/._-", r) }), func(word string) bool {
		return hasAnySuffix(word, "test", "tests") && word != "latest" || slices.Contains([]string{
			"testdata", "testing", "spec", "specs", "fixture", "fixtures", "mock", "mocks", "snapshots", "e2e",
			"doc", "docs", "example", "examples", "sample", "samples",
		}, word)
	})
}
