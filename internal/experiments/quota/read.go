// Package quota divides a cluster into virtual ones of whole nodes, one for each account.
package quota

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
)

// Quota is the GPUs of one account.
type Quota struct {
	Account string
	GPUs    int
}

const mostGPUs, mostQuotas = int(models.MaxGPUs / models.GPU), 10_000

func add(list []Quota, q Quota) ([]Quota, error) {
	switch {
	case q.Account == "" || q.Account == rest || strings.Contains(q.Account, ","):
		return nil, fmt.Errorf("%s cannot name an account: it must not be empty, be %s or hold a comma", textfile.Quote(q.Account), rest)
	case len(list) >= mostQuotas:
		return nil, fmt.Errorf("there are over %s quotas: check that it is the file you meant", quantity.Commas(mostQuotas))
	case slices.ContainsFunc(list, func(o Quota) bool { return o.Account == q.Account }):
		return nil, fmt.Errorf("account %s has two quotas: keep one", textfile.Quote(q.Account))
	}
	return append(list, q), nil
}

// Parse adds to list the quotas of a text like "vision=64,speech=32".
func Parse(list []Quota, text string) (_ []Quota, err error) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		account, count, ok := strings.Cut(item, "=")
		if !ok {
			return nil, fmt.Errorf("%s is not a quota: write ACCOUNT=GPUS, as in vision=64", textfile.Quote(item))
		}
		gpus, err := quantity.Count(strings.TrimSpace(count), 0, int64(mostGPUs))
		if err != nil {
			return nil, fmt.Errorf("the GPUs in %s %w", textfile.Quote(item), err)
		}
		if list, err = add(list, Quota{strings.TrimSpace(account), int(gpus)}); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// File is what a file of quotas gave.
type File struct {
	Quotas []Quota
	SHA256 string
	// Day is the date of the row that was taken, if the file has dates. Days counts its rows.
	Day  string
	Days int
}

// Read reads lines of ACCOUNT=GPUS, a table with the columns account and gpus, or Helios's table with a column
// date and one for each account. Of the last it takes the latest row that is not after day, or else the earliest.
func Read(path string, day time.Time, style table.Style) (file File, err error) {
	f, err := textfile.Open(path)
	if err != nil {
		return file, err
	}
	defer f.Close()
	head, err := f.Head()
	if err != nil {
		return file, err
	}
	read := func() error { return file.readLines(f) }
	for h := range table.Headers(head) {
		open := func() *table.Table { return table.Open(f, h, style) }
		if h.Has("account", "gpus") {
			read = func() error { return file.readPairs(open()) }
			break
		} else if h.Has("date") {
			read = func() error { return file.readDays(open(), h.Names, day) }
			break
		}
	}
	if err = read(); err == nil && len(file.Quotas) == 0 {
		err = fmt.Errorf("%s holds no quota: write lines like vision=64", f.Name)
	}
	if err == nil {
		file.SHA256, err = f.SHA256()
	}
	return file, err
}

func (file *File) readLines(f *textfile.File) error {
	text, err := f.Whole(16 << 20)
	number := 0
	for line := range strings.Lines(textfile.WithoutPrompts(text)) {
		number++
		line, _, _ = strings.Cut(line, "#")
		if file.Quotas, err = Parse(file.Quotas, line); err != nil {
			return f.Errorf(number, "%w", err)
		}
	}
	return err
}

// take adds a cell of t to list.
func take(t *table.Table, list []Quota, account string, gpus table.Column) []Quota {
	list, err := add(list, Quota{account, t.Count(gpus, mostGPUs)})
	if err != nil {
		t.Fail("%w", err)
	}
	return list
}

func (file *File) readPairs(t *table.Table) error {
	account, gpus := t.Column("account"), t.Column("gpus")
	for t.Next() {
		file.Quotas = take(t, file.Quotas, t.Name(account), gpus)
	}
	return t.Err()
}

func (file *File) readDays(t *table.Table, names []string, day time.Time) error {
	date, total := t.TimeColumn("date"), t.Column("total")
	var best time.Time
	for t.Next() {
		var list []Quota
		for i, name := range names {
			if name = strings.TrimSpace(name); name != "" && i != date.Index() && i != total.Index() {
				if cell := t.TextAt(i); cell != "" && !strings.ContainsAny(cell, "0123456789") {
					t.Fail("column %s has %s for its GPUs: give a number, or leave out columns that are not accounts", textfile.Quote(name), textfile.Quote(cell))
				}
				list = take(t, list, name, t.ColumnAt(i))
			}
		}
		if sum := Total(list); t.Given(total) && t.Count(total, mostGPUs) != sum {
			t.Fail("the quotas add up to %d, and the total is %s: correct one, or leave out columns that are not accounts", sum, t.Text(total))
		}
		at := time.Unix(0, t.Time(date)).UTC()
		if file.Days++; file.Days == 1 || best.After(day) && at.Before(best) || !at.After(day) && at.After(best) {
			best, file.Quotas, file.Day = at, list, at.Format(time.DateOnly)
		}
	}
	return t.Err()
}
