package sacct

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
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
		if text := strings.TrimSpace(plainSpaces(string(line))); headerLayout(text) != nil || headless().MatchString(text) && hasState(text) {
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
var headless = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^"?\d+\D.*(\d{4}-\d\d-\d\dT\d\d:|\d:\d|cpu=\d)`)
})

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
	// A closing tab is the last delimiter of sacct -p.
	if line = strings.TrimRight(strings.TrimLeft(line, " \t"), " \r"); hasDate(line) {
		return nil
	}
	inName := func(r rune) bool { return unicode.IsLetter(r) || r == '"' || r == '_' }
	rest := strings.TrimLeftFunc(line, inName)
	between := rest[:max(strings.IndexFunc(rest, inName), 0)]
	if between == "" || len(between) > 40 || rest == line {
		return nil
	}
	l := &layout{format: "sacct-pipe", delimiter: strings.Trim(between, " ")}
	if at := strings.IndexAny(line, "|\t;,"); l.delimiter == "" && at >= 0 { // a first name of two words
		l.delimiter = line[at : at+1]
	}
	names := strings.Fields(line)
	if l.delimiter == "" {
		l.format = "sacct-fixed"
	} else {
		names = strings.Split(strings.TrimSuffix(line, l.delimiter), l.delimiter)
	}
	known, telling := 0, false
	for _, name := range names {
		c, ok := columnNamed(name)
		if l.columns = append(l.columns, c); ok {
			known++
		}
		switch strings.ToLower(c.name) {
		case "duration", "gpus", "cpus": // a native trace with a fault
			return nil
		}
		telling = telling || c.kind == kindID || c.kind == kindTRES || c.field == fieldCPUs || c.field == fieldReqCPUs || c.field == fieldName
	}
	// The command, echoed above its output, has a list of the same names.
	if !telling || known < 2 || known*2 <= len(names) || strings.Contains(line, "sacct ") {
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
			if strings.HasSuffix(line, delimiter) {
				l.columns = append(l.columns, column{kind: kindBlank})
			}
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
