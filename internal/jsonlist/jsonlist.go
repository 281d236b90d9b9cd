// Package jsonlist streams the objects of a JSON list, or of JSON lines, with their line numbers.
package jsonlist

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"dryrack.example/dryrack/internal/textfile"
)

// Begins reports whether head could begin such a file.
func Begins(head []byte) bool {
	head = bytes.TrimSpace(head)
	return bytes.HasPrefix(head, []byte("[")) || bytes.HasPrefix(head, []byte("{"))
}

// Each decodes each object of f into a new T and calls use with the line on which it begins.
func Each[T any](f *textfile.File, use func(value *T, line int) error) error {
	head, err := f.Head()
	if err != nil {
		return err
	}
	inList := bytes.HasPrefix(bytes.TrimSpace(head), []byte("["))
	lines := &lineCounter{from: f, line: 1}
	d := json.NewDecoder(lines)
	broken := func(err error) error {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return f.Errorf(lines.at(d.InputOffset()), "in the record here or the next, the JSON is broken (%w): export the file again", syntax)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
			return f.Errorf(lines.at(lines.offset), "the JSON is cut off: copy the file again")
		}
		return f.Wrap(err)
	}
	if inList {
		if _, err := d.Token(); err != nil {
			return broken(err)
		}
	}
	for d.More() {
		var raw json.RawMessage
		if err := d.Decode(&raw); err != nil {
			return broken(err)
		}
		line, value := lines.at(d.InputOffset()-int64(len(raw))), new(T)
		if err := json.Unmarshal(raw, value); err != nil {
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				line += bytes.Count(raw[:wrong.Offset], []byte("\n"))
				return f.Errorf(line, "%q holds a JSON %s where a %s belongs", wrong.Field, wrong.Value, wrong.Type.Kind())
			}
			return f.Errorf(line, "%w", err)
		}
		if err := use(value, line); err != nil {
			return err
		}
	}
	if inList {
		if _, err := d.Token(); err != nil {
			return broken(err)
		}
	}
	if _, err := d.Token(); err == nil {
		return f.Errorf(lines.at(d.InputOffset()), "more follows the end of the list: join the lists into one")
	} else if !errors.Is(err, io.EOF) {
		return broken(err)
	}
	return nil
}

// lineCounter turns offsets, asked for in rising order, into lines.
type lineCounter struct {
	from   io.Reader
	offset int64
	feeds  []int64 // the offsets of the line feeds read and not yet passed
	line   int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	for i, b := range p[:n] {
		if b == '\n' {
			c.feeds = append(c.feeds, c.offset+int64(i))
		}
	}
	c.offset += int64(n)
	return n, err
}

func (c *lineCounter) at(offset int64) int {
	for len(c.feeds) > 0 && c.feeds[0] < offset {
		c.feeds, c.line = c.feeds[1:], c.line+1
	}
	return c.line
}
