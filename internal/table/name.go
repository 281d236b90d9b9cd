package table

import "strings"

// naming is what a column of names went through on its way to the file.
type naming uint8

const (
	undecided naming = iota
	asWritten
	// allNull is an empty column as R or a database writes it.
	allNull
	// allFloats is a column of whole numbers as a data frame writes it once it has had a gap.
	allFloats
)

// Name returns a cell that names a job or its owner. Any text may, so only the whole column shows that NA is none, or that 12.0 is 12.
func (t *Table) Name(c Column) string {
	text := t.Text(c)
	if text == "" || t.namings[c.index] == asWritten {
		return text
	}
	how := &t.namings[c.index]
	if *how == undecided {
		if *how = namingOf(text); *how != asWritten && t.Any(c, func(cell string) bool { return cell != "" && namingOf(cell) != *how }) {
			*how = asWritten
		}
	}
	switch {
	case *how == asWritten || *how != namingOf(text):
		return text
	case *how == allFloats:
		return text[:len(text)-len(".0")]
	}
	return ""
}

// Word returns a cell that names a part of the cluster, or "" for what R or a database writes in place of none.
func (t *Table) Word(c Column) string {
	if text := t.Name(c); !IsNull(text) {
		return text
	}
	return ""
}

func namingOf(cell string) naming {
	if rest := strings.TrimLeft(cell, "0123456789"); rest != cell && (rest == ".0" || rest == ",0") {
		return allFloats
	} else if IsNull(cell) {
		return allNull
	}
	return asWritten
}

// IsNull reports whether cell is what R, pandas or a database writes for an empty one.
func IsNull(cell string) bool {
	return cell == "NA" || cell == "NULL" || cell == "NaN" || cell == "NaT" || cell == "<NA>" || cell == `\N`
}
