package secret

import (
	"strings"
	"testing"
)

func TestFindInFile_BlocksRandomValueAfterTellingName(t *testing.T) {
	for _, c := range [][2]string{
		{"a.js", "const apiKey = process.env.API_KEY || '%';"},
		{"a.js", "const apiKey = settings['billing'] ?? '%';"},
		{"a.js", "const apiKey =\n  '%';"},
		{"a.js", "const apiKey = process.env.BILLING\r\n  || '%';"},
		{"a.js", "const STRIPE_KEY = '%'"},
		{"a.js", "headers.set('X-Api-Key', '%')"},
		{"a.py", "os.environ.get('API_TOKEN', '%')"},
		{"a.py", "os.environ.get(\n    'API_TOKEN',\n    '%',\n)"},
		{"a.py", "post(url, auth=('admin', '%'))"},
		{"a.go", `secret := []byte("%")`},
		{"a.java", `client.setPassword("%");`},
		{"a.c", `#define API_TOKEN "%"`},
		{"pod.yaml", "- name: DB_PASSWORD\n  value: %\n"},
		{"pod.yaml", "password: >-\n  %\n"},
		{"Dockerfile", "ENV API_TOKEN %\n"},
		{"pom.xml", "<password>%</password>"},
		{"web.config", `<add key="ApiKey" value="%"/>`},
		{"Info.plist", "<key>API_KEY</key>\n<string>%</string>"},
		{"a.sh", "curl -u admin:% https://host"},
		{"a.sh", `curl --user "admin:%" https://host`},
		{"a.sh", "mysql --password %"},
		{"a.sh", "mysql --password \\\n  %"},
		{".env", "MAILGUN=%\n"},
	} {
		text, expected := strings.Replace(c[1], "%", randomValue, 1), strings.Replace(c[1], "%", redacted, 1)
		if got := RedactFile(c[0], text); got != expected || !blocks(c[0], text) || blocks("docs/a.md", text) {
			t.Errorf("%s: got %q, blocks %v; expected %q", c[0], got, blocks(c[0], text), expected)
		}
		if index := strings.LastIndexByte(c[1][:strings.IndexByte(c[1], '%')], '\n'); index >= 0 {
			for _, marker := range []string{" ", "+", "-"} {
				if hunk := "@@ -2 +2 @@\n" + marker + text[index+1:]; !MayHoldContinuedValue(hunk) {
					t.Errorf("MayHoldContinuedValue(%q) is false", hunk)
				}
			}
		}
	}
}

func TestFindInFile_IgnoresRandomValueWithoutTellingName(t *testing.T) {
	for _, c := range [][2]string{
		{"a.js", "const CACHE_KEY = '%', PUBLIC_KEY = '%', item = {key: '%'}"},
		{"a.js", "sign(secret, '%'); equal(hash(token), '%'); getToken('%'); env.get('TOKEN_ID', '%')"},
		{"a.js", "const token = read()\nconst id = '%'\nuse(token);\n'%'"},
		{"a.js", "token = a || %(); token, %.run()"},
		{"a.sh", "echo token\n%\ncheck_token && %\ncheck_token; %\n"},
		{"ci.yml", "uses: actions/create-github-app-token@%\n"},
		{".env", "CLIENT_ID=%\nGIT_COMMIT=%\nNEXT_PUBLIC_MAPS=%\n"},
	} {
		text := strings.ReplaceAll(c[1], "%", randomValue)
		if blocks(c[0], text) || c[0] != ".env" && RedactFile(c[0], text) != text {
			t.Errorf("%s: %q blocks or is redacted", c[0], c[1])
		}
	}
}

func TestBlocks_InTestsOnlyIfValueMayBeCode(t *testing.T) {
	for _, c := range []struct {
		path, template string
		expected       bool
	}{
		{"test/a.sh", "env -u TOKEN %", true},
		{"test/a.sh", "TOKEN=\n'%'", true},
		{"test/a.sh", "check_token || '%'", true},
		{"test/a.js", `log("token "+%+"")`, true},
		{"test/a.js", "const apiKey =\n  %;", true},
		{"test/a.js", "const apiKey =\n  '%';", false},
		{"test/a.sh", "mysql --password %", false},
		{"examples/pod.yaml", "- name: DB_PASSWORD\n  value: %", false},
	} {
		if got := blocks(c.path, strings.Replace(c.template, "%", randomValue, 1)); got != c.expected {
			t.Errorf("%s: %q blocks %v, expected %v", c.path, c.template, got, c.expected)
		}
	}
}
