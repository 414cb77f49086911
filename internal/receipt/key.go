package receipt

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"regexp"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
)

// NewKey makes a signing key.
func NewKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil) // the system's generator never fails
	return key
}

// Public returns the half of a key that checks signatures.
func Public(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }

// EncodeKey returns a signing key as PEM, as `openssl genpkey -algorithm ed25519` writes it.
func EncodeKey(key ed25519.PrivateKey) string {
	der, _ := x509.MarshalPKCS8PrivateKey(key) // it fails only for other types of key
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// EncodePublicKey returns a public key as PEM.
func EncodePublicKey(key ed25519.PublicKey) string {
	der, _ := x509.MarshalPKIXPublicKey(key) // it fails only for other types of key
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

// KeyID is a key's fingerprint, as SSH would show it.
func KeyID(key ed25519.PublicKey) string {
	id, _ := dsse.SHA256KeyID(key) // it fails only for other types of key
	return id
}

// ParseKey reads a signing key. Its errors never quote the text.
func ParseKey(text string) (ed25519.PrivateKey, error) {
	parsed, _ := x509.ParsePKCS8PrivateKey(unarmor(text))
	if key, ok := parsed.(ed25519.PrivateKey); ok {
		return key, nil
	}
	return nil, errors.New("the signing key is not an unencrypted Ed25519 private key in PEM form\n" +
		"hint: make one with gtwy-gate key new, or with openssl genpkey -algorithm ed25519")
}

// ParsePublicKey reads a public key, or takes it from a signing key.
func ParsePublicKey(text string) (ed25519.PublicKey, error) {
	parsed, _ := x509.ParsePKIXPublicKey(unarmor(text))
	if key, ok := parsed.(ed25519.PublicKey); ok {
		return key, nil
	}
	if key, err := ParseKey(text); err == nil {
		return Public(key), nil
	}
	return nil, errors.New("it is not an Ed25519 public key in PEM form\nhint: the signer prints it with gtwy-gate key public")
}

// unarmor is more lenient than pem.Decode, because pasting a key into a secret often loses or escapes its line breaks.
func unarmor(text string) []byte {
	armor := regexp.MustCompile(`-----[A-Z ]+-----|\\[rn]|[\s\x{FEFF}]`)
	der, err := base64.StdEncoding.DecodeString(armor.ReplaceAllString(text, ""))
	if err != nil {
		return nil
	}
	return der
}
