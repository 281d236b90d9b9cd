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
func Begins(head []byte) bool { return Opening(head) != 0 }

// Opening returns the [ or { with which head begins below any prompts and comments, or 0.
func Opening(head []byte) byte {
	if head = bytes.TrimSpace(head[preamble(head):]); len(head) > 0 && (head[0] == '[' || head[0] == '{') {
		return head[0]
	}
	return 0
}

// preamble returns the length of the lines at the start of text that are empty, prompts or comments.
func preamble(text []byte) (n int) {
	for line := range bytes.Lines(text) {
		if filled := bytes.TrimSpace(line); len(filled) > 0 && filled[0] != '#' && !bytes.HasPrefix(filled, []byte("//")) && !textfile.IsPrompt(string(filled)) {
			break
		}
		n += len(line)
	}
	return n
}

// Each decodes each object of f into a new T and calls use with the line on which it begins.
func Each[T any](f *textfile.File, use func(value *T, line int) error) error {
	head, err := f.Head()
	if err != nil {
		return err
	}
	s := newStream(f)
	if Opening(head) == '[' {
		err = list(s, use)
	} else {
		err = values(s, true, use)
	}
	if err != nil {
		return err
	}
	if s.ended() {
		return nil
	} else if _, err := s.Token(); err == nil {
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
	for !s.ended() {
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
	return nil
}

type stream struct {
	*json.Decoder
	file  *textfile.File
	lines *lineCounter
	input *textfile.Bounded
}

func newStream(f *textfile.File) stream {
	head, _ := f.Head() // the decoder will meet any error
	head = head[:preamble(head)]
	input := textfile.Bound(f, largestValue)
	lines := &lineCounter{from: input, line: 1 + bytes.Count(head, []byte("\n"))}
	_, _ = f.Discard(len(head)) // it is in the buffer
	return stream{json.NewDecoder(lines), f, lines, input}
}

// ended reports whether only prompts or comments follow the last value.
func (s stream) ended() bool {
	const most = 4096
	rest, _ := io.ReadAll(io.LimitReader(s.Buffered(), most))
	unread, err := s.file.Peek(most)
	rest = append(rest, unread...)
	return errors.Is(err, io.EOF) && len(rest) < most && preamble(rest) == len(rest)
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
	if err := values(s, false, use); err != nil {
		return err
	}
	_, err := s.Token()
	return s.broken(err)
}

// values reads those of a list or, if lines is set, of the file.
func values[T any](s stream, lines bool, use func(value *T, line int) error) error {
	for s.More() {
		var raw json.RawMessage
		if err := s.Decode(&raw); err != nil && lines && s.ended() {
			break
		} else if err != nil {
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
