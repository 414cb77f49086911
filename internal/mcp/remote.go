package mcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

const (
	maxRequestBytes = 4 << 20
	maxHeaderBytes  = 64 << 10
	readTimeout     = time.Minute // for a whole request; an answer may take any time
	idleTimeout     = 2 * time.Minute
	shutdownWait    = 2 * time.Second
)

// ServeRemote serves streamable HTTP until ctx ends. It keeps no sessions, so that any of several servers can take any request.
func (s *Server) ServeRemote(ctx context.Context, stderr io.Writer) error {
	settings := s.settings.Remote
	if settings.Issuer == "" {
		return errors.New("remote.issuer is not set, and nothing is served over HTTP without tokens\nhint: name your OAuth issuer under [remote] in config.toml")
	}
	listener, address, err := listen(settings)
	if err != nil {
		return err
	}
	defer listener.Close()
	guard, err := newGuard(ctx, settings, address)
	if err != nil {
		return err
	}
	s.remote = true
	s.build(ctx)

	web := &http.Server{
		Handler: s.route(guard), MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		ErrorLog: log.New(stderr, "gtwy-gate: ", 0),
	}
	fmt.Fprintf(stderr, "Serving MCP at %s, listening on %s\n", address, listener.Addr())
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, stop := context.WithTimeout(context.WithoutCancel(ctx), shutdownWait)
	defer stop()
	_ = web.Shutdown(patience) // calls that still wait are cut off; their jobs go on
	return web.Close()
}

// listen also returns the address under which clients know the server.
func listen(settings config.Remote) (net.Listener, *url.URL, error) {
	listener, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return nil, nil, fmt.Errorf("%w\nhint: choose another remote.listen in config.toml", err)
	}
	scheme := "http"
	if settings.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
		if err != nil {
			listener.Close()
			return nil, nil, fmt.Errorf("%w\nhint: remote.tls_cert and remote.tls_key must name PEM files", err)
		}
		scheme, listener = "https", tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
	}
	address, err := url.Parse(cmp.Or(settings.URL, scheme+"://"+listener.Addr().String()+"/mcp"))
	return listener, address, err
}

func (s *Server) route(g *guard) http.Handler {
	protocol := server.NewStreamableHTTPServer(s.protocol,
		server.WithStateLess(true), server.WithMaxRequestBodyBytes(maxRequestBytes),
		server.WithAllowedHosts(g.address.Hostname()), server.WithStreamableHTTPLogger(slog.New(slog.DiscardHandler)))
	metadata := server.NewProtectedResourceMetadataHandler(server.ProtectedResourceMetadataConfig{
		Resource: g.address.String(), ResourceName: "gtwy-gate", AuthorizationServers: []string{g.settings.Issuer},
		ScopesSupported: []string{g.settings.Scope, g.settings.AdminScope}, BearerMethodsSupported: []string{"header"},
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := strings.TrimSuffix(r.URL.Path, "/"); {
		case !g.isOurs(r):
			http.Error(w, "the Host or Origin header names another site", http.StatusForbidden)
		case path == g.metadata.Path || path == server.WellKnownProtectedResourcePath:
			metadata.ServeHTTP(w, r)
		case path != strings.TrimSuffix(g.address.Path, "/"):
			http.NotFound(w, r)
		default:
			g.admit(w, r, onlyPost(protocol))
		}
	})
}

// onlyPost declines the standing stream, on which a server without sessions would never say anything.
func onlyPost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "send each message with POST", http.StatusMethodNotAllowed)
			return
		}
		next.ServeHTTP(w, r)
	})
}
