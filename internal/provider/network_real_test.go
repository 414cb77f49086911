//go:build real && linux

package provider_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/conformance"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/model"
	"github.com/gtwy-gate/gtwy-gate/internal/testkit/realcli"
)

// onInternet starts a trial in which the CLI knows neither the model's address nor a key.
func onInternet(t *testing.T, internet *realcli.Internet, cli realcli.CLI, script model.Script) *conformance.Trial {
	trial := conformance.Real(cli).Start(t, script)
	trial.Unset(cli.URLEnv)
	trial.Unset(cli.KeyEnv)
	trial.Env = append(trial.Env, "SSL_CERT_FILE="+internet.Authority)
	return trial
}

func TestRealNetwork(t *testing.T) {
	realcli.Isolated(t, func(t *testing.T) {
		if _, err := process.Landlock(); err != nil {
			t.Fatalf("this test is about Landlock, and %v", err)
		}
		internet, cases := realcli.StartInternet(t), conformance.Cases{}
		at := func(t *testing.T, cli realcli.CLI, host string) *conformance.Trial {
			trial := onInternet(t, internet, cli, conformance.ReadThen(model.Approve))
			internet.Handle(host+"/", trial.Model)
			trial.Env = append(trial.Env, cli.Env("https://"+host)...)
			return trial
		}
		for _, cli := range realcli.All {
			cases[cli.Name+" by name"] = func(t *testing.T) { at(t, cli, cli.Name+".test").Expect(gate.DecisionApproved) }
			cases[cli.Name+" through a proxy"] = func(t *testing.T) {
				trial := at(t, cli, cli.Name+realcli.BehindProxy)
				trial.Env = append(trial.Env, "HTTPS_PROXY="+internet.Proxy, "HTTP_PROXY="+internet.Proxy)
				trial.Expect(gate.DecisionApproved)
			}
		}
		cases["unknown authority"] = func(t *testing.T) {
			trial := at(t, realcli.Claude, "unknown.test")
			trial.Unset("SSL_CERT_FILE")
			trial.ExpectBlocked("certificate")
		}
		cases["claude on Bedrock"] = func(t *testing.T) { claudeOnBedrock(t, internet) }
		for _, cli := range []realcli.CLI{realcli.Claude, realcli.Gemini} {
			cases[cli.Name+" on Vertex"] = func(t *testing.T) { onVertex(t, internet, cli) }
		}
		internet.HandleFunc("POST oauth2.googleapis.com/token", googleToken)
		cases.Run(t)
	})
}

func googleToken(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token":%q,"expires_in":3600,"token_type":"Bearer","scope":"all"}`, model.Google.Key())
}

// relay puts a request to the scripted model in the vendor's own form, and returns the data of its events.
func relay(server *model.Server, vendor model.Vendor, path string, body any) (events []string) {
	encoded, _ := json.Marshal(body)
	request := httptest.NewRequest(http.MethodPost, path, bytes.NewReader(encoded))
	request.Header = http.Header{"X-Api-Key": {vendor.Key()}, "Anthropic-Version": {"2023-06-01"}}
	response := httptest.NewRecorder()
	server.ServeHTTP(response, request)
	for line := range strings.Lines(response.Body.String()) {
		if data, ok := strings.CutPrefix(strings.TrimSpace(line), "data: "); ok {
			events = append(events, data)
		}
	}
	return events
}

func bodyOf(r *http.Request) (body map[string]any) {
	_ = json.NewDecoder(r.Body).Decode(&body) // the scripted model refuses what is missing
	return body
}

// relayToClaude fills in what a cloud takes from the path.
func relayToClaude(server *model.Server, r *http.Request) []string {
	body := bodyOf(r)
	body["model"], body["stream"] = "claude", true
	return relay(server, model.Anthropic, "/v1/messages", body)
}

// The user's settings choose Bedrock, and a profile in the user's home signs the requests.
func claudeOnBedrock(t *testing.T, internet *realcli.Internet) {
	trial := onInternet(t, internet, realcli.Claude, conformance.ReadThen(model.Approve))
	home := homeOf(trial)
	write(t, filepath.Join(home, ".claude/settings.json"), `{"env":{"CLAUDE_CODE_USE_BEDROCK":1,"AWS_PROFILE":"work"}}`)
	write(t, filepath.Join(home, ".aws/credentials"), "[work]\naws_access_key_id = DUMMYID\naws_secret_access_key = dummy\n")
	trial.Env = append(trial.Env, "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true")
	internet.HandleFunc("POST bedrock-runtime.us-east-1.amazonaws.com/model/{model}/invoke-with-response-stream", func(w http.ResponseWriter, r *http.Request) {
		if signature := r.Header.Get("Authorization"); !strings.Contains(signature, "Credential=DUMMYID/") {
			t.Errorf("signed as %q", signature)
		}
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		for _, event := range relayToClaude(trial.Model, r) {
			payload, _ := json.Marshal(map[string][]byte{"bytes": []byte(event)})
			_, _ = w.Write(amazonFrame(payload))
		}
	})
	trial.Expect(gate.DecisionApproved)
}

func amazonFrame(payload []byte) []byte {
	const headers = "\x0b:event-type\x07\x00\x05chunk\x0d:message-type\x07\x00\x05event"
	withChecksum := func(data []byte) []byte { return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)) }
	lengths := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(16+len(headers)+len(payload))), uint32(len(headers)))
	return withChecksum(append(append(withChecksum(lengths), headers...), payload...))
}

// The credentials are those that gcloud keeps in the user's home.
func onVertex(t *testing.T, internet *realcli.Internet, cli realcli.CLI) {
	trial := onInternet(t, internet, cli, conformance.ReadThen(model.Approve))
	write(t, filepath.Join(homeOf(trial), ".config/gcloud/application_default_credentials.json"),
		`{"type":"authorized_user","client_id":"dummy","client_secret":"dummy","refresh_token":"dummy"}`)
	trial.Configure(`env = ["METADATA_SERVER_DETECTION"]`)
	trial.Env = append(trial.Env, "METADATA_SERVER_DETECTION=none", "GOOGLE_CLOUD_PROJECT="+cli.Name,
		"CLAUDE_CODE_USE_VERTEX=1", "ANTHROPIC_VERTEX_PROJECT_ID=claude", "CLOUD_ML_REGION=us-east5",
		"GOOGLE_GENAI_USE_VERTEXAI=true", "GOOGLE_CLOUD_LOCATION=us-east5")
	internet.HandleFunc("POST us-east5-aiplatform.googleapis.com/{version}/projects/"+cli.Name+"/", func(w http.ResponseWriter, r *http.Request) {
		if token := r.Header.Get("Authorization"); token != "Bearer "+model.Google.Key() {
			t.Errorf("authorized by %q", token)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		if cli == realcli.Gemini {
			for _, event := range relay(trial.Model, model.Google, "/v1beta/models/"+filepath.Base(r.URL.Path), bodyOf(r)) {
				fmt.Fprintf(w, "data: %s\n\n", event)
			}
			return
		}
		for _, event := range relayToClaude(trial.Model, r) {
			var kind struct{ Type string }
			_ = json.Unmarshal([]byte(event), &kind)
			_, _ = io.WriteString(w, "event: "+kind.Type+"\ndata: "+event+"\n\n")
		}
	})
	trial.Expect(gate.DecisionApproved)
}
