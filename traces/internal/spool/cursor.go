package spool

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// Cursor yields a spool's jobs in order. Several can be open at once.
type Cursor struct {
	runs  []run
	spare []*models.Job
}

// Reuse takes back a job that nobody will look at again.
func (c *Cursor) Reuse(j *models.Job) { c.spare = append(c.spare, j) }

type run struct {
	// next yields the run's records, and then "".
	next func() (string, error)
	head string
}

// Jobs returns a cursor at the first job.
func (s *Spool) Jobs() *Cursor {
	c := &Cursor{}
	var from int64
	for _, to := range s.runs {
		c.runs, from = append(c.runs, run{next: storedRecords(io.NewSectionReader(s.file, from, to-from))}), to
	}
	c.runs = append(c.runs, run{next: s.records()})
	return c
}

func storedRecords(from io.Reader) func() (string, error) {
	r := bufio.NewReaderSize(from, chunkSize)
	return func() (string, error) {
		var record []byte
		head, err := r.Peek(lengthBytes)
		if len(head) == 0 && errors.Is(err, io.EOF) {
			return "", nil
		} else if err == nil {
			record = make([]byte, lengthOf(string(head)))
			_, err = io.ReadFull(r, record)
		}
		if err != nil {
			return "", fmt.Errorf("reading back the sorted trace: %s", err.Error()) // never to be taken for io.EOF
		}
		return string(record), nil
	}
}

// Next implements sim.Source.
func (c *Cursor) Next() (*models.Job, error) { return c.Recorded(nil) }

// Recorded is Next, and fills in the job's record.
func (c *Cursor) Recorded(rec *format.Record) (*models.Job, error) {
	record, err := c.pop()
	if err != nil {
		return nil, err
	}
	last := len(c.spare) - 1
	if last < 0 {
		return decode(record, &models.Job{}, rec), nil
	}
	j := c.spare[last]
	*j = models.Job{}
	c.spare = c.spare[:last]
	return decode(record, j, rec), nil
}

// Get reads the next value that Put stored, with the same code.
func (c *Cursor) Get(code func(*Coder)) error {
	record, err := c.pop()
	if err == nil {
		_, afterKey := reader(record[lengthBytes+1:]).number()
		code(&Coder{from: afterKey})
	}
	return err
}

func (c *Cursor) pop() (record string, err error) {
	var first *run
	for i := range c.runs {
		r := &c.runs[i]
		if r.head == "" {
			if r.head, err = r.next(); err != nil {
				return "", err
			}
		}
		if r.head != "" && (first == nil || keyOf(r.head) < keyOf(first.head)) {
			first = r
		}
	}
	if first == nil {
		return "", io.EOF
	}
	record, first.head = first.head, ""
	return record, nil
}
