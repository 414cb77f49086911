package releasedformats

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// readFixture decompresses the file if name ends in .gz.
func readFixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(fixtureDir, name))
	requireNoError(t, err)
	if strings.HasSuffix(name, ".gz") {
		reader, err := gzip.NewReader(bytes.NewReader(data))
		requireNoError(t, err)
		data, err = io.ReadAll(reader)
		requireNoError(t, err)
	}
	return string(data)
}

func decodeJSON[Value any](t *testing.T, text string) (value Value) {
	t.Helper()
	requireNoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

// assertJSONSubset compares decoded JSON values. Objects in actual may have more keys than those in expected.
func assertJSONSubset(t *testing.T, path string, expected, actual any) {
	t.Helper()
	switch expected := expected.(type) {
	case map[string]any:
		object, _ := actual.(map[string]any)
		for key, value := range expected {
			assertJSONSubset(t, path+"."+key, value, object[key])
		}
	case []any:
		array, _ := actual.([]any)
		if len(array) != len(expected) {
			t.Errorf("%s: expected %d elements, got %d", path, len(expected), len(array))
			return
		}
		for index, value := range expected {
			assertJSONSubset(t, fmt.Sprintf("%s[%d]", path, index), value, array[index])
		}
	default:
		if actual != expected {
			t.Errorf("%s: expected %.200v, got %.200v", path, expected, actual)
		}
	}
}
