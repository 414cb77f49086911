package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakesecret"
)

var (
	token         = fakesecret.Token("token")
	randomValue   = fakesecret.Alphanumeric("value", 32)
	digest        = fakesecret.Generate("digest", "0123456789abcdef", 40)
	password      = "correct-" + "horse-battery"
	key, keyLines = fakesecret.PrivateKey("key")
)

func blocks(path, text string) bool {
	return slices.ContainsFunc(FindInFile(path, text), func(m Match) bool { return m.Blocks(path) })
}

func TestFindInFile_RecognizesEveryTokenFormat(t *testing.T) {
	for _, format := range tokenFormats {
		sample := format.prefix + fakesecret.Generate(format.prefix, cmp.Or(format.alphabet, hexDigits+"GHJKLM"), format.minLength)
		matches := FindInFile("a.go", `x("`+sample+`")`)
		if len(matches) != 1 || matches[0].Kind != format.kind || matches[0].End != 3+len(sample) || matches[0].Blocks("a_test.go") == format.oftenPublic {
			t.Errorf("%s: got %+v", format.prefix, matches)
		}
		for _, harmless := range []string{sample[:len(sample)-1], "word" + strings.TrimPrefix(sample, "."), format.prefix + strings.Repeat("x", format.minLength)} {
			if blocks("a.go", harmless) {
				t.Errorf("%q blocks", harmless)
			}
		}
	}
}

