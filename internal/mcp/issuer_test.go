package mcp

import (
	"bufio"
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/e2e"
)

// issuer is an OAuth issuer on loopback.
type issuer struct {
	url string
	key *ecdsa.PrivateKey
}

func newKey() *ecdsa.PrivateKey {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	return key
}

func newIssuer(t testing.TB) issuer {
	key := newKey()
	handler := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.ES256}}}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	handler.SetIssuer(server.URL)
	return issuer{url: server.URL, key: key}
}

// remote is a running `gtwy-gate mcp --http`.
type remote struct {
	t        testing.TB
	issuer   issuer
	audience string
	endpoint string
	web      *http.Client
}

var servingLine = regexp.MustCompile(`^Serving MCP at (\S+), listening on (\S+)`)

// serveRemote adds a [remote] table with more settings, and starts a server on a free loopback port.
func serveRemote(t testing.TB, g *e2e.Gate, tokens issuer, more string) *remote {
	t.Helper()
	g.Configure(fmt.Sprintf("[remote]\nlisten = \"127.0.0.1:0\"\nissuer = %q\n%s", tokens.url, more))
	cmd := g.Command(t.TempDir(), "mcp", "--http")
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		killWorkers(t, g)
	})
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	serving := servingLine.FindStringSubmatch(line)
	if serving == nil {
		t.Fatal(line)
	}
	return &remote{t: t, issuer: tokens, audience: serving[1], endpoint: "http://" + serving[2] + "/mcp", web: http.DefaultClient}
}

// token is a valid one for a subject, but for the given claims.
func (r *remote) token(subject string, changed arguments) string {
	claims := arguments{"iss": r.issuer.url, "aud": r.audience, "sub": subject, "exp": time.Now().Add(time.Hour).Unix(), "scope": "openid gtwy-gate"}
	maps.Copy(claims, changed)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	encoded, _ := json.Marshal(claims)
	return oidctest.SignIDToken(r.issuer.key, "key", oidc.ES256, string(encoded))
}

// post sends one message with pairs of header names and values.
func (r *remote) post(body []byte, headers ...string) (status int, header http.Header, answer []byte) {
	request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.endpoint, bytes.NewReader(body))
	headers = append(headers, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := r.web.Do(request)
	if err != nil {
		return 0, nil, []byte(err.Error())
	}
	defer response.Body.Close()
	answer, _ = io.ReadAll(response.Body)
	return response.StatusCode, response.Header, answer
}

// as is a client with a token. All its requests have the same id, as those of different callers will.
func (r *remote) as(subject string, claims arguments) *client {
	c, token := &client{t: r.t}, r.token(subject, claims)
	c.send = func(method string, params any) document {
		body, _ := json.Marshal(arguments{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
		_, _, answer := r.post(body, "Authorization", "Bearer "+token)
		if event := bytes.LastIndex(answer, []byte("\ndata: ")); event >= 0 {
			answer = answer[event+len("\ndata: "):]
		}
		return parse(answer)
	}
	c.initialize()
	return c
}
