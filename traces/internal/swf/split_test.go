package swf

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
)

func TestSplitAgreesWithFields(t *testing.T) {
	r := rng.Stream(1, "split")
	for range 20_000 {
		line, gaps, kinds := make([]byte, r.IntN(200)), 1+r.IntN(30), 1+r.IntN(14)
		for i := range line {
			if line[i] = "1-09457/:!~\x7f\xa0\xff"[r.IntN(kinds)]; r.IntN(gaps) == 0 {
				line[i] = " \t\x00"[r.IntN(3)]
			}
		}
		want := bytes.FieldsFunc(line, func(r rune) bool { return r <= ' ' })
		var c cells
		require.Equal(t, min(len(want), fields), c.split(line))
		for i, text := range want[:min(len(want), fields)] {
			number, err := strconv.ParseInt(string(text), 10, 64)
			isSmall := string(text) == "-1" || err == nil && text[0] != '-' && len(text) <= 9
			if n, small := c.small(i); !bytes.Equal(text, c.text(i)) || small != isSmall || small && n != number {
				t.Fatalf("field %d of %q is %q: %d, %t", i, line, c.text(i), n, small)
			}
		}
	}
}