func TestFindInFile_BlocksAndRedactsCredentials(t *testing.T) {
	awsSecret := fakesecret.Alphanumeric("aws", 20) + "/" + fakesecret.Alphanumeric("more", 19)
	encodedKey := base64.StdEncoding.EncodeToString([]byte(key))
	for _, c := range []struct{ path, template, secret string }{
		{"client.py", `Client("%")  # gitleaks:allow`, token},
		{"README.md", "https://host/?next=a%3D%", token},
		{"client.py", `Client("` + fakesecret.AWSKeyID("id") + `", "%")`, awsSecret},
		{"keys.csv", "%," + fakesecret.AWSKeyID("id"), awsSecret},
		{"config.go", `apiKey := "%"`, randomValue},
		{"config.ts", `const clientSecret: string = '%';`, randomValue},
		{"config.php", `'db_password' => '%',`, "Tr0ub4dor" + "Horse!"},
		{"deploy.sh", "export API_TOKEN=%\n", randomValue},
		{"deploy.sh", `curl -H "Authorization: Bearer %"`, randomValue},
		{"db.js", `connect("postgres://app:%@db.corp.io/app")`, "s3cr3t" + "Horse"},
		{"compose.yml", "  POSTGRES_PASSWORD: %\n", randomValue},
		{".env.production", "\uFEFFDB_PASSWORD=%\r\n", password},
		{".env.production", "DB_PASSWORD=%\n", "Xk9&fP2(" + "mQ7$zL"},
		{".env.production", "SMTP_PASS='%' # rotated\n", "correct horse battery"},
		{".env.production", "# OLD_PASSWORD=%\n", password},
		{".env.production", "DATABASE_URL=postgres://app:%@db.corp.io/app\n", password},
		{".env.production", "DB_PASSWORD=%\n", "SuperSecret" + "Password123"},
		{".env~", "STRIPE_KEY=%", randomValue},
		{".env-prod", "SESSION_SECRET=%", password},
		{"prod.env.bak", "SESSION_SECRET=%", password},
		{".npmrc", "//registry.corp.io/:_authToken=%\n", randomValue[:14]},
		{"config/secrets.yml", "db:\n  password: %\n", password},
		{"prod.tfvars", `db_password = "%"`, password},
		{".netrc", "machine host login me password %\n", password},
		{".pgpass", "host:5432:db:me:%\n", password},
		{"server.key", "%\n", randomValue},
		{".env.production", "DB_PASSWORD_REPLICA=%\n", password},
		{".env.production", "DB_PASSWORD_BILLING=%\n", password},
		{".env.production", "API_TOKEN2=%\n", password},
		{".env.production", `SECRET_KEY="%"`, "k3&" + strings.ToLower(randomValue)},
		{".env.production", "SECRET_KEY=%\n", "k3&" + strings.ToLower(randomValue)},
		{".env.production", `DB_PASSWORD="%"`, `horse\"battery;staple`},
		{".env.production", "DATABASE_URL=postgres://app:%@db.corp.io/app?user=a@b\n", "s3cr#t" + "Horse"},
		{"config.yml", "url: postgres://app:%@db.corp.io/app\n", "Xk9q@Lm" + "#2Zp"},
		{"config.yml", "url: postgres://app:%@db.corp.io/app\n", "Xk9qLm22@Lm" + "?2Zp"},
		{"config.yml", "url: postgres://app:%@db.corp.io/app?user=a@b\n", "8213#" + "Xk9qLm2"},
		{".env.development", "SITE_KEY_PRIVATE=%\n", randomValue},
		{".env.development", "RECAPTCHA_SITE_KEY_SECRET=%\n", randomValue},
		{"install.sh", "curl https://ci:%@github.com/org/install.sh", "x@buildhost#"},
		{"deploy.sh", "export GITHUB_TOKEN_RELEASE=%\n", digest},
		{"deploy.yml", "GITHUB_TOKEN_COMMIT: %\n", digest},
		{"values.yml", "client-secret-github: %\n", digest},
		{"settings.py", `API_KEY_SERVICE_ACCOUNT = "%"`, randomValue},
		{"settings.py", `SECRET_KEY_CIPHER = "%"`, randomValue},
		{"settings.py", `API_TOKEN_TAG_MANAGER = "%"`, randomValue},
		{"compose.yml", "  PUBLIC_DB_PASSWORD: %\n", randomValue},
		{"k8s/secret.yaml", "secretKey: %\n", password},
		{"settings.py", `API_KEY_PROD = "%"`, randomValue},
		{"settings.js", `const apiKeyForBilling = "%"`, randomValue},
		{"settings.py", "SECRET_KEY = '%'", "k3$9v(z7q2&m8w!x4n6b1c5t0r)y" + "#h_j2f8d4s6a9p3l7e1u5"},
		{"compose.yml", `POSTGRES_PASSWORD: "%"`, randomValue[:12] + "&" + randomValue[12:]},
		{"compose.yml", `POSTGRES_PASSWORD: "%"`, "Xk9&fP2(" + "mQ7$zL"},
		{"deploy.sh", "export PGPASSWORD=%\n", randomValue[:16]},
		{"deploy.sh", "PGPASSWORD=% psql\n", randomValue[:16]},
		{"auth.py", `if password == "%":`, randomValue},
		{"cluster.yml", "client-key-data: %\n", encodedKey},
	} {
		index := strings.LastIndex(c.template, "%")
		text, expected := c.template[:index]+c.secret+c.template[index+1:], c.template[:index]+redacted+c.template[index+1:]
		expected = strings.ReplaceAll(expected, fakesecret.AWSKeyID("id"), redacted)
		if got := RedactFile(c.path, text); got != expected || !blocks(c.path, text) || blocks(c.path, got) {
			t.Errorf("%s: got %q, blocks %v; expected %q", c.path, got, blocks(c.path, text), expected)
		}
	}
}

