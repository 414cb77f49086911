package evidence

import (
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/fakesecret"
)

func TestReadChunks_KeepsAKeyInOneChunk(t *testing.T) {
	key, _ := fakesecret.PrivateKey("chunks")
	const fillerLines = (4<<20 - 500) / 10 // the key straddles the chunk size
	text := strings.Repeat("some text\n", fillerLines) + key + "last line"
	var chunks []chunk
	isText, err := readChunks(strings.NewReader(text), int64(len(text)), func(c chunk) error {
		chunks = append(chunks, c)
		return nil
	})
	if err != nil || !isText || len(chunks) != 2 {
		t.Fatalf("got %d chunks, isText %v, error %v", len(chunks), isText, err)
	}
	if expected := (chunk{"last line", fillerLines + 29, true}); !strings.HasSuffix(chunks[0].text, key) || chunks[1] != expected {
		t.Errorf("the second chunk is %+v, expected %+v", chunks[1], expected)
	}
}
