package traces

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/jsonlist"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/traces/internal/alibaba"
	"dryrack.example/dryrack/traces/internal/batsim"
	"dryrack.example/dryrack/traces/internal/format"
	"dryrack.example/dryrack/traces/internal/helios"
	"dryrack.example/dryrack/traces/internal/native"
	"dryrack.example/dryrack/traces/internal/philly"
	"dryrack.example/dryrack/traces/internal/profiled"
	"dryrack.example/dryrack/traces/internal/sacct"
	"dryrack.example/dryrack/traces/internal/swf"
	"dryrack.example/dryrack/traces/internal/tiresias"
)

// Formats returns the names that Options.Format takes.
func Formats() []string {
	return []string{"native", "sacct", "swf", "philly", "helios", "acme", "tiresias", "gavel", "pollux", "alibaba", "batsim"}
}

// familyOf lets a layout's name, as Info gives it, stand for its format.
func familyOf(name string) string {
	switch name = strings.ToLower(name); name {
	case "eagle-csv":
		return "sacct"
	case "pai-task", "pai-job", "pai-sim", "openb-pods":
		return "alibaba"
	case "sacct-pipe", "sacct-fixed", "sacct-json", "sacct-xdmod", "philly-csv", "philly-json", "philly-attempts-json",
		"helios-lucid", "acme-subset", "tiresias-csv", "tiresias-csv-ms", "alibaba-dlrm":
		name, _, _ = strings.Cut(name, "-")
	}
	return name
}

type tabular struct {
	name string
	// matches may give names to the columns of a table that has no header.
	matches func(*table.Header) bool
	read    func(*format.Reading, table.Header) error
	// telling are the columns by which a faulty header is still known for this format.
	telling []string
}

func tabulars() []tabular {
	return []tabular{
		{"native", native.Matches, native.Read, []string{"submit", "duration", "gpus", "cpus", "time_limit"}},
		{"philly", philly.Matches, philly.Read, []string{"timestamp", "duration", "num_gpus", "gpu_time"}},
		{"helios", helios.Matches, helios.Read, []string{"vc", "gpu_num", "submit_time", "duration"}},
		{"sacct", sacct.MatchesEagle, sacct.ReadEagle, nil},
		{"acme", helios.MatchesAcme, helios.ReadAcme, []string{"gpu_num", "submit_time", "duration"}},
		{"alibaba", alibaba.MatchesSimulator, alibaba.ReadSimulator, nil},
		{"alibaba", alibaba.MatchesPods, alibaba.ReadPods, nil},
		{"alibaba", alibaba.MatchesInstances, alibaba.ReadInstances, nil},
		{"alibaba", alibaba.MatchesTasks, alibaba.ReadTasks, nil},
		{"alibaba", alibaba.MatchesJobs, alibaba.ReadJobs, nil},
		{"tiresias", tiresias.Matches, tiresias.Read, []string{"num_gpu", "submit_time", "duration"}},
		{"pollux", profiled.MatchesPollux, profiled.ReadPollux, []string{"time", "application", "num_replicas"}},
		{"gavel", profiled.MatchesGavel, profiled.ReadGavel, nil},
	}
}

// readAs reads r in the named format, or in the one that its first lines show.
func readAs(p plan, r *format.Reading) error {
	name := p.format
	head, err := r.File.Head()
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(head)) == 0 {
		return fmt.Errorf("%s is empty: a trace needs a header and a row for each job", r.File.Name)
	}
	switch {
	case p.mapping != nil:
		return p.mapping.Read(r, head)
	case name == "batsim" || name == "" && batsim.Matches(head):
		return batsim.Read(r)
	case name == "swf" || name == "" && swf.Matches(head):
		return swf.Read(r)
	case name == "philly" && jsonlist.Begins(head) || name == "" && philly.MatchesJSON(head):
		return philly.ReadJSON(r)
	case name == "sacct" && jsonlist.Begins(head) || name == "" && sacct.MatchesJSON(head):
		return sacct.ReadJSON(r)
	}
	return readTable(name, head, r)
}

func readTable(name string, head []byte, r *format.Reading) error {
	formats := slices.DeleteFunc(tabulars(), func(t tabular) bool { return name != "" && t.name != name })
	var above table.Header
	for h := range table.Headers(head) {
		for _, t := range formats {
			if t.matches(&h) {
				// A row must not pass for the first of a table without a header, and the rows above it for titles.
				if h.Follows(&above) {
					return unknown(head, r)
				}
				return t.read(r, h)
			}
		}
		if h.IsFull() && (h.Line > above.Line || len(h.Names) > len(above.Names)) {
			above = h
		}
	}
	if name == "sacct" || name == "" && sacct.Matches(head) {
		return sacct.Read(r)
	} else if name == "" && swf.Resembles(head) {
		return swf.Read(r)
	}
	return readNearest(formats, head, r)
}

// readNearest hands a header that nearly matches to its reader, which names what is missing.
func readNearest(formats []tabular, head []byte, r *format.Reading) error {
	var nearest table.Header
	var read func(*format.Reading, table.Header) error
	most := 0
	for h := range table.Headers(head) {
		for _, t := range formats {
			// Unless the user named the format, guess only our own: another's columns may mean something else.
			if len(formats) > 1 && t.name != "native" {
				continue
			}
			if n := len(slices.DeleteFunc(slices.Clone(t.telling), func(column string) bool { return !h.Has(column) })); n > most {
				nearest, read, most = h, t.read, n
			}
		}
	}
	if most >= 2 || most == 1 && len(formats) == 1 {
		return read(r, nearest)
	}
	return unknown(head, r)
}

func unknown(head []byte, r *format.Reading) error {
	text := bytes.TrimLeft(head, "\n")
	first, _, _ := bytes.Cut(text, []byte("\n"))
	return r.File.Errorf(len(head)-len(text)+1, "%s does not begin a trace in a known format (%s): a native trace has the columns submit, duration, and gpus or cpus, and --map submit=COLUMN,... reads any other table",
		textfile.Quote(string(first)), strings.Join(Formats(), ", "))
}
