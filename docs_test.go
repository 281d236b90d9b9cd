package dryrack_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func matches(pattern, text string) [][]string {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
}

// read joins the files that match a pattern.
func read(t *testing.T, pattern string) (all string) {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		all += string(text)
	}
	return all
}

func anchors(text string) (list []string) {
	for _, m := range matches(`(?m)^#+ (.*)`, text) {
		list = append(list, strings.ReplaceAll(regexp.MustCompile(`[^a-z0-9_ -]`).ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return list
}

func TestWhatTheDocsNameExists(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md") // the patterns are sound
	labs, _ := filepath.Glob("docs/labs/*.md")
	require.NotEmpty(t, labs)
	for _, page := range append(append(pages, labs...), "README.md") {
		text := read(t, page)
		for _, m := range matches(`\]\(([^:)#]*)#?([^:)]*)\)`, text) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if assert.FileExists(t, target, page) && m[2] != "" {
				assert.Contains(t, anchors(read(t, target)), m[2], "%s links to %s", page, target)
			}
		}
		for _, m := range matches("`((?:\\.ci|cmd|docs|examples|experiments|internal|models|policies|sim|testdata|traces)/[\\w./-]+)[` ]", text) {
			_, err := os.Stat(m[1])
			assert.NoError(t, err, page)
		}
		for _, m := range matches(`go test (?:-v )?(\./[\w/]+?)(/\.\.\.)?(?: -run (\w+)|[^\w/])`, text) {
			if name := strings.TrimPrefix(m[3], "NONE"); assert.DirExists(t, m[1], page) && m[2] == "" {
				assert.NotEmpty(t, matches(`func \w*`+name+`\w*\(\w \*testing\.[TF]`, read(t, m[1]+"/*_test.go")), "%s: %s runs no test", page, m[0])
			}
		}
	}
}
