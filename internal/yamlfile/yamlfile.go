// Package yamlfile reads YAML strictly, with the file and line in every error.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
)

// Value is a value in a file, or the lack of one. Reading it the wrong way
// records the file's first error, which Err returns, and gives a zero result.
type Value struct {
	key  string
	node *yaml.Node
	line int
	file *file
}

type file struct {
	name string
	err  error
}

// Source is a file's text, and the hash of the file as stored.
type Source struct{ Name, Text, SHA256 string }

// Read reads the file at path.
func Read(path string) (Source, error) {
	f, err := textfile.Open(path)
	if err != nil {
		return Source{}, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, largest+1))
	if err != nil {
		return Source{}, f.Wrap(err)
	} else if len(text) > largest {
		return Source{}, fmt.Errorf("%s is over %d MiB: check that it is the YAML file you meant", f.Name, largest>>20)
	}
	sum, err := f.SHA256()
	return Source{f.Name, string(text), sum}, err
}

// Parse returns the document in s.
func Parse(s Source) (Value, error) {
	if err := checkText(s); err != nil {
		return Value{}, err
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(asMeant(s.Text)))
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return Value{}, fmt.Errorf("%s is empty: it needs at least \"version: 1\"", s.Name)
	}
	if err == nil {
		if err = decoder.Decode(&second); errors.Is(err, io.EOF) || err == nil && second.Content[0].Tag == "!!null" {
			root := document.Content[0]
			if err = checkTree(s.Name, root); err == nil {
				withPoints(root)
			}
			return Value{"the file", root, root.Line, &file{name: s.Name}}, err
		} else if err == nil {
			return Value{}, fmt.Errorf("%s:%d: a second YAML document begins here: keep one to a file", s.Name, second.Line)
		}
	}
	if load, ok := errors.AsType[*yaml.LoadError](err); ok && strings.Contains(load.Message, "depth") {
		return Value{}, tooDeep(s.Name, max(load.Mark.Line, 1))
	} else if ok {
		lines := strings.Split(s.Text, "\n")
		line := min(max(load.Mark.Line, 1), len(lines))
		return Value{}, fmt.Errorf("%s:%d: this is not valid YAML, at or before %s (%s): indent with spaces, and put quotes round values with brackets or colons",
			s.Name, line, textfile.Quote(strings.TrimSpace(lines[line-1])), load.Message)
	}
	return Value{}, fmt.Errorf("%s: %w", s.Name, err)
}

func (v Value) child(key string, node *yaml.Node, line int) Value {
	for node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Value{key, node, line, v.file}
}

// Err returns the first error in v's file.
func (v Value) Err() error { return v.file.err }

// Where returns v's file and line.
func (v Value) Where() string { return fmt.Sprintf("%s:%d", v.file.name, v.line) }

// Key returns the key under which v stands.
func (v Value) Key() string { return v.key }

// Fail records an error at v.
func (v Value) Fail(format string, args ...any) {
	if v.file.err == nil {
		v.file.err = fmt.Errorf("%s: %w", v.Where(), fmt.Errorf(format, args...))
	}
}

// Check records a problem with v's text, in words that complete the sentence "VALUE ...".
func (v Value) Check(problem error) {
	if problem != nil {
		v.Fail("%s %s %w", v.key, textfile.Quote(v.Text()), problem)
	}
}

// Given reports whether there is a value.
func (v Value) Given() bool { return v.node != nil && v.node.Tag != "!!null" }

// IsMap reports whether v has keys.
func (v Value) IsMap() bool { return v.Given() && v.node.Kind == yaml.MappingNode }

// IsList reports whether v is a list.
func (v Value) IsList() bool { return v.Given() && v.node.Kind == yaml.SequenceNode }

// Text returns a single value as it was typed, or "" if there is none.
func (v Value) Text() string {
	if !v.Given() {
		return ""
	}
	if v.node.Kind != yaml.ScalarNode {
		v.Fail("%s must be a single value: if it has brackets or a colon, put it in quotes", v.key)
	}
	if v.node.Style == 0 {
		return uncurled(strings.TrimSpace(v.node.Value))
	}
	return strings.TrimSpace(v.node.Value)
}

// Count returns a whole number from least to most, or 0 if there is none.
func (v Value) Count(least, most int64) int64 {
	if !v.Given() {
		return 0
	}
	n, err := quantity.Count(v.Text(), least, most)
	v.Check(err)
	return n
}

// List returns v's items.
func (v Value) List() []Value {
	if v.Given() && !v.IsList() {
		v.Fail("%s must be a list: begin each item with \"- \"", v.key)
	}
	var items []Value
	for i := 0; v.IsList() && i < len(v.node.Content); i++ {
		items = append(items, v.child("an item of "+v.key, v.node.Content[i], v.node.Content[i].Line))
	}
	return items
}

// Entries returns v's values in order, each with its key. Those merged in with "<<" come last.
func (v Value) Entries() []Value {
	if v.Given() && !v.IsMap() {
		v.Fail("%s must have keys and values, as in \"key: value\", and has %s", v.key, textfile.Quote(v.node.Value))
	}
	var entries []Value
	seen, keys := map[*yaml.Node]bool{}, map[string]bool{}
	for maps := []Value{v}; len(maps) > 0; maps = maps[1:] {
		m := maps[0]
		if !m.IsMap() || seen[m.node] {
			continue
		}
		seen[m.node] = true
		for pair := range slices.Chunk(m.node.Content, 2) {
			entry := m.child(pair[0].Value, pair[1], pair[0].Line)
			switch {
			case entry.key == "<<" && entry.IsList():
				maps = append(maps, entry.List()...)
			case entry.key == "<<":
				maps = append(maps, entry)
			case !keys[plainKey(entry.key)]:
				entries, keys[plainKey(entry.key)] = append(entries, entry), true
			case m.node == v.node:
				entry.Fail("key %q is given twice: keep one", entry.key)
			}
		}
	}
	return entries
}

// Fields returns v's value for each of the keys, given or not. Any other key is an error.
func (v Value) Fields(keys ...string) map[string]Value {
	fields := map[string]Value{}
	for _, key := range keys {
		fields[key] = v.child(key, nil, v.line)
	}
	for _, entry := range v.Entries() {
		if !slices.Contains(keys, plainKey(entry.key)) {
			if v.Err() == nil { // a hint is slow to find, and there may be a million such keys
				entry.Fail("%w", suggest.Unknown("key", entry.key, keys))
			}
			continue
		}
		fields[plainKey(entry.key)] = entry
	}
	return fields
}

// plainKey lets "time-limits", as the flag is spelt, stand for "time_limits".
func plainKey(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(key), "-", "_"), " ", "_")
}

// CheckVersion records an error unless v is absent or 1.
func (v Value) CheckVersion() {
	if v.Given() && v.Count(1, 1<<31) != 1 {
		v.Fail("version %s is newer than this dryrack reads: write \"version: 1\", or upgrade", v.Text())
	}
}

// YAML returns v as a document of its own.
func (v Value) YAML() string {
	text, err := yaml.Marshal(v.node)
	if err != nil {
		v.Fail("%w", err)
	}
	return string(text)
}
