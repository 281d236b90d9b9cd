package textfile

import (
	"bytes"
	"io"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// Any bytes are refused, or become UTF-8 with line feeds, however they arrive.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"a,\xe9\r\n\xc3\xa9\r\x1a", "\xff\xfea\x00\r\x00\n\x00", "\xef\xbb\xbfa", "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03K\x04\x00C\xbe\xb7\xe8\x01\x00\x00\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		read := func(from io.Reader) ([]byte, error) {
			file, err := New("file", from)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			return io.ReadAll(file)
		}
		if text, err := read(bytes.NewReader(raw)); err == nil {
			require.True(t, utf8.Valid(text) && !bytes.Contains(text, []byte("\r")))
			slowly, err := read(iotest.OneByteReader(bytes.NewReader(raw)))
			require.NoError(t, err)
			require.Equal(t, text, slowly)
		}
	})
}
