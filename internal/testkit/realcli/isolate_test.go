//go:build real

package realcli

import (
	"net"
	"os"
	"testing"
)

func TestRealIsolation(t *testing.T) {
	if !inside() {
		t.Setenv("ANTHROPIC_API_KEY", "the developer's own")
	}
	Isolated(t, func(t *testing.T) {
		if key := os.Getenv("ANTHROPIC_API_KEY"); key != "" {
			t.Errorf("a key came along: %s", key)
		}
		if files, err := os.ReadDir(os.Getenv("HOME")); err != nil || len(files) > 0 {
			t.Errorf("the home is not empty: %v, %v", files, err)
		}
		interfaces, err := net.Interfaces()
		if err != nil {
			t.Fatal(err)
		}
		for _, i := range interfaces {
			if (i.Flags&net.FlagUp != 0) != (i.Flags&net.FlagLoopback != 0) {
				t.Errorf("%s is %s", i.Name, i.Flags)
			}
		}
	})
}
