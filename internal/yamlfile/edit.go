package yamlfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// The functions here return changed copies. Values keep their lines, and each copy has errors of its own.

func (v Value) copyWith(node *yaml.Node) Value {
	return Value{v.key, node, v.line, &file{name: v.file.name}}
}

// Plain returns v without comments, quotes or aliases, so that equal meanings are written alike.
func (v Value) Plain() Value {
	const mostValues, deepest = 1 << 20, 100
	count := 0
	var plain func(n *yaml.Node, depth int) *yaml.Node
	plain = func(n *yaml.Node, depth int) *yaml.Node {
		if n.Kind == yaml.AliasNode {
			n = n.Alias
		}
		bare := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value, Line: n.Line}
		for _, inner := range n.Content {
			if count++; count > mostValues || depth > deepest {
				count = mostValues
				v.Fail("%s has over a million values, or is nested over %d deep: check its aliases", v.key, deepest)
				break
			}
			bare.Content = append(bare.Content, plain(inner, depth+1))
		}
		return bare
	}
	if v.node == nil {
		return v
	}
	return v.child(v.key, plain(v.node, 0), v.line)
}

// Line returns v on one line.
func (v Value) Line() string {
	if !v.IsMap() && !v.IsList() {
		return v.Text()
	}
	flow := *v.node
	flow.Style = yaml.FlowStyle
	return strings.Join(strings.Fields(v.copyWith(&flow).YAML()), " ")
}

// Get returns the value under key, which need not be given.
func (v Value) Get(key string) Value {
	if v.IsMap() {
		for _, entry := range v.Entries() {
			if plainKey(entry.key) == plainKey(key) {
				return entry
			}
		}
	}
	return v.child(key, nil, v.line)
}

// Without returns the map v without those keys.
func (v Value) Without(keys ...string) Value {
	node := &yaml.Node{Kind: yaml.MappingNode, Line: v.line}
	for _, entry := range v.Entries() {
		if !slices.Contains(keys, plainKey(entry.key)) {
			node.Content = append(node.Content, scalar(entry.key, entry.line), entry.node)
		}
	}
	return v.copyWith(node)
}

// With returns the map v with value at the end of a path of keys. A single value on the way is taken to name a preset.
func (v Value) With(value Value, path ...string) Value {
	if len(path) == 0 {
		return value
	}
	if v.Given() && !v.IsMap() && !v.IsList() {
		v = v.copyWith(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar("preset", v.line), v.node}})
	}
	changed, inner := v.Without(plainKey(path[0])), v.Get(path[0]).With(value, path[1:]...)
	changed.node.Content = append(changed.node.Content, scalar(path[0], value.line), inner.node)
	return changed
}

// Holding returns a single value that stands where v does.
func (v Value) Holding(text string) Value { return v.child(v.key, scalar(text, v.line), v.line) }

// Listing returns a list that stands where v does.
func (v Value) Listing(items []Value) Value {
	node := &yaml.Node{Kind: yaml.SequenceNode, Line: v.line}
	for _, item := range items {
		node.Content = append(node.Content, item.node)
	}
	return v.child(v.key, node, v.line)
}

// NormalKey returns key as Fields matches it.
func NormalKey(key string) string { return plainKey(key) }

func scalar(text string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text, Line: line}
}
