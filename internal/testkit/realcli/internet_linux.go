package realcli

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"
)

// BehindProxy is the domain that only the Internet's proxy can reach.
const BehindProxy = ".proxied.test"

const secureAddress = "127.0.0.1:443"

// Internet stands in for the network inside [Isolated]: a name server that leads every
// name to loopback, a web server there with certificates from a private authority, and a proxy.
type Internet struct {
	*http.ServeMux        // its patterns start with a host name
	Authority      string // the file with the authority's certificate
	Proxy          string // a URL
}

// StartInternet serves until the test ends. There can be one at a time.
func StartInternet(t *testing.T) *Internet {
	t.Helper()
	if !inside() {
		t.Fatal("the Internet may only be started inside realcli.Isolated")
	}
	startNameServer(t)
	internet := &Internet{ServeMux: http.NewServeMux(), Authority: filepath.Join(t.TempDir(), "authority.pem")}
	listener, err := tls.Listen("tcp", secureAddress, &tls.Config{GetCertificate: newAuthority(t, internet.Authority)})
	must(t, err)
	server := &http.Server{Handler: internet, ErrorLog: log.New(io.Discard, "", 0)}
	go server.Serve(listener) //nolint:errcheck // it ends with the test
	proxy := httptest.NewServer(http.HandlerFunc(tunnel))
	internet.Proxy = proxy.URL
	t.Cleanup(func() {
		proxy.Close()
		server.Close()
	})
	return internet
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startNameServer(t *testing.T) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:53")
	must(t, err)
	t.Cleanup(func() { socket.Close() })
	// Like the usual link into /run, this puts the file outside /etc. The mount is seen in this namespace alone.
	settings := filepath.Join(t.TempDir(), "resolv.conf")
	must(t, os.WriteFile(settings, []byte("nameserver 127.0.0.1\n"), 0o644))
	must(t, unix.Mount(settings, "/etc/resolv.conf", "", unix.MS_BIND, ""))
	go func() {
		packet := make([]byte, 1500)
		for {
			n, from, err := socket.ReadFrom(packet)
			if err != nil {
				return
			}
			_, _ = socket.WriteTo(resolve(packet[:n]), from) // the client asks again
		}
	}()
}

func resolve(query []byte) []byte {
	var message dnsmessage.Message
	if message.Unpack(query) != nil || len(message.Questions) != 1 {
		return nil
	}
	message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
	switch question := message.Questions[0]; {
	case strings.HasSuffix(question.Name.String(), BehindProxy+"."):
		message.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		message.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
			Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
		}}
	}
	answer, _ := message.Pack() // what was unpacked packs
	return answer
}

// newAuthority writes an authority's certificate to file, and returns the function that issues one for any name.
func newAuthority(t *testing.T, file string) func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	hostKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	from, until := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	root := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test authority"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	signed, err := x509.CreateCertificate(rand.Reader, root, root, key.Public(), key)
	must(t, err)
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o644))
	return func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		host := &x509.Certificate{
			Subject: pkix.Name{CommonName: hello.ServerName}, DNSNames: []string{hello.ServerName}, NotBefore: from, NotAfter: until,
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		}
		signed, err := x509.CreateCertificate(rand.Reader, host, root, hostKey.Public(), key)
		return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: hostKey}, err
	}
}

// tunnel leads to the web server alone, so a CLI that sends the view's requests here loses its view.
func tunnel(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect || !strings.HasSuffix(r.Host, ":443") {
		http.Error(w, "this proxy only tunnels to port 443", http.StatusForbidden)
		return
	}
	server, err := net.Dial("tcp", secureAddress)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n") // either end may go at any time
	go func() {
		_, _ = io.Copy(server, buffered)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}
