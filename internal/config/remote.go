package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
)

// Remote is the [remote] table: `gtwy-gate mcp --http`, an OAuth resource server.
type Remote struct {
	Listen            string `toml:"listen"`
	URL               string `toml:"url"`      // as clients reach it, and the audience of their tokens; by default from Listen
	Issuer            string `toml:"issuer"`   // of the tokens
	JWKSURL           string `toml:"jwks_url"` // for an issuer without OpenID discovery
	Scope             string `toml:"scope"`
	AdminScope        string `toml:"admin_scope"`
	TLSCert           string `toml:"tls_cert"`
	TLSKey            string `toml:"tls_key"`
	RequestsPerMinute int    `toml:"requests_per_minute"` // for each caller
}

func defaultRemote() Remote {
	return Remote{Listen: "127.0.0.1:8765", Scope: "gtwy-gate", AdminScope: "gtwy-gate:admin", RequestsPerMinute: 600}
}

func (r *Remote) tidy() error {
	for _, text := range []*string{&r.Listen, &r.URL, &r.Issuer, &r.JWKSURL, &r.Scope, &r.AdminScope, &r.TLSCert, &r.TLSKey} {
		*text = strings.TrimSpace(*text)
	}
	r.TLSCert, r.TLSKey = expandHome(r.TLSCert), expandHome(r.TLSKey)
	host, _, err := net.SplitHostPort(r.Listen)
	switch {
	case err != nil:
		return fmt.Errorf("remote.listen is %q\nhint: give an address and a port, such as \"127.0.0.1:8765\"", r.Listen)
	case !IsLoopback(host) && !strings.HasPrefix(r.URL, "https://"):
		return errors.New("remote.listen is open to other machines, and remote.url is not an https address\nhint: set url to the address that clients use, with tls_cert and tls_key or behind a proxy that has them")
	case (r.TLSCert == "") != (r.TLSKey == ""):
		return errors.New("only one of remote.tls_cert and remote.tls_key is set\nhint: set both, or neither")
	case len(strings.Fields(r.Scope)) != 1 || len(strings.Fields(r.AdminScope)) != 1 || r.Scope == r.AdminScope:
		return errors.New("remote.scope and remote.admin_scope must be two different words\nhint: leave them out for the defaults")
	case r.RequestsPerMinute < 1:
		return fmt.Errorf("remote.requests_per_minute is %d\nhint: give a number above zero", r.RequestsPerMinute)
	}
	return errors.Join(checkSecureURL("remote.url", r.URL), checkSecureURL("remote.issuer", r.Issuer), checkSecureURL("remote.jwks_url", r.JWKSURL))
}

// checkSecureURL accepts an address over which nobody else can read a token or swap a key.
func checkSecureURL(key, text string) error {
	u, err := url.Parse(text)
	if text == "" || (err == nil && u.Host != "" && u.Fragment == "" && (u.Scheme == "https" || (u.Scheme == "http" && IsLoopback(u.Hostname())))) {
		return nil
	}
	return fmt.Errorf("%s is %q\nhint: give an https address; http will do only on loopback", key, text)
}

// IsLoopback reports whether a host name or address means this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
