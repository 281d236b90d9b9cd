// Package spool holds a trace packed, and sorts it by submit time in bounded memory.
// What does not fit goes to a temporary file in sorted runs, which are merged on the way out.
package spool

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// chunkSize bytes are allocated together. Growing one buffer would copy it all, many times.
const chunkSize = 64 << 10

// InMemory is how many bytes of a trace are held at once: about 300,000 plain jobs.
const InMemory = 16 << 20

// Spool collects jobs. Those with equal submit times keep their order.
type Spool struct {
	mostChunks int
	// chunks hold records end to end. They are strings so that a job's texts can be slices of them.
	chunks   []string
	open     strings.Builder
	record   []byte
	held     int
	latest   int64
	unsorted bool
	// order lists the held records by submit time. It is empty if they came in that order.
	order []key

	file *os.File
	runs []int64 // where each run ends in the file
}

type key struct {
	value int64
	place
}

type place struct{ chunk, offset int32 }

// New returns a spool that holds about that many bytes of packed jobs in memory.
func New(bytes int) *Spool { return &Spool{mostChunks: max(bytes/chunkSize, 1)} }

// Add copies in a job with its recorded wait, if that is not negative.
func (s *Spool) Add(j *models.Job, wait time.Duration) error {
	if j.Options != nil || j.Fate != nil || j.Training != nil || j.LimitAssumed || wait%time.Second > 0 {
		return s.Keep(j, format.PlainRecord(j, wait))
	}
	if s.record = encode(s.record, j); wait >= 0 {
		s.record = binary.AppendUvarint(append(s.record, waitFollows), uint64(wait/time.Second))
	}
	return s.store(int64(j.Submit))
}

// Keep copies in a job with its record.
func (s *Spool) Keep(j *models.Job, rec *format.Record) error {
	c := Coder{to: append(encode(s.record, j), restFollows)}
	c.rest(j, rec)
	s.record = c.to
	return s.store(int64(j.Submit))
}

// Put copies in what code lists, to be sorted by key. A spool holds either such values or jobs.
func (s *Spool) Put(key int64, code func(*Coder)) error {
	c := Coder{to: binary.LittleEndian.AppendUint64(append(s.record[:0], 0, 0, 0, 0, 1), uint64(key))}
	code(&c)
	s.record = c.to
	return s.store(key)
}

func (s *Spool) store(key int64) error {
	binary.LittleEndian.PutUint32(s.record, uint32(len(s.record)))
	if s.open.Len()+len(s.record) > s.open.Cap() {
		if s.closeChunk(); len(s.chunks) >= s.mostChunks {
			if err := s.spill(); err != nil {
				return fmt.Errorf("sorting a large trace needs room in the temporary folder (set TMPDIR): %w", err)
			}
		}
		s.open.Grow(chunkSize)
	}
	s.open.Write(s.record)
	s.unsorted = s.unsorted || s.held > 0 && key < s.latest
	s.held, s.latest = s.held+1, key
	return nil
}

func (s *Spool) closeChunk() {
	if s.open.Len() > 0 {
		s.chunks = append(s.chunks, s.open.String())
	}
	s.open.Reset()
}

// at returns the record at p, and the place of the next.
func (s *Spool) at(p place) (record string, next place) {
	rest := s.chunks[p.chunk][p.offset:]
	length := int32(lengthOf(rest))
	if len(rest) == int(length) {
		return rest, place{p.chunk + 1, 0}
	}
	return rest[:length], place{p.chunk, p.offset + length}
}

// Sort must be called after the last Add.
func (s *Spool) Sort() {
	if s.closeChunk(); !s.unsorted {
		return
	}
	s.order, s.unsorted = slices.Grow(s.order[:0], s.held), false
	for p := (place{}); len(s.order) < s.held; {
		record, next := s.at(p)
		s.order, p = append(s.order, key{keyOf(record), p}), next
	}
	slices.SortFunc(s.order, func(a, b key) int {
		if a.value != b.value {
			return cmp.Compare(a.value, b.value)
		}
		return cmp.Or(cmp.Compare(a.chunk, b.chunk), cmp.Compare(a.offset, b.offset))
	})
}

// records returns a function that yields the held records in order, and then "".
func (s *Spool) records() func() (string, error) {
	var next place
	count := 0
	return func() (record string, _ error) {
		if count == s.held {
			return "", nil
		}
		if len(s.order) > 0 {
			next = s.order[count].place
		}
		record, next = s.at(next)
		count++
		return record, nil
	}
}

func (s *Spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "dryrack-sort-"); err != nil {
			return err
		}
		// Where an open file can be removed, even a kill leaves nothing behind. Elsewhere Close removes it.
		_ = os.Remove(s.file.Name())
	}
	s.Sort()
	w, next := bufio.NewWriterSize(s.file, chunkSize), s.records()
	for range s.held {
		record, _ := next() // reading memory cannot fail
		if _, err := w.WriteString(record); err != nil {
			return err
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	s.runs, s.chunks, s.order, s.held = append(s.runs, end), nil, s.order[:0], 0
	return err
}

// Close removes the temporary file, if there is one.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close() // its contents are no longer wanted
		_ = os.Remove(s.file.Name())
	}
}
