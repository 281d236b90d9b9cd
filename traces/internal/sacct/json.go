package sacct

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/jsonlist"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// MatchesJSON reports whether head begins the output of sacct --json, or a list of its jobs.
func MatchesJSON(head []byte) bool {
	has := func(s string) bool { return bytes.Contains(head, []byte(s)) }
	return jsonlist.Begins(head) && (has(`"submission"`) || has(`"derived_exit_code"`) || has(`"meta"`) && has(`"jobs"`) && has("lurm"))
}

// scalar is a value as text, whichever shape a version gives it: plain, null, a list of
// flags, or since 23.02 an object that says whether a number is set.
type scalar string

// UnmarshalJSON implements json.Unmarshaler.
func (s *scalar) UnmarshalJSON(raw []byte) (err error) {
	switch raw[0] {
	case '"':
		return json.Unmarshal(raw, (*string)(s))
	case '[':
		var flags []string
		if json.Unmarshal(raw, &flags) == nil {
			raw = []byte(strings.Join(flags, ","))
		}
	case '{':
		var n struct {
			Set, Infinite bool
			Number        json.Number
		}
		switch {
		case json.Unmarshal(raw, &n) != nil: // the parser shows it in its error
		case n.Infinite:
			raw = []byte("UNLIMITED")
		case n.Set:
			raw = []byte(n.Number)
		default:
			raw = nil
		}
	case 'n':
		raw = nil
	}
	*s = scalar(bytes.TrimSuffix(raw, []byte(".0"))) // as a data frame writes whole numbers
	return nil
}

// set returns s, or "" if it is one of the ways to write no number.
func (s scalar) set() string {
	if n, ok := whole(string(s)); ok && n >= noValue || s == "UNLIMITED" {
		return ""
	}
	return string(s)
}

func (s scalar) nonzero() string { return strings.TrimLeft(s.set(), "0") }

type jsonTRES []struct{ Type, Name, Count scalar }

func (list jsonTRES) String() string {
	var items []string
	for _, t := range list {
		if t.Count != "" && t.Count[0] != '-' && t.Type != "energy" { // a count that is unknown is null or -2
			items = append(items, strings.TrimSuffix(string(t.Type+"/"+t.Name), "/")+"="+string(t.Count))
		}
	}
	return strings.Join(items, ",")
}

type jsonJob struct {
	ID         scalar `json:"job_id"`
	SubmitLine scalar `json:"submit_line"`
	NodeCount  scalar `json:"allocation_nodes"`

	Name, User, Account, Cluster, Partition, QOS, Nodes, Constraints, Priority scalar

	Association struct{ User scalar }
	Reservation struct{ Name scalar }
	State       struct{ Current, Reason scalar }
	Required    struct{ CPUs scalar }
	TRES        struct{ Allocated, Requested jsonTRES }
	Time        struct {
		Submission, Eligible, Start, End, Elapsed scalar
		Limit                                     json.RawMessage
	}
	Array struct {
		ID     scalar `json:"job_id"`
		Index  scalar `json:"task_id"`
		Task   scalar
		Limits struct {
			Max struct{ Running struct{ Tasks scalar } }
		}
	}
	Het struct {
		ID     scalar `json:"job_id"`
		Offset scalar `json:"job_offset"`
	}
}

// ReadJSON reads the jobs, and passes over their steps.
func ReadJSON(reading *format.Reading) error {
	return read(reading, func(r *reader) error {
		r.Format, r.StatesLimits = "sacct-json", true
		names := &[fieldCount]string{
			fieldID: "job_id", fieldRawID: "job_id", fieldSubmit: "time.submission", fieldEligible: "time.eligible", fieldStart: "time.start",
			fieldEnd: "time.end", fieldElapsedRaw: "time.elapsed", fieldLimitRaw: "time.limit", fieldState: "state.current",
			fieldPriority: "priority", fieldNodeList: "nodes", fieldReqTRES: "tres.requested", fieldAllocTRES: "tres.allocated",
			fieldReqCPUs: "required.CPUs", fieldNodes: "allocation_nodes",
		}
		use := func(j *jsonJob, line int) error {
			if j.Time.Submission == "" {
				return r.File.Errorf(line, "the job has no time.submission, as sacct --json gives it: %s", exportAgain)
			}
			c := j.cells()
			c.line, c.names = line, names
			return r.take(&c)
		}
		head, err := r.File.Head()
		if err != nil {
			return err
		}
		if jsonlist.Opening(head) == '{' && bytes.Contains(head, []byte(`"jobs"`)) {
			return jsonlist.Under(r.File, "jobs", use, r.jsonMember)
		}
		return jsonlist.Each(r.File, use)
	})
}

