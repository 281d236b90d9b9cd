package csvout

import (
	"encoding/csv"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
)

func TestTextStaysText(t *testing.T) {
	for text, stored := range map[string]string{
		"plain": "plain", "=1+1": "'=1+1", "+x": "'+x", "-x": "'-x", "@x": "'@x", "\t=x": "'\t=x", "  =x": "'  =x",
		"'=x": "''=x", "'tis": "'tis", `a,"b"`: `a,"b"`, "a\nb": "a\nb", "a;=b": "a;=b", "é": "é",
	} {
		var file strings.Builder
		w := New(&file, "text", "n")
		w.Text(text)
		w.Thousandths(1500)
		require.NoError(t, w.End())
		require.NoError(t, w.Flush())
		rows, err := csv.NewReader(strings.NewReader(file.String())).ReadAll()
		require.NoError(t, err)
		assert.Equal(t, []string{stored, "1.5"}, rows[1])
		assert.Equal(t, text, Unguard(stored))
	}
}

func TestNumbersAgreeWithStrconv(t *testing.T) {
	r := rng.Stream(1, "digits")
	numbers := []int64{0, 9, 10, 99_999_999, 100_000_000, 100_000_001, 1e15}
	for range 100_000 {
		numbers = append(numbers, r.Int64()/1000>>r.IntN(54))
	}
	var file, want strings.Builder
	w := New(&file, "n")
	want.WriteString("n\n")
	for _, n := range numbers {
		w.Thousandths(1000 * n)
		require.NoError(t, w.End())
		want.WriteString(strconv.FormatInt(n, 10) + "\n")
	}
	require.NoError(t, w.Flush())
	assert.Equal(t, want.String(), file.String())
}

func TestATextLongerThanTheBufferIsWhole(t *testing.T) {
	var file strings.Builder
	w, long := New(&file, "text", "s"), strings.Repeat("x", 3*flushAt)
	w.Text(long)
	w.Seconds(12 * time.Second)
	require.NoError(t, w.End())
	assert.Equal(t, "text,s\n"+long+",12\n", file.String())
}
