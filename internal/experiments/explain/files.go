// Package explain reads a run's files back, and tells from them why jobs waited.
package explain

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/experiments/findings"
)

// row is one line of a run's CSV file. It is valid until the next is read.
type row struct {
	header, cells []string
	err           error
}

func (r *row) text(column string) string {
	at := slices.Index(r.header, column)
	if at < 0 {
		r.err = fmt.Errorf("there is no column %s", column)
		return ""
	}
	return csvout.Unguard(r.cells[at])
}

// figure is unknown for an empty cell.
func (r *row) figure(column string) results.Figure {
	text := r.text(column)
	if text == "" {
		return unknown()
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.Abs(n) > math.MaxInt64 {
		r.err = fmt.Errorf("%s %q is not a number that a run would write", column, text)
		return unknown()
	}
	return results.Figure(n)
}

// amount is a figure that every row has.
func (r *row) amount(column string) float64 {
	n := r.figure(column)
	if !n.Known() && r.err == nil {
		r.err = fmt.Errorf("%s has no value", column)
	}
	return float64(n)
}

func unknown() results.Figure { return results.Figure(math.NaN()) }

func scanFile(folder, name string, use func(*row)) error {
	f, err := os.Open(filepath.Join(folder, name))
	if err != nil {
		return fmt.Errorf("%w: run the scenario again", err)
	}
	return errors.Join(scan(f, f.Name(), use), f.Close())
}

func scan(from io.Reader, name string, use func(*row)) error {
	reader, r := csv.NewReader(bufio.NewReaderSize(from, 1<<16)), row{}
	r.header, r.err = reader.Read()
	for reader.ReuseRecord = true; r.err == nil; {
		if r.cells, r.err = reader.Read(); errors.Is(r.err, io.EOF) {
			return nil
		} else if r.err != nil {
			break
		}
		if use(&r); r.err != nil {
			line, _ := reader.FieldPos(0)
			name += ":" + strconv.Itoa(line)
		}
	}
	return fmt.Errorf("%s: %w: the file was changed, so run the scenario again", name, r.err)
}

// obstacle reads a row of jobs.csv.
func (r *row) obstacle() findings.Obstacle {
	return findings.Obstacle{
		JobID: r.text("job_id"), User: r.text("user"), GPUs: r.amount("gpus"), CPUs: r.amount("cpus"),
		Start: r.figure("start"), End: r.figure("end"), Nodes: r.text("nodes"),
	}
}
