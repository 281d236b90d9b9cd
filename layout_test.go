package dryrack_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImportsRunOneWay(t *testing.T) {
	level := map[string]int{"internal": 1, "models": 2, "sim": 3, "policies": 4, "traces": 4, "experiments": 5, "cmd": 6}
	checked := 0
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || path[0] == '.' {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		require.NoError(t, err)
		from, _, _ := strings.Cut(filepath.ToSlash(path), "/")
		for _, imported := range file.Imports {
			if ours, ok := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), "dryrack.example/dryrack/"); ok {
				to, _, _ := strings.Cut(ours, "/")
				assert.True(t, to == from || level[to] < level[from], "%s imports %s", path, ours)
				checked++
			}
		}
		return nil
	}))
	assert.Greater(t, checked, 100)
}