func (j *jsonJob) cells() (c cells) {
	id := string(j.ID)
	switch array, het := j.Array.ID.nonzero(), j.Het.ID.nonzero(); {
	case array != "" && j.Array.Index.set() != "":
		id = array + "_" + string(j.Array.Index)
	case array != "" && j.Array.Task != "":
		id = array + "_[" + strings.Trim(string(j.Array.Task), "[]") + "]"
	case het != "":
		id = het + "+" + cmp.Or(j.Het.Offset.set(), "0")
	}
	var limit scalar
	if string(j.Time.Limit) == "null" { // before 23.02
		limit = "UNLIMITED"
	} else if len(j.Time.Limit) > 0 && limit.UnmarshalJSON(j.Time.Limit) != nil {
		limit = scalar(j.Time.Limit)
	}
	// A state may come with flags, which say why an attempt ended.
	flags := strings.Split(string(j.State.Current), ",")
	state := flags[0]
	for _, flag := range []string{"REQUEUED", "RESIZING"} {
		if slices.Contains(flags, flag) && j.Time.End.nonzero() != "" && state != "PREEMPTED" && state != "NODE_FAIL" {
			state = flag
		}
	}
	if j.Reservation.Name == "0" {
		j.Reservation.Name = ""
	}
	c.values = [fieldCount]string{
		fieldID: id, fieldRawID: string(j.ID), fieldCluster: string(j.Cluster), fieldName: string(j.Name),
		fieldUser: string(cmp.Or(j.User, j.Association.User)), fieldAccount: string(j.Account),
		fieldPartition: string(j.Partition), fieldQOS: string(j.QOS),
		fieldSubmit: string(j.Time.Submission), fieldEligible: j.Time.Eligible.set(), fieldStart: j.Time.Start.set(), fieldEnd: j.Time.End.set(),
		fieldElapsedRaw: j.Time.Elapsed.set(), fieldLimitRaw: string(limit), fieldState: state, fieldReason: string(j.State.Reason),
		fieldPriority: j.Priority.set(), fieldNodeList: string(j.Nodes), fieldReqTRES: j.TRES.Requested.String(),
		fieldAllocTRES: j.TRES.Allocated.String(), fieldReqCPUs: j.Required.CPUs.set(), fieldNodes: j.NodeCount.set(),
		fieldConstraints: string(j.Constraints), fieldReservation: string(j.Reservation.Name), fieldSubmitLine: string(j.SubmitLine),
	}
	c.throttle = throttleOf("%" + j.Array.Limits.Max.Running.Tasks.set())
	return c
}

// jsonMember reads what stands beside the jobs. None of it is needed, so another shape is no error.
func (r *reader) jsonMember(key string, raw []byte) {
	var meta struct{ Command []string }
	var problems []struct{ Description, Error string }
	if key == "meta" && json.Unmarshal(raw, &meta) == nil {
		r.readCommand(meta.Command)
	} else if key == "errors" && json.Unmarshal(raw, &problems) == nil && len(problems) > 0 {
		r.Notef("sacct reported an error, so the export may be incomplete: %s.", textfile.Quote(cmp.Or(problems[0].Description, problems[0].Error)))
	}
}

// readCommand finds sacct's -S.
func (r *reader) readCommand(words []string) {
	const long = "--starttime" // which may be abbreviated
	w := &r.window
	for i, word := range words {
		name, value, _ := strings.Cut(word, "=")
		if rest, short := strings.CutPrefix(word, "-S"); short {
			value = rest
		} else if len(name) < len("--star") || !strings.HasPrefix(long, name) {
			continue
		}
		if value == "" && i+1 < len(words) {
			value = words[i+1]
		}
		w.cut = true
		if t, err := r.Style.Dates.Parse(value); err == nil {
			w.stated = min(cmp.Or(w.stated, models.Never), models.Time(t))
		}
	}
}
