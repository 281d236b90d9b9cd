package swf

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
)

func TestSplitAgreesWithFields(t *testing.T) {
	r := rng.Stream(1, "split")
	for range 20_000 {
		line, gaps := make([]byte, r.IntN(200)), 1+r.IntN(30)
		for i := range line {
			if line[i] = "1-!~\x7f\xa0\xff"[r.IntN(7)]; r.IntN(gaps) == 0 {
				line[i] = " \t\x00"[r.IntN(3)]
			}
		}
		want := bytes.FieldsFunc(line, func(r rune) bool { return r <= ' ' })
		var cells [fields][]byte
		require.Equal(t, want[:min(len(want), fields)], cells[:split(line, &cells)])
	}
}
