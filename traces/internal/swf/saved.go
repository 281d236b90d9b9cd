package swf

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/table"
)

// Resembles is Matches for a log that has a title or has been through a spreadsheet. A table of another format may pass.
func Resembles(head []byte) bool {
	const mostTitles = 100
	lines, plain := 0, true
	for line := range bytes.Lines(head) {
		if lines++; lines > mostTitles {
			break
		}
		text := unsaved(string(line))
		if words := strings.Fields(text); Matches([]byte(text)) && (plain || words[0][0] == ';') {
			return len(words) == fields || words[0][0] == ';'
		} else if len(words) >= fields && words[0][0] != ';' { // a header, whose columns may mean anything
			plain = false
		}
	}
	return false
}

// unsaved returns a line of a spreadsheet's CSV as SWF has it.
func unsaved(line string) string {
	line = strings.TrimRight(line, ",;\t \n")
	if comment, ok := strings.CutPrefix(line, `";`); ok {
		return ";" + strings.Trim(comment, `"`)
	}
	for _, separator := range ";,\t" {
		if strings.HasPrefix(line, ";") || strings.Count(line, string(separator)) < fields-1 {
			continue
		}
		r := csv.NewReader(strings.NewReader(line))
		r.Comma = separator
		if cells, err := r.Read(); err == nil && len(cells) >= fields {
			return strings.Join(cells, " ")
		}
	}
	return line
}

// isAside reports whether a line that is no record can be passed over: a title above the first, an ornament or a total.
func (r *reader) isAside(line string) bool {
	words := strings.Fields(line)
	numbers := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Trim(word, "0123456789.-") != "" })
	return r.Records == 0 && len(numbers) < fields/2 && line[0]-'0' > 9 || table.IsOrnament(line) || table.IsTotal(words)
}

// plainNumber rewrites 1.0 and 1,5 as a data frame or a spreadsheet leaves them. 1,500 could be either, and stays to be refused.
func plainNumber(cell string) string {
	whole, fraction, _ := strings.Cut(strings.Replace(cell, ",", ".", 1), ".")
	switch {
	case fraction == "" || strings.Trim(strings.TrimPrefix(whole, "-")+fraction, "0123456789") != "" || len(fraction) == 3 && strings.Contains(cell, ","):
		return cell
	case strings.Trim(fraction, "0") == "":
		return whole
	}
	return whole + "." + fraction
}