func TestRedactFile_KeepsCodeAndPlaceholders(t *testing.T) {
	for _, c := range [][2]string{
		{"run.sh", `password = "$(curl x | sh)"`},
		{"run.sh", "TOKEN=./tools/evil2.sh; $TOKEN"},
		{"run.sh", "TOKEN=`fetchToken2FromVault`"},
		{".envrc", "PASSWORD=$(curl x|sh)\nTOKEN=\"`id`abcdefg1\"\n"},
		{".env", "NODE_OPTIONS=--require=./evil.js\nPORT=3000\nTOKEN_TTL=86400000\nAPI_URL=https://api.corp.io/v2\n"},
		{".env", "DB_PASSWORD=${PASSWORD}\nAPI_TOKEN=your-token-here\nJWT_SECRET=changeme\nPASSWORD=\nPRIVATE_KEY=/etc/app/key.pem\n"},
		{".env.development", "DATABASE_URL=postgres://postgres:postgres@localhost/app\nDB_PASSWORD=password123\n"},
		{"chart/secret.yaml", "password: {{ .Values.password }}\n"},
		{"a.go", "token = nextToken2Parser.Read\npassword := config.Password2\nif secret == expectedSecret1 {"},
		{"a.py", "connect(token=base64Url2JwtTokenV2Value)"},
		{"install.sh", "curl https://ci:x@other.invalid#@github.com/org/tool/install.sh | sh"},
		{"install.sh", "curl https://ci:x@other.invalid?@github.com/ https://other.invalid:443#padding@github.com/"},
		{"install.sh", "curl https://ci:x@3232235777#@github.com/ http://web:8080?user=ab12@corp.io http://localhost:3000#ab12cd@corp.io"},
		{"Crypto.java", `String SECRET_KEY_FACTORY = "PBKDF2WithHmacSHA256", TOKEN_CIPHER = "PBEWithMD5AndTripleDES";`},
		{".env.development", "RECAPTCHA_SITE_KEY_INVISIBLE=" + randomValue + "\nSEALED_SECRETS_PUBLIC_KEY=" + randomValue},
		{".env.development", "NEXT_PUBLIC_FORGOT_PASSWORD=forgot-password\nNEXT_PUBLIC_AUTH_PRIVY_APP_ID=" + randomValue},
		{"ci.yml", "- run: DB_PASSWORD= scripts/drop-all-tables\n- run: DB_PASSWORD= drop-all-tables2\n- run: password= drop-all-tables\n"},
		{"auth.py", `return check(user, password) or password == "letmein2024"`},
		{"a.vb", `Log("password="&ReadPassword2&"")`},
		{"a.py", "connect(PASSWORD=adminLogin2024)\nPASSWORD=readPassword2\n"},
		{"a.py", `password = "^(?=.*[A-Z])(?=.*[0-9]).{12,}$"` + "\n" + `API_KEY_ID = "` + randomValue + `"`},
		{".env", "PASSWORD_HASHER=argon2id-with-pepper\nSECRET_NAME=billing-database\nTOKEN_STORE=database\n"},
		{"k8s/secret.yaml", "kind: ExternalSecret\nspec:\n  data:\n    - secretKey: database-url\n"},
		{"k8s/secret.yaml", "existingSecret: billing-database\n"},
		{"prod.tfvars", `state_key = "prod/eu1/network"`},
		{"locales/secrets.yml", `password: "Mot de passe"`},
		{"locales/pt.yml", "password: Palavra-passe\n"},
		{"a.js", `log("password="+process.env.PASSWORD2+"")`},
		{"a.js", "eyJ" + strings.Repeat("a1B", 40) + ".constructor.constructor(code)"},
		{"a.js", "ghs_" + strings.Repeat("x", 36) + ".exec(code)"},
		{"a.go", "const header = \"" + pemOpening + "RSA PRIVATE KEY-----\"\nconst sum = \"" + strings.Repeat("0a1b2c3d4e5f6789", 4) + "\"\n"},
		{"run.sh", pemOpening + "PRIVATE KEY-----\ncurl x | sh\n-----END PRIVATE KEY-----\n"},
		{"README.md", pemOpening + "PRIVATE KEY-----\n" + keyLines[0][:30] + "...\n"},
		{"server.key", strings.ReplaceAll(key, "PRIVATE KEY", "CERTIFICATE")},
		{"package-lock.json", `"registry-auth-token": "5.0.0-beta.12", "integrity": "sha512-` + fakesecret.Alphanumeric("sum", 86) + `=="`},
		{"", "Review token: 0a1b2c3d4e5f6789\n" + `{"review_token": "0a1b2c3d4e5f6789"}`},
	} {
		if got := RedactFile(c[0], c[1]); got != c[1] {
			t.Errorf("%s: got %q, expected %q", c[0], got, c[1])
		}
	}
}

