package sacct

import (
	"encoding/csv"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
)

// This file undoes what a spreadsheet or a data frame does to an export. sacct itself quotes nothing, and groups no digits.

// quotedCells returns the cells of a row that has quotes round some, or nil.
func quotedCells(text, delimiter string) []string {
	if len(delimiter) != 1 || !strings.HasPrefix(text, `"`) && !strings.Contains(text, delimiter+`"`) && (delimiter == "|" || !strings.Contains(text, delimiter+` "`)) {
		return nil
	}
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.TrimLeadingSpace = rune(delimiter[0]), delimiter != "\t"
	if rows, err := r.ReadAll(); err == nil && len(rows) == 1 {
		return rows[0]
	}
	return nil
}

// unwrapped returns a line that was saved as one cell without its quotes.
func unwrapped(line string) string {
	if len(line) > 2 && line[0] == '"' && line[len(line)-1] == '"' {
		if cells := quotedCells(line, ","); len(cells) == 1 {
			return cells[0]
		}
	}
	return line
}

// restore gives the row's cells the form that sacct gave them.
func (t *textReader) restore() {
	l, v := t.layout, &t.cells.values
	for _, c := range l.columns {
		switch value := v[c.field]; {
		case value == "":
		case l.delimiter != "|" && l.delimiter != "" && c.field != fieldName && table.IsNull(value):
			v[c.field] = ""
		case c.kind == kindNumber || c.kind == kindMoment:
			v[c.field] = quantity.Ungrouped(value)
		}
	}
	// 12.0 is a job's first step, unless the row has what only jobs have and no job's number is plain.
	isJob := v[fieldPartition] != "" || v[fieldLimit] != "" || v[fieldLimitRaw] != "" || v[fieldUser] != ""
	for _, f := range [...]field{fieldID, fieldRawID} {
		id := v[f]
		_, plain := whole(id)
		t.plainIDs = t.plainIDs || plain
		if plain || strings.Contains(id, "[") {
			continue
		}
		digits := quantity.Ungrouped(id)
		if isJob && (!t.plainIDs || len(digits) > 3 && !strings.HasPrefix(id, digits)) {
			v[f] = digits
		} else if !isJob {
			v[f] = strings.Replace(id, ",", ".", 1)
		}
	}
}
