package slurmconf

import (
	"encoding/csv"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/internal/textfile"
)

// indent is the key, in each row of a listing, of the spaces before the Account, which show the tree.
const indent = " "

var (
	underline = lazy.Regexp(`^[- ]*--[- ]*$`)
	dashes    = lazy.Regexp(`-+`)
)

// listing reads a table of sacctmgr or sshare, in fixed columns or with separators, as one record a row.
// Each of needed is a column's names, separated by spaces. command is what would write the right table.
func (r *report) listing(path, text, command string, needed ...string) []record {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		split := splitter(line, lines[min(i+1, len(lines)-1)])
		if split == nil {
			continue
		}
		header := split(line)
		for c := range header {
			header[c] = strings.ReplaceAll(strings.Trim(header[c], "# \t"), " ", "")
		}
		missing := slices.DeleteFunc(slices.Clone(needed), func(names string) bool {
			return slices.ContainsFunc(header, func(name string) bool { return among(name, strings.Fields(names)...) })
		})
		if len(missing) == 0 {
			return r.rows(path, lines, i, header, split, command)
		} else if len(missing) < len(needed) {
			r.failf(at(path, i+1), "there is no column %s: write the file with: %s", strings.Fields(missing[0])[0], command)
			return nil
		}
	}
	r.failf(path, "there is no header with the column %s: write the file with: %s", strings.Fields(needed[0])[0], command)
	return nil
}

// splitter returns what cuts rows into cells if line is their header, or nil.
func splitter(line, next string) func(string) []string {
	if underline().MatchString(next) && strings.TrimSpace(line) != "" {
		spans := dashes().FindAllStringIndex(next, -1)
		return func(row string) (cells []string) {
			for _, span := range spans {
				// Slurm leaves a space between columns, so a row without one has been shifted.
				if span[1] < len(row) && row[span[1]] != ' ' {
					return nil
				}
				cells = append(cells, row[min(span[0], len(row)):min(span[1], len(row))])
			}
			return cells
		}
	}
	if strings.Contains(line, "|") { // Slurm quotes nothing
		return func(row string) []string {
			cells := strings.Split(row, "|")
			for i, cell := range cells {
				cells[i] = strings.Trim(cell, `"`)
			}
			return cells
		}
	}
	if i := strings.IndexAny(line, "\t;,"); i >= 0 { // as a spreadsheet saves it
		return func(row string) []string {
			reader := csv.NewReader(strings.NewReader(row))
			reader.Comma, reader.LazyQuotes = rune(line[i]), true
			cells, _ := reader.Read() // a row without cells is reported
			return cells
		}
	}
	return nil
}

func (r *report) rows(path string, lines []string, first int, header []string, split func(string) []string, command string) []record {
	var rows []record
	reason := slices.IndexFunc(header, func(name string) bool { return among(name, "Reason") })
	for i := first + 1; i < len(lines) && r.err == nil; i++ {
		line, where := lines[i], at(path, i+1)
		if strings.Trim(line, "-|,;\t\" ") == "" || line == lines[first] || line[0] == '#' || table.IsOrnament(line) {
			continue
		}
		cells := split(line)
		if table.IsTotal(cells) && strings.ToLower(cells[0]) != cells[0] { // Slurm's own names are in lower case
			continue
		}
		if extra := len(cells) - len(header); extra > 0 && reason >= 0 { // free text, in which the separator is not escaped
			cells = slices.Delete(cells, reason+1, reason+1+extra)
		}
		if len(cells) != len(header) {
			r.failf(where, "the row %s does not fit the header's %d columns: write the file again with: %s", textfile.Quote(line), len(header), command)
		}
		var row record
		for c, cell := range cells[:min(len(cells), len(header))] {
			if header[c] == "" || strings.HasPrefix(header[c], "Unnamed:") { // the index of a data frame
				continue
			}
			row = append(row, pair{header[c], restored(header[c], strings.TrimSpace(cell)), where})
			if among(header[c], "Account") {
				row = append(row, pair{indent, cell[:len(cell)-len(strings.TrimLeft(cell, " "))], where})
			}
		}
		rows = append(rows, row)
	}
	if r.err != nil {
		return nil
	}
	return rows
}

// restored undoes what a spreadsheet or a data frame does to a cell. Slurm groups no digits, and only factors have decimals.
func restored(column, cell string) string {
	switch {
	case table.IsNull(cell) && !among(column, "Name", "Account"):
		return ""
	case among(column, "Name", "User", "Account", "Cluster", "NodeName", "Reason"):
		return cell
	case among(column, "UsageFactor", "UsageThres", "LimitFactor"):
		return strings.Replace(cell, ",", ".", 1)
	}
	return quantity.Ungrouped(cell)
}

// whole returns a cell's value, unless Slurm cut it to fit its column, which it marks with a plus.
func (r *report) whole(cell pair, command string) string {
	if strings.HasSuffix(cell.value, "+") {
		r.failf(cell.where, "%s %q is cut off: write the file with: %s", cell.key, cell.value, command)
	}
	return cell.value
}
