package yamlfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestYAMLAsPeopleTypeIt(t *testing.T) {
	const clean = "nodes:\n  - names: \"n[01-48]\"\n    cpus: 2\n"
	for _, text := range []string{
		strings.ReplaceAll(clean, "  ", "\t"), strings.Replace(clean, `"n[01-48]"`, "“n[01-48]”", 1),
		"```yaml\n" + clean + "```\n", "ann@login:~$ cat c.yaml\n" + clean + "ann@login:~$ ",
	} {
		root, err := Parse(Source{Name: "c", Text: text})
		require.NoError(t, err, text)
		item := root.Get("nodes").List()[0]
		assert.Equal(t, []string{"n[01-48]", "2"}, []string{item.Get("names").Text(), item.Get("cpus").Text()}, text)
	}
	_, err := Parse(Source{Name: "c", Text: "$ cat c\na:\n    b:\n\tc: 1\n"})
	assert.ErrorContains(t, err, "c:4: this is not valid YAML")
}

// Mending keeps the lines, and whatever is parsed can be written.
func FuzzParse(f *testing.F) {
	f.Add("$ cat x\na: &x\n\t- {b: “c”, f: 0,5}\nd:\u00a0{<<: {e: *x}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		require.Equal(t, strings.Count(text, "\n"), strings.Count(asMeant(text), "\n"))
		if root, err := Parse(Source{Name: "c", Text: text}); err == nil {
			root.Plain().Line()
		}
	})
}

func TestDecimalCommas(t *testing.T) {
	for text, want := range map[string]string{
		"a: 0,125": "{a: 0.125}", "a: 1,5 GiB": "{a: 1.5 GiB}", "a: 0,6..1 step 0,1": "{a: 0.6..1 step 0.1}", "{a: 0,9, b: 1,5h,c: 2}": "{a: 0.9, b: 1.5h, c: 2}",
		"a: 1,500": "{a: '1,500'}", "a: 1,2,4": "{a: '1,2,4'}", "a: [1,2]": "{a: [1, 2]}", `a: "0,5"`: "{a: '0,5'}",
	} {
		root, err := Parse(Source{Name: "c", Text: text})
		require.NoError(t, err, text)
		assert.Equal(t, want, root.Plain().Line())
	}
}
