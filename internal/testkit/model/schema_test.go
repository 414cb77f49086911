package model

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/gate"
)

func TestStrictModesTakeTheAnswerSchema(t *testing.T) {
	for _, vendor := range []Vendor{Anthropic, OpenAI} {
		if err := CheckStrictSchema(vendor, gate.AnswerSchema); err != nil {
			t.Errorf("%s: %v", vendor, err)
		}
	}
}

func TestStrictModesRefuse(t *testing.T) {
	with := func(property string) string {
		return `{"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":` + property + `}}`
	}
	for _, c := range []struct {
		vendor       Vendor
		schema, want string
	}{
		{OpenAI, `{"anyOf":[{"type":"object"}]}`, "top level"},
		{OpenAI, with(`{"type":"array","items":{"type":["object","null"]}}`), "additionalProperties"},
		{OpenAI, with(`{"type":"object","additionalProperties":false,"properties":{"b":{"type":"string"}}}`), `"b" is not required`},
		{OpenAI, with(`{"oneOf":[{"type":"string"}]}`), "oneOf"},
		{OpenAI, with(`{}`), "no type"},
		{Anthropic, with(`{"anyOf":[{"type":"integer","minimum":1}]}`), "minimum"},
		{Anthropic, with(`{"type":"string","anyOf":[{"type":"string"}]}`), "beside"},
	} {
		if err := CheckStrictSchema(c.vendor, c.schema); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %s: got %v, want %q", c.vendor, c.schema, err, c.want)
		}
	}
}

func TestAnotherVendorsKeyIsRefused(t *testing.T) {
	server := Start(t, Approve)
	for key, want := range map[string]int{OpenAI.Key(): http.StatusOK, Google.Key(): http.StatusUnauthorized} {
		body := strings.NewReader(`{"model":"m","input":[{"role":"user","content":"Hello."}]}`)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/v1/responses", body)
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Authorization", "Bearer "+key)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%s: status %d, want %d", key, response.StatusCode, want)
		}
	}
	if got := server.Requests(); len(got) != 1 || got[0].Prompt != "Hello.\n" {
		t.Errorf("the script saw %+v", got)
	}
}
