package table

import (
	"strings"

	"dryrack.example/dryrack/internal/csvout"
)

// Index returns the column's place among the header's names, or -1.
func (c Column) Index() int { return c.index }

// TextAt returns the text under the header's name of that index, whatever the name is.
func (t *Table) TextAt(index int) string { return csvout.Unguard(t.cell(Column{index: index})) }

// At returns the column of that index, whatever its name is.
func (h *Header) At(index int) Column {
	return Column{index: index, name: strings.TrimSpace(h.Names[index])}
}

// ColumnAt returns the column at an index into the header's names.
func (t *Table) ColumnAt(index int) Column {
	t.used[index] = true
	return Column{index: index, name: strings.TrimSpace(t.header.Names[index])}
}