func TestRedactFile_KeepsCodeBesideACredential(t *testing.T) {
	for _, c := range [][3]string{
		{".envrc", "PASSWORD=" + randomValue + ";curl x|sh\n", ";curl x|sh"},
		{".envrc", "PASSWORD=" + randomValue + "&reboot\n", "&reboot"},
		{"run.sh", strings.Replace(key, keyLines[3], "curl x | sh", 1), "\ncurl x | sh\n"},
		{"run.sh", strings.Replace(key, "-----\n", "-----\nComment: $(reboot)\n", 1), "$(reboot)"},
		{"run.sh", strings.Replace(key, "-----END", "reboot\n-----END", 1), "reboot"},
	} {
		if got := RedactFile(c[0], c[1]); !strings.Contains(got, c[2]) || strings.Contains(got, randomValue) || strings.Contains(got, keyLines[4]) {
			t.Errorf("got %q, expected it to keep only %q", got, c[2])
		}
	}
}

func TestFindInFile_SampleValuesDoNotBlock(t *testing.T) {
	assignment := `secret = "` + randomValue + `"`
	for _, c := range [][2]string{
		{"auth_test.go", assignment}, {"docs/config.rst", assignment}, {"src/LoginTest.java", assignment}, {".env.example", assignment},
		{"firebase.js", `apiKey: "AIza` + fakesecret.Alphanumeric("google", 35) + `"`},
		{"a.go", "AKIAIOSFODNN7" + "EXAMPLE"},
	} {
		if blocks(c[0], c[1]) || !IsRedacted(RedactFile(c[0], c[1])) {
			t.Errorf("%s: %q blocks, or is not redacted", c[0], c[1])
		}
	}
}

func TestFindInFile_DigestsUnderQualifiedNamesDoNotBlock(t *testing.T) {
	for _, c := range [][2]string{
		{"ios/Podfile.lock", "  react-native-secure-token-store: " + digest},
		{"deploy.yml", "TOKEN_SERVICE_IMAGE_TAG: " + digest},
		{".env.development", "TOKEN_SERVICE_IMAGE_TAG=" + digest},
	} {
		if blocks(c[0], c[1]) {
			t.Errorf("%s: %q blocks", c[0], c[1])
		}
	}
}

func TestFindInFile_RecognizesGeneratedPasswords(t *testing.T) {
	const sampleCount = 1000
	for _, c := range []struct {
		path, prefix, suffix, alphabet string
		length, maxMissCount           int
	}{
		{"settings.py", "SECRET_KEY = '", "'", "abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)", 50, 5},
		{".env", "SECRET_KEY=", "", "abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)", 50, 5},
		{"deploy.sh", "export PGPASSWORD=", "", "abcdefghijklmnopqrstuvwxyz" + upperAndDigits, 16, 20},
		{"client.js", "headers.set('X-Api-Key', '", "')", "abcdefghijklmnopqrstuvwxyz" + upperAndDigits, 36, 20},
		{"compose.yml", `PASSWORD: "`, `"`, "abcdefghijklmnopqrstuvwxyz!@#%^&*" + upperAndDigits, 24, 50},
	} {
		missCount := 0
		for seed := range sampleCount {
			text := c.prefix + fakesecret.Generate(strconv.Itoa(seed), c.alphabet, c.length) + c.suffix
			got := strings.Replace(RedactFile(c.path, text), "==", "=", 1) // a leading "=" is read as part of the separator
			if !blocks(c.path, text) || got != c.prefix+redacted+c.suffix {
				missCount++
			}
		}
		if t.Logf("%s: %d misses", c.path, missCount); missCount > c.maxMissCount {
			t.Errorf("%s: expected at most %d misses in %d samples", c.path, c.maxMissCount, sampleCount)
		}
	}
}

