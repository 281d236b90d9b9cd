package sacct

import (
	"bufio"
	"errors"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/traces/internal/format"
)

const longestRow = textfile.LongestLine

// textReader reads the parsable and fixed-width forms. Each header sets the layout of the lines below it.
type textReader struct {
	*reader
	layout *layout
	cells  cells
	// held has the lines of the row that began at cells.line: a name or a command may hold line feeds.
	held    []string
	size    int
	values  []string
	ignored []string
	asides  int
	lines   lines
	// sought says that the order of day and month has been looked for, and plainIDs that some job's id was only digits.
	sought, plainIDs bool
}

// Read reads sacct's text.
func Read(reading *format.Reading) error {
	return read(reading, func(r *reader) error {
		scanner := bufio.NewScanner(r.File)
		scanner.Buffer(make([]byte, 64<<10), longestRow)
		t := &textReader{reader: r, lines: lines{scanner: scanner}}
		number := 1
		for ; t.lines.next(); number++ {
			if err := t.read(t.lines.current, number); err != nil {
				return err
			}
		}
		if errors.Is(scanner.Err(), bufio.ErrTooLong) {
			return r.File.Errorf(number, "the line is over %s long: check that this is sacct's output", quantity.FormatBytes(longestRow))
		} else if scanner.Err() != nil {
			return r.File.Wrap(scanner.Err())
		}
		if t.layout == nil {
			return t.noHeader(1)
		}
		r.Ignored(t.ignored, t.asides)
		return t.flush()
	})
}

func (t *textReader) noHeader(line int) error {
	return t.File.Errorf(line, "there is no header of sacct's, so the columns are unknown: leave out -n, and %s", exportAgain)
}

func (t *textReader) read(raw string, number int) error {
	line := unwrapped(plainSpaces(raw))
	if strings.Trim(line, " \t,;|\"") == "" {
		return nil
	}
	if needsDashes := t.layout != nil && t.layout.delimiter == "" && t.layout.bounds == nil; !needsDashes && table.IsOrnament(line) {
		t.asides++
		return nil
	}
	if strings.HasPrefix(line, "sacct: ") {
		t.Remark(number, "sacct's own warnings or errors stand among the rows, so the export may be incomplete")
		return nil
	}
	if l := headerLayout(line); l != nil {
		if t.layout != nil {
			t.asides++
		}
		return t.begin(l, number)
	}
	if t.layout == nil {
		if err := t.beginWithoutHeader(line, number); err != nil || t.layout == nil {
			return err
		}
	}
	l := t.layout
	switch {
	case l.delimiter == "" && l.bounds == nil:
		if !l.setBounds(line) {
			return t.File.Errorf(number, "the header has no line of dashes below it that gives the widths of its %d columns: %s", len(l.columns), exportAgain)
		}
		return nil
	case l.delimiter == "" && line[0] != '#':
		line = raw // sacct pads by bytes, and a no-break space in a name has two
	case l.delimiter != "" && l.beginsRow(line, t.held):
	case line[0] == '#' && !l.goesOn(t.held):
		t.asides++
		return nil
	case l.goesOn(t.held) && t.size < longestRow:
		t.held, t.size = append(t.held, line), t.size+len(line)
		return nil
	}
	err := t.flush()
	t.held, t.size, t.cells.line = append(t.held, line), len(line), number
	return err
}

// beginWithoutHeader passes over a title, or takes up the layout that a row fits.
func (t *textReader) beginWithoutHeader(line string, number int) error {
	if hasState(line) {
		if l := headlessLayout(line); l != nil {
			err := t.begin(l, number)
			t.noteAssumed()
			return err
		}
	}
	if column, value := misfit(line); column != "" && (hasState(line) || headless().MatchString(line)) {
		return t.File.Errorf(number, "there is no header of sacct's, and the row has the cells of a known layout, but %s cannot be its %s: "+
			"mend that, use the file as sacct wrote it, or %s", textfile.Quote(value), column, exportAgain)
	} else if hasState(line) {
		return t.noHeader(number)
	} else if t.asides++; t.asides > mostTitles {
		return t.noHeader(1)
	}
	return nil
}

