package table

import (
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/textfile"
)

// ornament matches a ruled line, or the count of rows with which a database's client ends.
var ornament = lazy.Regexp(`^[-=+|:,; \t]*(---|===|\|:?-+:?\||-- +--)[-=+|:,; \t]*$|^\(\d+ (rows?|Zeilen?|lignes?)( affected)?\)$|^\d+ rows? in set\b`)

// IsOrnament reports whether line is one that a terminal, a database's client or Markdown puts round a table's rows.
func IsOrnament(line string) bool {
	line = strings.TrimSpace(line)
	return textfile.IsPrompt(line) || (strings.Contains(line, " row") || strings.IndexAny(strings.TrimLeft(line, "| "), "-=+:(") == 0) && ornament().MatchString(line)
}

// IsTotal reports whether the first of the cells that is filled labels a spreadsheet's sums.
func IsTotal(cells []string) bool {
	for _, cell := range cells {
		if cell != "" && cell[0] <= '9' && cell[0] != ' ' {
			return false
		} else if cell = strings.Trim(cell, ": \u00a0"); cell != "" {
			return cell == "Sum" || cell == "SUM" || slices.ContainsFunc(totals[:], func(word string) bool { return len(word) == len(cell) && strings.EqualFold(word, cell) })
		}
	}
	return false
}

var totals = [...]string{
	"total", "totals", "grand total", "summe", "gesamt", "gesamtergebnis", "ergebnis", "somme", "total général", "total general",
	"totale", "totaal", "合计", "总计", "合計",
}

// isAside spots a line among the rows that is none: a comment, an ornament, or the header of a second file that was appended.
func (t *Table) isAside(cells []string, first bool) bool {
	misfit := len(cells) != len(t.header.Names)
	return slices.Equal(cells[1:], t.header.Names[1:]) || misfit && strings.HasPrefix(cells[0], "#") ||
		(misfit || first || t.header.separator == ' ') && IsOrnament(strings.Join(cells, string(t.header.separator)))
}
