package jsonlist

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/textfile"
)

func count(from io.Reader) (n int, err error) {
	f, err := textfile.New("list", from)
	if err == nil {
		err = Each(f, func(*any, int) error { n++; return nil })
	}
	return n, err
}

// endless is a text that never ends. It counts what has been read of it.
type endless int

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	*e += endless(len(p))
	return len(p), nil
}

func TestAnEndlessRecordIsRefused(t *testing.T) {
	var text endless
	_, err := count(io.MultiReader(strings.NewReader("[{},\n{\"a\": \""), &text))
	assert.ErrorContains(t, err, "over 64 MiB")
	assert.Less(t, int(text), largestValue+1<<20)
}

// A list is taken exactly when encoding/json takes it whole, and has as many items.
func FuzzEach(f *testing.F) {
	f.Add(`[{"a": [1, "]"]},` + "\n" + `{}]`)
	f.Add(`[{}, 1] []`)
	f.Fuzz(func(t *testing.T, text string) {
		n, err := count(strings.NewReader(text))
		if strings.HasPrefix(text, "[") && !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < '\n' || r == 0x1a }) {
			var items []any
			whole := json.Unmarshal([]byte(text), &items)
			require.Equal(t, whole == nil, err == nil, "%v; %v", whole, err)
			require.True(t, err != nil || n == len(items))
		}
	})
}
