package slurmconf

import (
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/textfile"
)

// report is what a reader has to tell: the files it read, its notes and its first error.
// After an error, reading goes on with zero values, so that callers need not check each one.
type report struct {
	files []File
	notes []string
	err   error
	// named counts the names in all host lists.
	named int
}

func (r *report) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

func (r *report) keep(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *report) failf(where, format string, args ...any) {
	r.keep(fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...)))
}

// check records a problem with p's value, in words that complete the sentence "VALUE ...".
func (r *report) check(p pair, problem error) {
	if problem != nil {
		r.failf(p.where, "%s %s %w", p.key, textfile.Quote(p.value), problem)
	}
}

// read returns a file's text.
func (r *report) read(path string) string {
	const largest = 256 << 20
	f, err := textfile.Open(path)
	if err != nil {
		r.keep(err)
		return ""
	}
	defer f.Close()
	text, err := f.Whole(largest)
	if r.keep(err); err != nil {
		return ""
	}
	sum, err := f.SHA256()
	if r.keep(err); !slices.Contains(r.files, File{path, sum}) {
		r.files = append(r.files, File{path, sum})
	}
	return textfile.WithoutPrompts(strings.ReplaceAll(text, "\u00a0", " ")) // as when pasted from a web page or a terminal
}

// outcome is what a reader of one file returns.
func (r *report) outcome() (File, []string, error) {
	if r.err != nil {
		return File{}, nil, r.err
	}
	return r.files[0], r.notes, nil
}

func at(path string, line int) string { return fmt.Sprintf("%s:%d", path, line) }

// someNodes counts names and gives the first of them, as in "3 nodes (n[01-03])".
func someNodes(names []string) string {
	const longest = 80
	list := fold(names)
	if len(list) > longest {
		list = strings.ToValidUTF8(list[:longest], "") + "..."
	}
	return fmt.Sprintf("%s (%s)", quantity.Plural(len(names), "node"), list)
}

func fold(names []string) string {
	names = slices.SortedFunc(slices.Values(names), hostlist.Compare)
	all := make([]int, len(names))
	for i := range all {
		all[i] = i
	}
	return string(hostlist.NewFolder(names).Append(nil, all))
}
