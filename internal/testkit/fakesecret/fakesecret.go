// Package fakesecret builds credential-shaped test values at run time, so that the repository holds none.
package fakesecret

import (
	"crypto/sha256"
	"encoding/pem"
	"math/rand/v2"
	"strings"
)

// Generate returns length characters of alphabet. The same seed gives the same text.
func Generate(seed, alphabet string, length int) string {
	source, text := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed)))), make([]byte, length)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

// Alphanumeric returns length random letters and digits.
func Alphanumeric(seed string, length int) string {
	return Generate(seed, "ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwz0123456789", length)
}

// Token returns a GitHub personal access token.
func Token(seed string) string { return "ghp_" + Alphanumeric(seed, 36) }

// AWSKeyID returns an AWS access key id.
func AWSKeyID(seed string) string {
	return "AKIA" + Generate(seed, "ABCDEFGHIJKLMNOPQRSTUVWYZ234567", 15) + "7"
}

// PrivateKey returns a PEM block of 28 lines, and the 26 lines of base64 in it.
func PrivateKey(seed string) (block string, lines []string) {
	der := make([]byte, 1218)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(seed))).Read(der) // it never fails
	copy(der, "\x30\x82\x04\xbe")
	block = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	return block, strings.Split(block, "\n")[1:27]
}
