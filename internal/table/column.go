package table

import (
	"cmp"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/textfile"
)

// Column is a column's place in a table.
type Column struct {
	index int
	name  string
	// unit is what the header says a bare number counts in, or 0.
	unit int64
}

// Present reports whether the table has the column.
func (c Column) Present() bool { return c.index >= 0 }

// Index returns the column's place among the header's names, or -1.
func (c Column) Index() int { return c.index }

// Or returns c, with that unit for bare numbers unless its header gives one.
func (c Column) Or(unit int64) Column {
	c.unit = cmp.Or(c.unit, unit)
	return c
}

// HasUnit reports whether the column's bare numbers have a unit.
func (c Column) HasUnit() bool { return c.unit != 0 }

func timeUnit(name string) int64 { return int64(quantity.TimeUnit(name)) }

func noUnit(string) int64 { return 0 }

// find returns the columns called name in any case and spacing, or name and then a unit.
func (h *Header) find(name string, unitOf func(string) int64) []Column {
	var found []Column
	want := strings.ReplaceAll(name, "_", "")
	for _, a := range h.aliases {
		if a.name == want {
			found = append(found, Column{index: a.index, name: strings.TrimSpace(h.Names[a.index]), unit: unitOf(a.unit)})
		}
	}
	for i, k := range h.keys {
		if k.whole == want {
			found = append(found, Column{index: i, name: strings.TrimSpace(h.Names[i])})
		} else if k.stem == want && unitOf(k.last) != 0 {
			found = append(found, Column{index: i, name: strings.TrimSpace(h.Names[i]), unit: unitOf(k.last)})
		}
	}
	return found
}

// At returns the column of that index, whatever its name is.
func (h *Header) At(index int) Column {
	return Column{index: index, name: strings.TrimSpace(h.Names[index])}
}

// ColumnAt returns the column at an index into the header's names.
func (t *Table) ColumnAt(index int) Column {
	t.used[index] = true
	return Column{index: index, name: strings.TrimSpace(t.header.Names[index])}
}

// Column finds a column of text or counts.
func (t *Table) Column(name string) Column { return t.column(name, noUnit) }

// TimeColumn finds a column of times, whose header may give their unit, as "duration_min" does.
func (t *Table) TimeColumn(name string) Column {
	c := t.column(name, timeUnit).Or(int64(t.style.TimeUnit))
	if c.Present() {
		t.times = append(t.times, c)
	}
	return c
}

// SizeColumn finds a column of sizes, whose header may give their unit, as "Memory (GiB)" does.
func (t *Table) SizeColumn(name string) Column { return t.column(name, quantity.SizeUnit) }

func (t *Table) column(name string, unitOf func(string) int64) Column {
	found := t.header.find(name, unitOf)
	if len(found) == 0 {
		t.absent = append(t.absent, name)
		return Column{index: -1, name: name}
	}
	if len(found) > 1 {
		t.Fail("columns %q and %q both give %s: remove one", found[0].name, found[1].name, name)
	}
	t.used[found[0].index] = true
	return found[0]
}

// Require fails unless the table has one of the columns.
func (t *Table) Require(columns ...Column) {
	var names []string
	for _, c := range columns {
		if c.Present() {
			return
		}
		names = append(names, c.name)
	}
	t.Fail("there is no column %s: add it, or rename one of %s", strings.Join(names, " or "), strings.Join(t.Unused(), ", "))
}

// Unused lists the columns that no reader asked for, with a hint where one looks misspelt.
func (t *Table) Unused() []string {
	var names []string
	for i, name := range t.header.Names {
		if name = strings.TrimSpace(name); !t.used[i] && name != "" {
			names = append(names, textfile.Quote(name)+suggest.Hint(name, t.absent))
		}
	}
	return names
}
