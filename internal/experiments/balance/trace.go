package balance

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"dryrack.example/dryrack/sim/device"
)

// event is one of Chrome's Trace Event Format: "X" is a whole operation and "M" names a track. Times are in microseconds.
type event struct {
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Start    float64        `json:"ts"`
	Length   *float64       `json:"dur,omitempty"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Args     map[string]any `json:"args"`
}

// writeTrace writes a process for each GPU and a thread for each stream, since a stream's operations never overlap.
func (t *Timeline) writeTrace(to io.Writer) (err error) {
	out, comma := bufio.NewWriter(to), ""
	write := func(e event) {
		text, failed := json.Marshal(e)
		if failed != nil {
			err = failed
		}
		_, _ = fmt.Fprintf(out, "%s\n%s", comma, text) // Flush reports it
		comma = ","
	}
	_, _ = out.WriteString(`{"displayTimeUnit":"ms","traceEvents":[`)
	processes, threads := map[device.Place]int{}, map[[3]int]int{}
	for _, s := range t.spans {
		place := device.Place{Node: s.Node, Index: s.GPU}
		if processes[place] == 0 {
			processes[place] = len(processes) + 1
			write(event{Name: "process_name", Phase: "M", Process: processes[place], Args: map[string]any{"name": t.processName(place)}})
		}
		pid := processes[place]
		track := [3]int{pid, s.Job, s.Stream}
		if threads[track] == 0 {
			threads[track] = 1<<20 + len(threads) // Perfetto takes a thread with a process's number for its main one
			write(event{Name: "thread_name", Phase: "M", Process: pid, Thread: threads[track], Args: map[string]any{"name": t.threadName(s)}})
		}
		e := event{s.Kind.String(), s.Kind.String(), "X", float64(s.Start-t.origin) / 1e3, new(float64(s.End-s.Start) / 1e3), pid, threads[track], map[string]any{}}
		if s.State {
			e.Name += " of state"
		}
		if t.nodes != nil {
			e.Args["iteration"] = s.Iteration + 1
		}
		if s.Kind == device.Kernel {
			e.Args["queue"] = s.Queue + 1
		} else {
			e.Args["bytes"] = s.Bytes
		}
		if s.Held > 0 {
			e.Args["held_us"] = float64(s.Held) / 1e3
		}
		write(e)
	}
	_, _ = out.WriteString("\n]}\n")
	if err != nil {
		return err
	}
	return out.Flush()
}

func (t *Timeline) processName(p device.Place) string {
	switch {
	case t.nodes == nil:
		return "GPU"
	case p.Index < 0:
		return t.nodes[p.Node].Name + " host"
	}
	return fmt.Sprintf("%s GPU %d", t.nodes[p.Node].Name, p.Index)
}

func (t *Timeline) threadName(s device.Span) string {
	name := fmt.Sprint("stream ", s.Stream)
	if s.GPU < 0 {
		name = "network"
	} else if s.Stream == device.DefaultStream {
		name = "default stream"
	}
	return strings.TrimSuffix(name+" of task "+t.tasks[s.Job], " of task ")
}
