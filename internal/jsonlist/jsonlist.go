// Package jsonlist streams the objects of a JSON list, or of JSON lines, with their line numbers.
package jsonlist

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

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
	s := newStream(f)
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) {
		err = list(s, use)
	} else {
		err = values(s, use)
	}
	if err != nil {
		return err
	}
	if _, err := s.Token(); err == nil {
		return f.Errorf(s.line(), "more follows the end of the list: join the lists into one")
	} else if !errors.Is(err, io.EOF) {
		return s.broken(err)
	}
	return nil
}

// Under is Each for the list under key in an object, or in several objects one after another.
// It passes their other members to other.
func Under[T any](f *textfile.File, key string, use func(value *T, line int) error, other func(key string, value []byte)) error {
	s := newStream(f)
	for {
		if token, err := s.Token(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return s.broken(err)
		} else if token != json.Delim('{') {
			return f.Errorf(s.line(), "an object with the key %q belongs here: export the file again", key)
		}
		for s.More() {
			token, err := s.Token()
			if err != nil {
				return s.broken(err)
			}
			var raw json.RawMessage
			if name, _ := token.(string); name == key {
				err = list(s, use)
			} else if err = s.broken(s.Decode(&raw)); err == nil {
				other(name, raw)
			}
			if err != nil {
				return err
			}
		}
		if _, err := s.Token(); err != nil {
			return s.broken(err)
		}
	}
}

type stream struct {
	*json.Decoder
	file  *textfile.File
	lines *lineCounter
	input *textfile.Bounded
}

func newStream(f *textfile.File) stream {
	input := textfile.Bound(f, largestValue)
	lines := &lineCounter{from: input, line: 1}
	return stream{json.NewDecoder(lines), f, lines, input}
}

// largestValue bounds a record, or another member of the object that holds the list. A file may be one long line.
const largestValue = 64 << 20

// Decode decodes the next value.
func (s stream) Decode(to any) error {
	s.input.Renew()
	return s.Decoder.Decode(to)
}

func (s stream) line() int { return s.lines.at(s.InputOffset()) }

// broken describes a decoder's error, if there is one.
func (s stream) broken(err error) error {
	if err != nil && s.input.Exceeded() {
		return s.file.Errorf(s.line(), "the JSON value here is over %d MiB: check that this is the file you meant", largestValue>>20)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && strings.Contains(syntax.Error(), "max depth") {
		return s.file.Errorf(s.line(), "the JSON is nested over 10,000 deep: check that this is the file you meant")
	} else if ok {
		return s.file.Errorf(s.line(), "in the record here or the next, the JSON is broken (%w): export the file again", syntax)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return s.file.Errorf(s.lines.at(s.lines.offset), "the JSON is cut off: copy the file again")
	}
	return s.file.Wrap(err)
}

func list[T any](s stream, use func(value *T, line int) error) error {
	if token, err := s.Token(); err != nil || token == nil {
		return s.broken(err)
	} else if token != json.Delim('[') {
		return s.file.Errorf(s.line(), "a list belongs here: export the file again")
	}
	if err := values(s, use); err != nil {
		return err
	}
	_, err := s.Token()
	return s.broken(err)
}

func values[T any](s stream, use func(value *T, line int) error) error {
	for s.More() {
		var raw json.RawMessage
		if err := s.Decode(&raw); err != nil {
			return s.broken(err)
		}
		line, value := s.lines.at(s.InputOffset()-int64(len(raw))), new(T)
		if err := json.Unmarshal(raw, value); err != nil {
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				line += bytes.Count(raw[:wrong.Offset], []byte("\n"))
				return s.file.Errorf(line, "%q holds a JSON %s where a %s belongs", wrong.Field, wrong.Value, wrong.Type.Kind())
			}
			return s.file.Errorf(line, "%w", err)
		}
		if err := use(value, line); err != nil {
			return err
		}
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
