package depend

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"afterok:1:2_3,singleton": "afterok:1,afterok:2_3,singleton",
		"AfterAny:7_*?after:8+10": "afterany:7?after:8+10",
		"12":                      "afterany:12",
		"":                        "",
	} {
		l, err := Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, l.String())
	}
	for _, text := range []string{"afterok", "before:1", "afterok:1,afterok:2?afterok:3", "after:1+x", "afterok:", ":"} {
		_, err := Parse(text)
		assert.Error(t, err, text)
	}
}