func (t *textReader) noteAssumed() {
	var names []string
	for _, c := range t.layout.columns {
		names = append(names, c.name)
	}
	t.Notef("There is no header; the columns were taken to be %s.", strings.TrimSuffix(strings.Join(names, ", "), ", "))
}

// begin takes up a layout.
func (t *textReader) begin(l *layout, number int) error {
	if err := t.flush(); err != nil {
		return err
	}
	first := t.layout == nil
	t.layout, t.Format, t.cells = l, l.format, cells{names: namesOf(l.columns)}
	c := &t.cells
	if missing := c.missing(); len(missing) > 0 {
		return t.File.Errorf(number, "sacct's export lacks the needed %s %s: %s",
			strings.TrimLeft(quantity.Plural(len(missing), "column"), "0123456789 "), strings.Join(missing, ", "), exportAgain)
	}
	for _, column := range l.columns {
		if name := textfile.Quote(column.name); column.field == unread && column.name != "" && !slices.Contains(t.ignored, name) {
			t.ignored = append(t.ignored, name)
		}
	}
	t.StatesLimits = t.StatesLimits || c.has(fieldLimit, fieldLimitRaw)
	if first && !c.showsGPUs() {
		t.Notef("The export has neither AllocTRES nor ReqTRES, so no job has GPUs: add those columns if the cluster has any.")
	}
	if first && !c.has(fieldID, fieldRawID) {
		t.Notef("The export has no JobID, so jobs get their row numbers, and requeues and arrays cannot be told.")
	} else if first && !c.has(fieldID) {
		t.Notef("The export has JobIDRaw and no JobID, so array tasks are plain jobs, and an array's waiting tasks count as one.")
	}
	return nil
}

// flush reads the row that is held.
func (t *textReader) flush() error {
	if len(t.held) == 0 {
		return nil
	}
	l, text := t.layout, strings.Join(t.held, "\n")
	if len(t.held) > 1 {
		t.Remark(t.cells.line, "Lines that are no rows were joined to the name or command above them")
	}
	t.held = t.held[:0]
	values, err := t.cut(text)
	if err != nil {
		return err
	}
	t.cells.values = [fieldCount]string{}
	for i, c := range l.columns {
		t.cells.values[c.field] = strings.TrimSpace(values[i])
	}
	if table.IsTotal(values) && !hasDate(t.cells.values[fieldSubmit]) {
		t.asides++
		return nil
	}
	t.restore()
	if t.settleOrder(values); l.delimiter == "" && !t.cells.isStep() {
		if err := t.dropCutValues(values); err != nil {
			return err
		}
	}
	return t.take(&t.cells)
}

func (t *textReader) cut(text string) ([]string, error) {
	l, line := t.layout, t.cells.line
	if l.delimiter == "" {
		if values := l.cutFixed(text); values != nil {
			return values, nil
		}
		return nil, t.File.Errorf(line, "the row %s does not keep to the header's columns: %s", textfile.Quote(text), exportAgain)
	}
	if values := quotedCells(text, l.delimiter); len(values) == len(l.columns) {
		return values, nil
	}
	t.values = slices.AppendSeq(t.values[:0], strings.SplitSeq(text, l.delimiter))
	if len(t.values) == len(l.columns)-1 && l.columns[len(t.values)].kind == kindBlank && strings.TrimSpace(t.values[len(t.values)-1]) != "" {
		t.values = append(t.values, "")
	}
	if len(t.values) == len(l.columns) && !strings.Contains(text, "\n") {
		l.learn(t.values)
		return t.values, nil
	}
	values := l.align(text)
	if values == nil {
		return nil, t.File.Errorf(line, "the row %s has %s, which do not fit the header's %d: mend or remove it, or %s",
			textfile.Quote(text), quantity.Plural(len(t.values), "cell"), len(l.columns), exportAgain)
	}
	for i, c := range l.columns {
		if c.kind.isText() && c.kind != kindFeatures && strings.Contains(values[i], l.delimiter) {
			t.Remark(line, "A name or command holds the delimiter, so the cells were told apart by their types")
			break
		}
	}
	return values, nil
}
