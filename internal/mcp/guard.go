package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/mark3labs/mcp-go/server"
	"golang.org/x/time/rate"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

const issuerTimeout = 10 * time.Second

var tokenAlgorithms = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA}

// guard decides which HTTP requests reach the server, and as whom.
type guard struct {
	settings config.Remote
	address  *url.URL // the server's own, and the audience of its tokens
	metadata *url.URL
	tokens   *oidc.IDTokenVerifier

	mu     sync.Mutex
	rates  map[string]*rate.Limiter // by owner
	pruned time.Time
}

func newGuard(ctx context.Context, settings config.Remote, address *url.URL) (*guard, error) {
	ctx = oidc.ClientContext(ctx, &http.Client{Timeout: issuerTimeout, Transport: sparing{rate.NewLimiter(1, 5)}})
	issuer := (&oidc.ProviderConfig{IssuerURL: settings.Issuer, JWKSURL: settings.JWKSURL}).NewProvider(ctx)
	if settings.JWKSURL == "" {
		var err error
		if issuer, err = oidc.NewProvider(ctx, settings.Issuer); err != nil {
			return nil, fmt.Errorf("cannot read the metadata of %s: %w\nhint: check remote.issuer, or set remote.jwks_url if it has no OpenID discovery", settings.Issuer, err)
		}
	}
	return &guard{
		settings: settings, address: address, rates: map[string]*rate.Limiter{},
		metadata: &url.URL{Scheme: address.Scheme, Host: address.Host, Path: server.ProtectedResourceMetadataPath(address.String())},
		tokens:   issuer.Verifier(&oidc.Config{ClientID: address.String(), SupportedSigningAlgs: tokenAlgorithms}),
	}, nil
}

// sparing bounds requests to the issuer, whose keys are fetched again for every token that they don't fit.
type sparing struct{ limit *rate.Limiter }

func (s sparing) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := s.limit.Wait(r.Context()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(r)
}

// isOurs keeps web pages out, also those whose own name has been pointed at this server.
func (g *guard) isOurs(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	if !strings.EqualFold(host, g.address.Hostname()) && !config.IsLoopback(host) {
		return false
	}
	origin, err := url.Parse(r.Header.Get("Origin"))
	return err == nil && (origin.String() == "" || strings.EqualFold(origin.Host, r.Host))
}

// admit passes a request on as the subject of its token, or answers it as RFC 6750 says.
func (g *guard) admit(w http.ResponseWriter, r *http.Request, next http.Handler) {
	challenge := func(status int, code, cause string) {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer %sscope=%q, resource_metadata=%q", code, g.settings.Scope, g.metadata))
		http.Error(w, cause, status)
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		challenge(http.StatusUnauthorized, "", "there is no bearer token\nhint: get one from "+g.settings.Issuer)
		return
	}
	owner, scopes, err := g.verify(r.Context(), strings.TrimSpace(token))
	if err != nil {
		challenge(http.StatusUnauthorized, `error="invalid_token", `, fmt.Sprintf("%v\nhint: get a token from %s for the resource %s", err, g.settings.Issuer, g.address))
		return
	}
	who := caller{owner: owner, remote: true, admin: slices.Contains(scopes, g.settings.AdminScope)}
	if !who.admin && !slices.Contains(scopes, g.settings.Scope) {
		challenge(http.StatusForbidden, `error="insufficient_scope", `, "the token lacks the scope "+g.settings.Scope)
		return
	}
	if !g.allow(owner) {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(60/float64(g.settings.RequestsPerMinute)))))
		http.Error(w, fmt.Sprintf("more than %d requests a minute\nhint: wait with llm_job_watch instead of polling", g.settings.RequestsPerMinute), http.StatusTooManyRequests)
		return
	}
	next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, who)))
}

// verify checks a token's signature, issuer, audience and expiry. The owner that it returns is never the local one.
func (g *guard) verify(ctx context.Context, raw string) (owner string, scopes []string, err error) {
	token, err := g.tokens.Verify(ctx, raw)
	if err != nil {
		return "", nil, err
	}
	if token.Subject == "" {
		return "", nil, errors.New("the token has no subject")
	}
	var claims struct {
		Scope scopeList `json:"scope"`
		Scp   scopeList `json:"scp"` // Entra's and Okta's name for it
	}
	err = token.Claims(&claims)
	return token.Issuer + "#" + url.PathEscape(token.Subject), slices.Concat(claims.Scope, claims.Scp), err
}

// scopeList is written as a list, or as one string with spaces.
type scopeList []string

func (s *scopeList) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*s = strings.Fields(text)
		return nil
	}
	return json.Unmarshal(data, (*[]string)(s))
}

// allow lets a caller spend a minute's requests at once.
func (g *guard) allow(owner string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	perMinute := g.settings.RequestsPerMinute
	if time.Since(g.pruned) > time.Minute {
		maps.DeleteFunc(g.rates, func(_ string, l *rate.Limiter) bool { return l.Tokens() >= float64(perMinute) })
		g.pruned = time.Now()
	}
	if g.rates[owner] == nil {
		g.rates[owner] = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	return g.rates[owner].Allow()
}
