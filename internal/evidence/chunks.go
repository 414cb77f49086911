package evidence

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/gtwy-gate/gtwy-gate/internal/secret"
)

// chunk is whole lines of a blob.
type chunk struct {
	text      string // decoded, if the blob is text
	firstLine int
	isText    bool
}

// detectorPath is the path under which to look for credentials. The rules that a path selects apply only to text.
func (c chunk) detectorPath(path string) string {
	if !c.isText {
		return ""
	}
	return path
}

// readChunks passes a blob to visit in chunks, none of which ends inside a PEM block of ordinary size or after a secret's name.
// It skips a blob that is not text and is larger than sampleSize.
func readChunks(body io.Reader, size int64, visit func(chunk) error) (isText bool, err error) {
	const chunkSize, maxBlockSize = 4 << 20, 64 << 10
	raw := bufio.NewReaderSize(body, int(min(size, sampleSize)))
	text, err := asText(raw, size)
	if isText = text != nil; err != nil || !isText && size > sampleSize {
		return false, err
	} else if !isText {
		text = raw
	}
	reader := bufio.NewReaderSize(text, 256)
	var buffer bytes.Buffer
	buffer.Grow(int(min(size, chunkSize)) + bytes.MinRead)
	for number := 1; ; buffer.Reset() {
		_, err := io.CopyN(&buffer, reader, chunkSize)
		for extend := true; err == nil && extend; {
			var line []byte
			line, err = reader.ReadBytes('\n')
			buffer.Write(line)
			tail := buffer.Bytes()[buffer.Len()-maxBlockSize:]
			lastLine := tail[bytes.LastIndexByte(tail[:len(tail)-1], '\n')+1:]
			inBlock := bytes.LastIndex(tail, []byte("-----BEGIN ")) > bytes.LastIndex(tail, []byte("-----END "))
			extend = buffer.Len() < chunkSize+maxBlockSize && (inBlock || secret.MayNameSecret(string(lastLine)))
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return isText, err
		}
		if visitErr := visit(chunk{buffer.String(), number, isText}); visitErr != nil || err != nil {
			return isText, visitErr
		}
		number += bytes.Count(buffer.Bytes(), []byte("\n"))
	}
}