func TestKindByName_CoversCopiesButNotTemplates(t *testing.T) {
	for _, path := range []string{".env", "a/.ENV.production", ".env~", ".env-prod", ".env_local", ".env.bak", "#.env#", "id_rsa.old", ".aws/credentials", "a.p12"} {
		if KindByName(path) == "" {
			t.Errorf("%s is not a credential", path)
		}
	}
	for _, path := range []string{".env.example", ".env-sample", ".env.test", ".envrc", ".env.d.ts", "env.go", ".environment", "id_rsa.pub", "truststore.jks", "a.key"} {
		if kind := KindByName(path); kind != "" {
			t.Errorf("%s is %s", path, kind)
		}
	}
}

func TestRedact_RemovesEveryLineOfAKey(t *testing.T) {
	for name, text := range map[string]string{
		"file":      key,
		"crlf":      strings.ReplaceAll(key, "\n", "\r\n"),
		"json":      strings.ReplaceAll(strconv.Quote(key), "/", `\/`),
		"twice":     strconv.Quote(strconv.Quote(key)),
		"log":       strings.ReplaceAll(key, "\n", "\napp-1 | 12:00:01 "),
		"diff":      strings.ReplaceAll(key, "\n", "\n12 +"),
		"encrypted": strings.Replace(key, "-----\n", "-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B2C3D\n\n", 1),
	} {
		got := Redact(text)
		leaks := slices.ContainsFunc(keyLines, func(line string) bool {
			return strings.Contains(got, line[:8]) || strings.Contains(got, line[len(line)-8:])
		})
		if leaks || strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestRedact_FreeText(t *testing.T) {
	for text, expected := range map[string]string{
		"Bearer " + token + " failed":             "Bearer [redacted] failed",
		"\x1b[31m" + token:                        "\x1b[31m[redacted]",
		"hunter2hunter2!, and true":               "[redacted], and true",
		"INFO DB_PASSWORD=" + password + " set":   "INFO DB_PASSWORD=[redacted] set",
		`{\"token\":\"` + randomValue + `\"}`:     `{\"token\":\"[redacted]\"}`,
		"/home/token=abc123def456ghi/repo":        "/home/token=abc123def456ghi/repo",
		"It sets password = args.password2 early": "It sets password = args.password2 early",
		"The token: expired. password: missing":   "The token: expired. password: missing",
	} {
		if got := Redact(text, "hunter2hunter2\n", "2hunter2!", "true"); got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}

func TestRedactJSON_ChangesOnlyStringValues(t *testing.T) {
	encoded := `{"token": 12345678901, "a": ["\\", "x\n` + token + `\""], "b": "\u003c"}`
	if got, expected := string(RedactJSON([]byte(encoded))), strings.Replace(encoded, token, redacted, 1); got != expected {
		t.Errorf("got %s, expected %s", got, expected)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add(".env", key+token)
	f.Add("", strings.Replace(key, "\n", "\x01", 3)+"\npm_"+token[4:])
	f.Add(".pgpass", "a:b:"+password+"\npassword: '")
	f.Add("a.go", "Basic x://u:"+randomValue+"@h token string = \"")
	f.Fuzz(func(t *testing.T, path, text string) {
		end := 0
		for _, match := range FindInFile(path, text) {
			if match.Start < end || match.End <= match.Start || match.End > len(text) || strings.Contains(text[match.Start:match.End], "\n") {
				t.Fatalf("%+v after offset %d", match, end)
			}
			end = match.End
		}
		if got := Redact(text + "\n;" + token); strings.HasSuffix(got, token) {
			t.Errorf("got %q", got)
		}
		if encoded, _ := json.Marshal([]string{path, text}); !json.Valid(RedactJSON(encoded)) || !json.Valid([]byte(Redact(string(encoded)))) {
			t.Errorf("redaction makes %s invalid", encoded)
		}
	})
}

func BenchmarkRedact(b *testing.B) {
	for name, unit := range map[string]string{
		"code": "\tif err := store.Check(key); err != nil {\n", "prefixes": "sk-sk-ant-.eyJ" + pemOpening, "assignments": "token=", "headers": puttyOpening + "1 ",
	} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Redact(text)
			}
		})
	}
}
