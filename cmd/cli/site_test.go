package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dryrack.example/dryrack/internal/shared"
)

// Each real site gives the values that a separate parser found.
func TestRealSites(t *testing.T) {
	folder := shared.Path(t, "slurm-conf")
	text, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	require.NoError(t, err)
	var sites map[string]map[string]any
	require.NoError(t, json.Unmarshal(text, &sites))
	require.NotEmpty(t, sites)
	fileNames := func(files any) (names []any) {
		for _, f := range files.([]any) {
			names = append(names, f.(map[string]any)["file"])
		}
		return names
	}
	for name, want := range sites {
		var got map[string]any
		require.NoError(t, json.Unmarshal([]byte(shell(t, filepath.Join(folder, name), "dryrack inspect slurm.conf --json")), &got))
		assert.ElementsMatch(t, fileNames(want["files"]), fileNames(got["files"]), name)
		delete(want, "files") // the rest of it says where they came from
		for key, value := range want {
			assert.Contains(t, got, key, name)
			assert.Equal(t, value, got[key], "%s: %s", name, key)
		}
	}
}
