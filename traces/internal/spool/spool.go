// Package spool sorts a trace by submit time in bounded memory. What does not
// fit goes to a temporary file in sorted runs, which are merged on the way out.
package spool

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"dryrack.example/dryrack/models"
)

// chunkSize jobs are allocated together. Growing one slice would copy them all, many times.
const chunkSize = 256

// Spool collects jobs. Those with equal submit times keep their order.
type Spool struct {
	most     int
	chunks   [][]models.Job
	order    []key
	unsorted bool

	file *os.File
	runs []int64 // where each run ends in the file
}

type key struct {
	submit models.Time
	index  int
}

// New returns a spool that holds at most that many jobs in memory.
func New(most int) *Spool { return &Spool{most: most} }

// Add copies j in.
func (s *Spool) Add(j *models.Job) error {
	if len(s.order) == s.most {
		if err := s.spill(); err != nil {
			return fmt.Errorf("sorting a large trace needs room in the temporary folder (set TMPDIR): %w", err)
		}
	}
	n := len(s.order)
	if n == len(s.chunks)*chunkSize {
		s.chunks = append(s.chunks, make([]models.Job, chunkSize))
	}
	*s.job(n) = *j
	s.unsorted = s.unsorted || n > 0 && j.Submit < s.order[n-1].submit
	s.order = append(s.order, key{j.Submit, n})
	return nil
}

func (s *Spool) job(index int) *models.Job { return &s.chunks[index/chunkSize][index%chunkSize] }

// Sort must be called after the last Add.
func (s *Spool) Sort() {
	if s.unsorted {
		slices.SortFunc(s.order, func(a, b key) int {
			if a.submit != b.submit {
				return cmp.Compare(a.submit, b.submit)
			}
			return a.index - b.index
		})
	}
	s.unsorted = false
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
	w := bufio.NewWriterSize(s.file, 64<<10)
	for _, k := range s.order {
		if _, err := w.Write(encode(w.AvailableBuffer(), s.job(k.index))); err != nil {
			return err
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	s.runs, s.order = append(s.runs, end), s.order[:0]
	return err
}

// Close removes the temporary file, if there is one.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close() // its contents are no longer wanted
		_ = os.Remove(s.file.Name())
	}
}

// Cursor yields a spool's jobs in order. Several can be open at once.
type Cursor struct {
	spool *Spool
	next  int
	runs  []run
}

type run struct {
	from *bufio.Reader
	head *models.Job
}

// Jobs returns a cursor at the first job. The jobs must not be changed.
func (s *Spool) Jobs() *Cursor {
	c := &Cursor{spool: s}
	var from int64
	for _, to := range s.runs {
		c.runs = append(c.runs, run{from: bufio.NewReaderSize(io.NewSectionReader(s.file, from, to-from), 32<<10)})
		from = to
	}
	return c
}

// Next implements sim.Source.
func (c *Cursor) Next() (*models.Job, error) {
	var first *run
	for i := range c.runs {
		r := &c.runs[i]
		if r.head == nil && r.from != nil {
			var err error
			if r.head, err = decode(r.from); errors.Is(err, io.EOF) {
				r.from = nil
			} else if err != nil {
				return nil, fmt.Errorf("reading back the sorted trace: %w", err)
			}
		}
		if r.head != nil && (first == nil || r.head.Submit < first.head.Submit) {
			first = r
		}
	}
	if held := c.spool.order; c.next < len(held) && (first == nil || held[c.next].submit < first.head.Submit) {
		c.next++
		return c.spool.job(held[c.next-1].index), nil
	}
	if first == nil {
		return nil, io.EOF
	}
	j := first.head
	first.head = nil
	return j, nil
}
