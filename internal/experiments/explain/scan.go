package explain

import (
	"fmt"

	"dryrack.example/dryrack/internal/textfile"
)

// Row is one line of a run's CSV file. It is valid until the next is read.
type Row struct{ r *row }

// Scan shows each row of one of a run's files to use. The first fault ends it, and is returned with its line.
func Scan(folder, name string, use func(Row)) error {
	return scanFile(folder, name, func(r *row) { use(Row{r}) })
}

// Text returns a cell.
func (r Row) Text(column string) string { return r.r.text(column) }

// Number returns NaN for an empty cell.
func (r Row) Number(column string) float64 { return float64(r.r.figure(column)) }

// Bad ends the scan, for a problem that completes the sentence "COLUMN VALUE ...".
func (r Row) Bad(column, problem string) {
	r.r.err = fmt.Errorf("%s %s %s", column, textfile.Quote(r.Text(column)), problem)
}
