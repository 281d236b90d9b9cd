package show

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/csvout"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
)

// TableStyles returns the ways in which a decision's tables can be written, the default first.
func TableStyles() []string { return []string{"text", "csv", "markdown", "latex"} }

// sheet is a table that can be written in any style. Its first row is the header.
type sheet struct {
	title string
	// align has l or r for each column.
	align string
	rows  [][]string
}

func (s *sheet) add(cells ...string) {
	for i := range cells {
		cells[i] = strings.Join(strings.Fields(Printable(cells[i])), " ")
	}
	s.rows = append(s.rows, cells)
}

// padded returns the rows with each cell escaped, and as wide as its column.
func (s *sheet) padded(escape *strings.Replacer) [][]string {
	widths, rows := make([]int, len(s.align)), make([][]string, len(s.rows))
	for r, row := range s.rows {
		for i, text := range row {
			rows[r] = append(rows[r], escape.Replace(text))
			widths[i] = max(widths[i], utf8.RuneCountInString(rows[r][i]), 3)
		}
	}
	for _, row := range rows {
		for i, text := range row {
			if row[i] = fmt.Sprintf("%*s", widths[i], text); s.align[i] == 'l' {
				row[i] = fmt.Sprintf("%-*s", widths[i], text)
			}
		}
	}
	return rows
}

func (p *page) sheet(s sheet) {
	if p.gap(); s.title != "" {
		p.paragraph("", s.title)
	}
	for _, row := range s.padded(strings.NewReplacer()) {
		p.WriteString(strings.TrimRight(strings.Join(row, "  "), " ") + "\n")
	}
}

// typeset returns the sheets as Markdown or as LaTeX, which needs no package.
func typeset(style string, sheets ...sheet) string {
	var parts []string
	for _, s := range sheets {
		if s.title = strings.Join(strings.Fields(Printable(s.title)), " "); style == "latex" {
			parts = append(parts, s.latex())
		} else {
			parts = append(parts, s.markdown())
		}
	}
	return strings.Join(parts, "\n")
}

func (s *sheet) markdown() string {
	var pairs []string
	for _, sign := range "\\`*_[]<>|&~$#!" {
		pairs = append(pairs, string(sign), `\`+string(sign))
	}
	escape, text := strings.NewReplacer(pairs...), ""
	if s.title != "" {
		text = escape.Replace(s.title) + "\n\n"
	}
	for r, row := range s.padded(escape) {
		if text += "| " + strings.Join(row, " | ") + " |\n"; r > 0 {
			continue
		}
		for i, cell := range row {
			text += "|" + strings.Repeat("-", utf8.RuneCountInString(cell)+1) + map[byte]string{'l': "-", 'r': ":"}[s.align[i]]
		}
		text += "|\n"
	}
	return text
}

func (s *sheet) latex() string {
	escape := strings.NewReplacer(`\`, `\textbackslash{}`, "&", `\&`, "%", `\%`, "$", `\$`, "#", `\#`, "_", `\_`, "{", `\{`, "}", `\}`,
		"~", `\textasciitilde{}`, "^", `\textasciicircum{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
		"[", "{[}", "]", "{]}", "*", "{*}", "--", "-{}-") // the line break before a row would take [ or * as its own
	text := `\begin{tabular}{` + s.align + "}\n\\hline\n"
	if s.title != "" {
		text = "% " + s.title + "\n" + text
	}
	for r, row := range s.padded(escape) {
		if text += strings.Join(row, " & ") + " \\\\\n"; r == 0 {
			text += "\\hline\n"
		}
	}
	return text + "\\hline\n\\end{tabular}\n"
}

// tidy returns a CSV of texts and figures, for a program to read.
func tidy(rows [][]any) string {
	var text strings.Builder
	to := csvout.New(&text)
	for _, row := range rows {
		for _, value := range row {
			if f, ok := value.(results.Figure); ok {
				digits, _ := f.MarshalJSON() // it fails for no figure
				to.Word(strings.TrimPrefix(string(digits), "null"))
			} else {
				to.Text(Printable(fmt.Sprint(value)))
			}
		}
		_ = to.End() // a Builder takes all that it is given
	}
	_ = to.Flush()
	return text.String()[1:] // New wrote an empty header
}

// metricValue writes a figure of summary.json in its unit.
func metricValue(key string, f results.Figure) string {
	switch {
	case !f.Known():
		return "-"
	case f < 0:
		return "-" + metricValue(key, -f)
	case strings.HasSuffix(key, "_s"):
		return span(f)
	case strings.Contains(key, "utilization") || key == "fragmentation":
		return percent(f)
	case key == "energy_kwh":
		return number(f) + " kWh"
	case f == results.Figure(math.Round(float64(f))) && f < 100:
		return strconv.Itoa(int(f))
	case f < 10:
		return quantity.Figures(float64(f), 3)
	}
	return number(f)
}

func metricTitle(key string) string {
	return strings.NewReplacer("_s ", " ", "_kwh", "", "_jct", " completion", "_bounded_", " ", "gpu_", "GPU ", "cpu_", "CPU ", "utilization", "utilisation", "_", " ").Replace(key + " ")
}

// between writes an interval with write.
func between(e findings.Estimate, write func(results.Figure) string) string {
	if !e.Low.Known() || !e.High.Known() {
		return "-"
	}
	return write(e.Low) + " to " + write(e.High)
}

func metricInterval(key string, e findings.Estimate) string {
	return between(e, func(f results.Figure) string { return metricValue(key, f) })
}

func signedShare(f results.Figure) string {
	switch size := math.Abs(float64(f)); {
	case size == 0:
		return "0%"
	case size < 0.001:
		return fmt.Sprintf("%+.2f%%", 100*f)
	case size < 0.1 || f < -0.99 && f > -1:
		return fmt.Sprintf("%+.1f%%", 100*f)
	}
	return fmt.Sprintf("%+.0f%%", 100*f)
}

// changeCells writes a change, its interval and its verdict: as a share if that has an interval of any use, or else in the figure's unit.
func changeCells(key string, c findings.Change) []string {
	e, write := c.Relative, signedShare
	if boundless := !e.High.Known() || 1+e.High > 20*(1+e.Mean) && e.High > 0; !e.Mean.Known() || boundless && c.Difference.High.Known() {
		e, write = c.Difference, func(f results.Figure) string {
			if f > 0 {
				return "+" + metricValue(key, f)
			}
			return metricValue(key, f)
		}
	}
	return []string{write(e.Mean), between(e, write), c.Verdict}
}

func markOracle(name string, oracle bool) string {
	if oracle {
		return name + " (oracle)"
	}
	return name
}

func (p *page) decisionCaveats(c findings.Caveats) {
	p.list("About the input", c.Notes)
	p.list("What this rests on (numbers are those of one run)", c.Assumptions)
}
