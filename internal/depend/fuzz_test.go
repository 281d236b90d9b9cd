package depend_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/depend"
)

// A converted trace holds the written form, so that must mean what was read.
func FuzzDependencies(f *testing.F) {
	for _, text := range []string{"afterok:12:13,singleton", "after:5+10?afternotok:7_*", "12", "after: 12_*+5", "aftercorr:3_1,afterburstbuffer:4"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if list, err := depend.Parse(text); err == nil {
			again, err := depend.Parse(list.String())
			require.NoError(t, err)
			require.Equal(t, list.Terms, again.Terms)
			require.True(t, list.Any == again.Any || len(list.Terms) < 2)
		}
	})
}
