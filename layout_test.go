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

// tree returns the top folder of a path. The workings in internal/models, internal/traces and internal/experiments count as those trees' own.
func tree(path string) string {
	for _, name := range []string{"models", "traces", "experiments"} {
		if strings.HasPrefix(path, "internal/"+name+"/") {
			return name
		}
	}
	top, _, _ := strings.Cut(path, "/")
	return top
}

func TestImportsRunOneWay(t *testing.T) {
	level := map[string]int{"internal": 1, "models": 2, "sim": 3, "policies": 4, "traces": 4, "experiments": 5, "cmd": 6}
	checked := 0
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || path[0] == '.' {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		require.NoError(t, err)
		from := tree(filepath.ToSlash(path))
		for _, imported := range file.Imports {
			if ours, ok := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), "dryrack.example/dryrack/"); ok {
				to := tree(ours)
				assert.True(t, to == from || level[to] < level[from], "%s imports %s", path, ours)
				checked++
			}
		}
		return nil
	}))
	assert.Greater(t, checked, 100)
}
