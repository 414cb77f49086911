package provider

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// The ways in which gemini signs in.
const (
	geminiByKey    = "gemini-api-key"
	geminiByLogin  = "oauth-personal"
	geminiByVertex = "vertex-ai"
)

var geminiKeys = []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}

func userGeminiFile(name string) string {
	return filepath.Join(userFolder("GEMINI_CLI_HOME", ""), ".gemini", name)
}

// geminiDotEnv returns the lines of the user's own .env that lead gemini to its model.
func geminiDotEnv() string {
	wanted := regexp.MustCompile(`(?m)^[ \t]*(export )?(GEMINI_API_KEY|GEMINI_MODEL|GOOGLE_\w+)[ \t]*=.*$`)
	return strings.Join(wanted.FindAllString(string(readUserFile(userGeminiFile(".env"))), -1), "\n")
}

// geminiSignIn is the way that the user chose in gemini, or else one for which there are credentials.
func geminiSignIn() string {
	chosen := decode[struct {
		Security struct{ Auth struct{ SelectedType string } }
	}]([]byte(encode(userGeminiSettings()))).Security.Auth.SelectedType
	hasLogin := isFile(userGeminiFile("oauth_creds.json"))
	switch {
	case chosen != "" && (chosen != geminiByLogin || hasLogin):
		return chosen
	case isOn(os.Getenv("GOOGLE_GENAI_USE_VERTEXAI")):
		return geminiByVertex
	case anySet("GEMINI_API_KEY") || strings.Contains(geminiDotEnv(), "GEMINI_API_KEY"):
		return geminiByKey
	case hasLogin:
		return geminiByLogin
	}
	return ""
}

func geminiLoggedIn(context.Context, program) bool { return geminiSignIn() != "" }

// signInGemini gives gemini its home, its key or stored login, and the way to its model.
// It returns the settings that go with them, for [settleGemini].
func signInGemini(a *attempt) object {
	a.env("NO_BROWSER=true", "GEMINI_CLI_NO_RELAUNCH=true")
	a.inherit("GEMINI_MODEL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GOOGLE_CLOUD_PROJECT", "GEMINI_CLI_CUSTOM_HEADERS")
	a.set("GOOGLE_GEMINI_BASE_URL", a.settings.BaseURL)
	a.set("GOOGLE_VERTEX_BASE_URL", a.settings.BaseURL)
	way := cmp.Or(geminiSignIn(), geminiByKey)
	settings := object{"security": object{"auth": object{"selectedType": way}}, "general": object{"maxAttempts": 2}}
	if a.cmd.Ambient {
		return settings
	}
	settings["privacy"] = object{"usageStatisticsEnabled": false}
	a.file(a.work(".env"), geminiDotEnv()) // even if empty, or it loads that of a parent folder
	switch way {
	case geminiByKey:
		a.inherit("GEMINI_API_KEY")
		a.copyFile(userGeminiFile("gemini-credentials.json"), a.home(".gemini/gemini-credentials.json"))
	case geminiByLogin:
		// Google's refresh tokens are never spent, so each process can renew a copy of its own.
		a.copyFile(userGeminiFile("oauth_creds.json"), a.home(".gemini/oauth_creds.json"))
	default:
		a.inherit("GOOGLE_API_KEY")
		signInGoogleCloud(a)
	}
	return settings
}

// settleGemini writes the settings into the private home. With full access, that home mirrors the user's, whose own
// settings go first: gemini has no flag for one more MCP server, and takes no system settings from a temporary folder.
// The firm settings win even over those.
func settleGemini(a *attempt, settings, firm object) {
	if a.cmd.Ambient {
		a.check(os.MkdirAll(userGeminiFile("tmp"), 0o700)) // so that conversations are kept there
		a.mirror(userGeminiFile(""), a.home(".gemini"), "settings.json")
		a.mirror(userGeminiFile("../.agents"), a.home(".agents"), "")
		overlay(settings, userGeminiSettings())
	}
	overlay(settings, firm)
	a.file(a.home(".gemini/settings.json"), encode(settings))
	a.set("GEMINI_CLI_HOME", a.cmd.Folder.Home)
}

func overlay(under, over object) {
	for key, value := range over {
		lower, _ := under[key].(object)
		if upper, nested := value.(object); nested && lower != nil {
			overlay(lower, upper)
		} else {
			under[key] = value
		}
	}
}

// userGeminiSettings reads a file of JSON with comments, which may be missing.
func userGeminiSettings() object {
	stringOrComment := regexp.MustCompile(`("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/`)
	return decode[object](stringOrComment.ReplaceAll(readUserFile(userGeminiFile("settings.json")), []byte("$1")))
}
