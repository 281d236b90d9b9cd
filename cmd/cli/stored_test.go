package cli_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each folder of testdata/stored holds what one version of the formats wrote or read. None may be changed.
func TestStoredFilesStillOpen(t *testing.T) {
	versions, err := filepath.Glob("testdata/stored/v*")
	require.NoError(t, err)
	require.NotEmpty(t, versions)
	for _, version := range versions {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS(version)))
		for command, want := range map[string]string{
			"explain run c":                              "waited",
			"explain run b":                              "to its launch",
			"explain validation":                         "waited",
			"inspect trace.csv --json":                   `"replayable_jobs": 5`,
			"inspect converted.csv --json":               `"jobs": 8`,
			"inspect cluster.yaml":                       "11.7 GB/s",
			"predict --cluster calibrated.yaml --gpus 1": "resnet50",
			"balance task.yaml":                          "Makespan",
			"run scenario.yaml":                          "5 completed",
			"run plan/answer.yaml":                       "20 completed",
			"report run validation sweep comparison plan streams --out -":                                                       "</html>",
			"plan --cluster cnic-p100 --jobs 9 --policy fcfs --vary nodes=47..49 --prices prices.yaml --target 'mean_wait<=1h'": "units",
		} {
			assert.Contains(t, shell(t, dir, "dryrack "+command), want, command)
		}
		for folder, command := range map[string]string{
			"run":        "run run/manifest.json",
			"validation": "validate validation/manifest.json",
			"sweep":      "sweep sweep.yaml",
			"comparison": "compare --cluster 2x8 --jobs 20 --policy fcfs --policy easy --seeds 3",
			"plan":       "plan --cluster 2x8 --jobs 20 --policy easy --vary nodes=1..4 --target 'mean_wait<=1h'",
			"streams":    "streams --streams 2 --kernels 2",
		} {
			shell(t, dir, "dryrack "+command+" --out new/"+folder)
			keepsNames(t, filepath.Join(dir, folder), filepath.Join(dir, "new", folder))
		}
	}
}

// keepsNames checks that a new folder has every file, CSV column and JSON key of an old one. Values may have been corrected.
func keepsNames(t *testing.T, old, fresh string) {
	entries, err := os.ReadDir(old)
	require.NoError(t, err)
	for _, entry := range slices.DeleteFunc(entries, os.DirEntry.IsDir) {
		var names [2][]string
		for i, folder := range []string{old, fresh} {
			text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			require.NoError(t, err)
			switch header, _, _ := strings.Cut(string(text), "\n"); filepath.Ext(entry.Name()) {
			case ".csv":
				names[i] = strings.Split(header, ",")
			case ".json":
				var value any
				require.NoError(t, json.Unmarshal(text, &value))
				names[i] = slices.Collect(maps.Keys(keysOf("", value, map[string]bool{})))
			}
		}
		assert.Subset(t, names[1], names[0], filepath.Join(old, entry.Name()))
	}
}

func keysOf(path string, value any, found map[string]bool) map[string]bool {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			found[path+"."+key] = true
			keysOf(path+"."+key, inner, found)
		}
	case []any:
		for _, inner := range value {
			keysOf(path, inner, found)
		}
	}
	return found
}
