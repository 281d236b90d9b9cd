package hostlist

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/rng"
)

func TestExpand(t *testing.T) {
	names, err := Expand("r[07-08]-[099-100],login n[9-10,12]", 100)
	require.NoError(t, err)
	assert.Equal(t, []string{"r07-099", "r07-100", "r08-099", "r08-100", "login", "n9", "n10", "n12"}, names)
	for list, want := range map[string]string{
		"n[1-9999999999]": "too many", "a[1-50]b[1-50]": "too many", "n[1-": "brackets", "n1]": "brackets", "n[5-1]": "rising", "n[a]": "not a number", "": "no node",
	} {
		_, err := Expand(list, 100)
		assert.ErrorContains(t, err, want, list)
		_, err = Count(list, 100)
		assert.ErrorContains(t, err, want, list)
	}
}

func TestFoldThenExpandGivesTheSameNodes(t *testing.T) {
	names, err := Expand("n[01-12],m[8-11],login,m[012-013],r[1-2]x[09-10],7,8", 100)
	require.NoError(t, err)
	folder := NewFolder(names)
	assert.Equal(t, "n[01-04,06-07],m8,login", string(folder.Append(nil, []int{0, 1, 2, 3, 5, 6, 12, 16})))
	r := rng.Stream(1, "fold")
	for range 1000 {
		nodes, want := []int{0}, []string{names[0]}
		for i := 1; i < len(names); i++ {
			if r.IntN(3) > 0 {
				nodes, want = append(nodes, i), append(want, names[i])
			}
		}
		got, err := Expand(string(folder.Append(nil, nodes)), 100)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func FuzzCountAgreesWithExpand(f *testing.F) {
	f.Add("r[07-08]-[099-100]x,login n[9-10,12]")
	f.Fuzz(func(t *testing.T, list string) {
		names, _ := Expand(list, 100)
		count, _ := Count(list, 100)
		require.Len(t, names, count)
		require.LessOrEqual(t, count, 100)
	})
}
