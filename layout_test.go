package dryrack_test

import (
	"go/ast"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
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
	eachFile(t, func(folder string, file *ast.File) {
		from := tree(folder)
		for _, imported := range file.Imports {
			if ours, ok := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), "dryrack.example/dryrack/"); ok {
				to := tree(ours)
				assert.True(t, to == from || level[to] < level[from], "%s imports %s", folder, ours)
				checked++
			}
		}
	})
	assert.Greater(t, checked, 100)
}
