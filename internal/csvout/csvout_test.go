package csvout

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
