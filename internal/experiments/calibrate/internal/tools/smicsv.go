package tools

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/textfile"
)

func readCSV(o *output) {
	r := csv.NewReader(strings.NewReader(strings.Join(o.lines, "\n")))
	r.Comma = slices.MaxFunc([]rune{',', ';', '\t'}, func(a, b rune) int {
		return strings.Count(o.lines[0], string(a)) - strings.Count(o.lines[0], string(b))
	})
	r.LazyQuotes, r.TrimLeadingSpace, r.FieldsPerRecord, r.Comment = true, r.Comma != '\t', -1, '#'
	header, _ := r.Read() // with lazy quotes, a line always reads
	var rows []fields
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if strings.TrimSpace(strings.Join(cells, "")) == "" || slices.Equal(cells, header) {
			continue
		}
		line, _ := r.FieldPos(0)
		if len(cells) != len(header) {
			o.fail(line-1, "is cut off or changed: the line has %d values, and the header has %d", len(cells), len(header))
			return
		}
		row := fields{}
		for i, cell := range cells {
			name, unit, _ := strings.Cut(strings.TrimSpace(header[i]), " [")
			row[strings.ToLower(name)] = field{strings.TrimSpace(cell), line - 1, strings.TrimSuffix(unit, "]")}
		}
		row["id"] = row.get("index", "uuid", "pci.bus_id")
		if row["id"].text == "" && len(rows) > 0 && (row["timestamp"].text != "" || len(rows) == 16) {
			o.fail(line-1, "does not say whether its rows are GPUs or times: add index to --query-gpu")
		} else if row["id"].text == "" {
			row["id"] = field{text: fmt.Sprint(len(rows))}
		}
		rows = append(rows, row)
		// With units in its other cells, a last value without one has lost its end.
		name, unit, hasUnit := strings.Cut(strings.TrimSpace(header[len(header)-1]), " [")
		if last := row.get(strings.ToLower(name)).text; hasUnit && last != "" && !strings.HasSuffix(last, strings.TrimSuffix(unit, "]")) &&
			slices.ContainsFunc(cells, regexp.MustCompile(`\d (MiB|W|%|MHz)$`).MatchString) {
			o.cutOff("the end of its last value")
		}
	}
	var attached field
	if len(rows) > 0 {
		attached = rows[0].get("count")
		o.checkLastValue(rows, header[len(header)-1])
	}
	o.addGPUs(rows, attached)
}

// checkLastValue refuses a file that stops in what may be the middle of a value. nvidia-smi ends every line, but
// a pasted copy may not, so a value that shows itself whole is taken.
func (o *output) checkLastValue(rows []fields, column string) {
	name, _, hasUnit := strings.Cut(strings.ToLower(strings.TrimSpace(column)), " [")
	last, earlier := rows[len(rows)-1].get(name), rows[:len(rows)-1]
	if !o.unended || last.text == "" || slices.ContainsFunc(earlier, func(row fields) bool { return row[name].text == last.text }) {
		return
	}
	bare := hasUnit && strings.Trim(last.text, "0123456789.") == ""
	if bare || slices.ContainsFunc(earlier, func(row fields) bool { return strings.HasPrefix(row[name].text, last.text) }) {
		o.fail(last.line, "may be cut off: it stops at %s, with no line end. Save all of it again, or end the line if it is whole", textfile.Quote(last.text))
	}
}
