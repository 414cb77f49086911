package evidence

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAnObjectIsNeverSeenUnfinished(t *testing.T) {
	content := make([]byte, 1<<20)
	for i := range 20 {
		path, written := filepath.Join(t.TempDir(), "ab", fmt.Sprint(i)), make(chan error, 1)
		go func() { written <- createOnce(path, content) }()
		for len(written) == 0 {
			if info, err := os.Stat(path); err == nil && info.Size() != int64(len(content)) {
				t.Errorf("a reader saw %d bytes", info.Size())
				break
			}
		}
		if err := <-written; err != nil || !exists(path) {
			t.Fatal(err)
		}
	}
}
