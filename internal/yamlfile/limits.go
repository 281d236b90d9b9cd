package yamlfile

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A cluster of 100,000 nodes, each on a line of its own, is within these.
const (
	largest    = 16 << 20
	mostValues = 2_000_000
	deepest    = 100
)

// checkText refuses, before the parser spends a hundred bytes on each, a text that must have too many values.
func checkText(s Source) error {
	if strings.Count(s.Text, ",")+strings.Count(s.Text, "\n") > mostValues {
		return tooMany(s.Name)
	}
	return nil
}

// checkTree measures a document as if its aliases were written out, since those who read it follow them.
func checkTree(name string, root *yaml.Node) error {
	values := 0
	var walk func(n *yaml.Node, depth int) error
	walk = func(n *yaml.Node, depth int) error {
		const bytesPerValue = 64 // a long text costs its reader as much as many short ones
		if values += 1 + len(n.Value)/bytesPerValue; values > mostValues {
			return tooMany(name)
		} else if depth > deepest {
			return tooDeep(name, n.Line)
		}
		if n.Kind == yaml.AliasNode {
			return walk(n.Alias, depth+1)
		}
		for _, child := range n.Content {
			if err := walk(child, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return walk(root, 0)
}

func tooMany(name string) error {
	return fmt.Errorf("%s has over %d million values, with its aliases written out: check that it is the YAML file you meant", name, mostValues/1_000_000)
}

func tooDeep(name string, line int) error {
	return fmt.Errorf("%s:%d: the YAML is nested over %d deep: look for an alias inside its own anchor", name, line, deepest)
}
