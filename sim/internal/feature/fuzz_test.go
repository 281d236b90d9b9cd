package feature_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/sim/internal/feature"
)

// There is no "not", so a further feature never shuts a node out, and one with all that are named is always let in.
func FuzzConstraints(f *testing.F) {
	for _, text := range []string{"a&b|c", "[a*2&b*1]", "(a|b)&(c,d)", `"a" ) (`} {
		f.Add(text, "a b")
	}
	f.Fuzz(func(t *testing.T, constraint, features string) {
		named := strings.FieldsFunc(constraint, func(r rune) bool { return strings.ContainsRune("&,|()[]* \"'", r) })
		require.True(t, feature.Holds(constraint, named))
		if has := strings.Fields(features); len(has) > 0 && feature.Holds(constraint, has[1:]) {
			require.True(t, feature.Holds(constraint, has))
		}
	})
}
