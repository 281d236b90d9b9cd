package textfile

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

var text = strings.Repeat("1,plain\n", 9000) + strings.Repeat("2,José €\n", 9000)

func gzipped(t *testing.T, s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write([]byte(s))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	encoded := func(e encoding.Encoding) string {
		s, err := e.NewEncoder().String(text)
		require.NoError(t, err)
		return s
	}
	z, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	for name, stored := range map[string]string{
		"plain": text, "mark": byteOrderMark + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
		"Windows-1252": encoded(charmap.Windows1252), "Ctrl-Z": text + "\x1a",
		"UTF-16": encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)), "bare UTF-16": encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"gzip": gzipped(t, text), "gzip of UTF-16": gzipped(t, encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM))),
		"zstd": string(z.EncodeAll([]byte(text), nil)),
	} {
		for _, from := range []io.Reader{strings.NewReader(stored), iotest.OneByteReader(strings.NewReader(stored))} {
			f, err := New(name, from)
			require.NoError(t, err)
			got, err := io.ReadAll(f)
			require.NoError(t, err, name)
			assert.True(t, text == string(got), name)
			sum, err := f.SHA256()
			require.NoError(t, err)
			assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(stored))), sum, name)
			f.Close()
		}
	}
}

func TestRefusals(t *testing.T) {
	packed := gzipped(t, text)
	for want, stored := range map[string]string{
		"cut off": packed[:len(packed)-9], "not a text file": "\x7fELF\x00\x01\x02\x00\x00\x03", "workbook": "PK\x03\x04...", "xz": "\xfd7zXZ\x00",
	} {
		f, err := New("input", strings.NewReader(stored))
		if err == nil {
			_, err = io.ReadAll(f)
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestGrowthIsRefusedBeforeItIsRead(t *testing.T) {
	rows := gzipped(t, strings.Repeat("0,1,1\n", 1<<20))
	var noise strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&noise, "%x\n", sha256.Sum256([]byte{byte(i), byte(i >> 8)}))
	}
	for _, before := range []string{"", noise.String()} {
		f, err := New("bomb", strings.NewReader(gzipped(t, before)+strings.Repeat(rows, 20)))
		require.NoError(t, err)
		n, err := io.Copy(io.Discard, f)
		require.ErrorContains(t, err, "expands to over 200 times")
		assert.Less(t, int(n), len(before)+2<<20)
	}
	f, err := New("repetitive", strings.NewReader(strings.Repeat(rows, 3)))
	require.NoError(t, err)
	n, err := io.Copy(io.Discard, f)
	require.NoError(t, err)
	assert.Equal(t, int64(3*6<<20), n)
}

func TestPrompts(t *testing.T) {
	for _, line := range []string{"$", "$ sacct -P", "[ann@login ~]$ ", "(base) ann@a.b:~/x$ cat x", "ann@mac x % ls", `PS C:\x> type x`, `C:\x>type x`, "bash-4.4$ ls", "```yaml"} {
		assert.True(t, IsPrompt(line), line)
	}
	for _, line := range []string{"", "# $ ls", "$ cost,submit", "ann@a.b,5,$ 3", "ann@a.b:x,5,> 3", `C:\x,a>b`, "MailUser=ann@a.b # x"} {
		assert.False(t, IsPrompt(line), line)
	}
	assert.Equal(t, "\na\n $ b\n", WithoutPrompts("$ cat\na\n $ b\n$"))
}
