package sacct

import (
	"strings"

	"dryrack.example/dryrack/internal/textfile"
)

// setBounds takes the widths of the columns from line, and reports whether that is their dashes.
func (l *layout) setBounds(line string) bool {
	if strings.Trim(line, "- ") != "" {
		return false
	}
	for i := range len(line) {
		if line[i] != '-' {
			continue
		}
		if i == 0 || line[i-1] != '-' {
			l.bounds = append(l.bounds, [2]int{i, i})
		}
		l.bounds[len(l.bounds)-1][1] = i + 1
	}
	return len(l.bounds) == len(l.columns)
}

// cutFixed returns line's cells, or nil if it does not keep to the columns.
// sacct pads by bytes, but a file saved in another encoding keeps its characters in line.
func (l *layout) cutFixed(line string) []string {
	if values := cutAt([]byte(line), l.bounds, func(b []byte) string { return string(b) }); values != nil {
		return values
	}
	return cutAt([]rune(line), l.bounds, func(r []rune) string { return string(r) })
}

func cutAt[C byte | rune](line []C, bounds [][2]int, text func([]C) string) (values []string) {
	part := func(from, to int) string {
		return strings.TrimSpace(plainSpaces(text(line[min(from, len(line)):min(to, len(line))])))
	}
	at := 0
	for _, b := range bounds {
		if part(at, b[0]) != "" {
			return nil
		}
		values, at = append(values, part(b[0], b[1])), b[1]
	}
	if part(at, len(line)) != "" {
		return nil
	}
	return values
}

// dropCutValues deals with what sacct has cut to its column's width, and ended with a plus.
func (t *textReader) dropCutValues(values []string) error {
	c := &t.cells
	for i, column := range t.layout.columns {
		b, f := t.layout.bounds[i], column.field
		if f == unread || f == fieldState || len(values[i]) < b[1]-b[0] || !strings.HasSuffix(values[i], "+") {
			continue
		}
		allocated := c.values[fieldAllocTRES] != "" && !strings.HasSuffix(c.values[fieldAllocTRES], "+")
		switch {
		case f == fieldName || f == fieldReason:
		case column.kind == kindWord || f == fieldPartition:
			t.Remark(c.line, column.name+" is cut short, so different names may count as one: export with -P")
		case f == fieldNodeList || f == fieldConstraints || f == fieldSubmitLine || f == fieldPriority,
			allocated && (f == fieldReqTRES || f == fieldReqGRES || f == fieldAllocGRES || f == fieldReqMem):
			c.values[f] = ""
			t.Remark(c.line, column.name+" is cut short, so it is ignored: export with -P")
		default:
			return t.File.Errorf(c.line, "%s %s is truncated to its column's width: %s", column.name, textfile.Quote(values[i]), exportAgain)
		}
	}
	return nil
}
