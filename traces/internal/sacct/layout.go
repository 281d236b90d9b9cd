package sacct

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/textfile"
)

// layout says how the lines of a text export are cut.
type layout struct {
	format  string
	columns []column
	// delimiter is empty for fixed widths, whose bounds come from the line of dashes below the header.
	delimiter string
	bounds    [][2]int
	// seen holds the names met so far in each column, which settle where a doubtful row is cut.
	seen []map[string]bool
}

// mostTitles is how many lines may stand above the header.
const mostTitles = 100

// Matches reports whether head is sacct's text, even in a form that cannot be read.
func Matches(head []byte) bool {
	lines := 0
	for line := range bytes.Lines(head) {
		if text := unwrapped(strings.TrimSpace(plainSpaces(string(line)))); headerLayout(text) != nil || headless().MatchString(text) && hasState(text) {
			return true
		}
		if lines++; lines > mostTitles {
			break
		}
	}
	return false
}

// plainSpaces replaces the no-break spaces that a web page or a mail leaves.
func plainSpaces(line string) string { return strings.ReplaceAll(line, "\u00a0", " ") }

// headless matches a row that begins with a job's id, and has one of sacct's times, exit codes or TRES.
var headless = lazy.Regexp(`^"?\d+\D.*(\d{4}-\d\d-\d\dT\d\d:|\d:\d|cpu=\d)`)

func hasState(line string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' }), func(word string) bool {
		_, _, ok := parseState(word)
		return ok && len(word) > 3
	})
}

// hasDate tells a row from a header quickly, by the digits that its Submit must have.
func hasDate(line string) bool {
	const fewest = 8
	digits := 0
	for i := 0; i < len(line) && digits < fewest; i++ {
		if line[i]-'0' <= 9 {
			digits++
		}
	}
	return digits == fewest
}

// headerLayout returns the layout that line announces, or nil if it is no header.
func headerLayout(line string) *layout {
	// A closing tab is the last delimiter of sacct -p, and an opening one follows the nameless index of a data frame.
	if line = strings.Trim(strings.TrimLeft(line, "#"), " "); hasDate(line) || textfile.IsPrompt(line) {
		return nil
	}
	inName := func(r rune) bool { return unicode.IsLetter(r) || r == '"' || r == '_' }
	rest := strings.TrimLeftFunc(line, inName)
	between := rest[:max(strings.IndexFunc(rest, inName), 0)]
	// sacct takes any delimiter, which follows the first name. The usual ones do where that is empty or has two words.
	delimiters := []string{"|", "\t", ";", ",", ""}
	if delimiter := strings.Trim(between, " "); delimiter != "" && len(between) <= 40 && rest != line {
		delimiters = slices.Insert(delimiters, 0, delimiter)
	}
	for _, delimiter := range delimiters {
		if l := namedLayout(line, delimiter); l != nil {
			return l
		}
	}
	return nil
}

// namedLayout returns the layout if line holds the names of sacct's columns with that delimiter, or none for fixed widths.
func namedLayout(line, delimiter string) *layout {
	l := &layout{format: "sacct-pipe", delimiter: delimiter}
	names := strings.Fields(line)
	if l.delimiter == "" {
		l.format = "sacct-fixed"
	} else {
		names = strings.Split(strings.TrimSuffix(line, l.delimiter), l.delimiter)
	}
	known, named, telling := 0, 0, false
	for _, name := range names {
		c, ok := columnNamed(name)
		if l.columns = append(l.columns, c); ok {
			known++
		}
		if c.name != "" {
			named++
		}
		switch strings.ToLower(c.name) {
		case "duration", "gpus", "cpus": // a native trace with a fault
			return nil
		}
		telling = telling || c.kind == kindID || c.kind == kindTRES || c.field == fieldCPUs || c.field == fieldReqCPUs || c.field == fieldName
	}
	// The command, echoed above its output, has a list of the same names.
	if !telling || known < 2 || known*2 <= named || strings.Contains(line, "sacct ") {
		return nil
	}
	if l.delimiter != "" && strings.HasSuffix(line, l.delimiter) {
		l.columns = append(l.columns, column{kind: kindBlank})
	}
	return l
}

// knownLayouts returns the two well-known layouts, with each delimiter that line might have.
func knownLayouts(line string) (layouts []*layout) {
	for _, known := range [][2]string{
		{"sacct-xdmod", "JobID,JobIDRaw,Cluster,Partition,QOS,Account,Group,GID,User,UID,Submit,Eligible,Start,End,Elapsed," +
			"ExitCode,State,NNodes,NCPUS,ReqCPUS,ReqMem,ReqTRES,AllocTRES,Timelimit,NodeList,JobName"},
		{"sacct-pipe", "JobID,JobName,User,Account,Partition,QOS,Submit,Start,End,Elapsed,Timelimit,State,ExitCode," +
			"NNodes,NCPUS,ReqMem,ReqTRES,AllocTRES,NodeList"},
	} {
		for _, delimiter := range []string{"|", "\t", ";", ","} {
			l := &layout{format: known[0], columns: columnsNamed(known[1]), delimiter: delimiter}
			blanks := 0
			if cells, n := l.cutPlainly(line), len(l.columns); len(cells) >= n && strings.Join(cells[n:], "") == "" {
				blanks = len(cells) - n
			} else if strings.HasSuffix(line, delimiter) {
				blanks = 1
			}
			l.columns = append(l.columns, slices.Repeat([]column{{kind: kindBlank}}, blanks)...)
			layouts = append(layouts, l)
		}
	}
	return layouts
}

// headlessLayout returns the known layout that line fits, or nil.
func headlessLayout(line string) *layout {
	for _, l := range knownLayouts(line) {
		if l.align(line) != nil {
			return l
		}
	}
	return nil
}

// misfit returns the first cell that keeps line from a known layout of as many cells.
func misfit(line string) (column, value string) {
	for _, l := range knownLayouts(line) {
		values := l.cutPlainly(line)
		for i := 0; len(values) == len(l.columns) && i < len(values); i++ {
			if l.cost(i, values[i], 0) >= impossible {
				return l.columns[i].name, values[i]
			}
		}
	}
	return "", ""
}
