package swf

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// ourHeader begins every file that Write writes. No text of the trace's goes into a comment.
const ourHeader = "; Version: 2.2\n; Conversion: dryrack\n"

// IsConverted reports whether head begins a file that Write wrote.
func IsConverted(head []byte) bool { return bytes.HasPrefix(head, []byte(ourHeader)) }

// numbering gives names the numbers that SWF needs: their own if all are numbers, or else in order of appearance.
type numbering struct {
	named   bool
	numbers map[string]int64
}

func (n *numbering) see(name string) {
	if _, err := strconv.ParseUint(name, 10, 62); err != nil && name != "" {
		n.named = true
	}
}

func (n *numbering) of(name string) int64 {
	if name == "" {
		return unknown
	}
	if !n.named {
		number, _ := strconv.ParseInt(name, 10, 64) // see has checked it
		return number
	}
	if n.numbers == nil {
		n.numbers = map[string]int64{}
	}
	if n.numbers[name] == 0 {
		n.numbers[strings.Clone(name)] = int64(len(n.numbers)) + 1
	}
	return n.numbers[name]
}

type writer struct {
	ids, users, accounts, queues, partitions numbering
	jobs, withCPUs                           int
	zero                                     models.Time
	// lost counts the jobs that lose each thing.
	lost []format.Skip
}

// Write writes a record for each job, and returns notes on what SWF could not hold.
func Write(to io.Writer, log *format.Log) (notes []string, err error) {
	w := &writer{}
	if err := log.Each(func(j *models.Job, _ *format.Record) error {
		if w.jobs++; w.jobs == 1 && log.Dated {
			w.zero = j.Submit - j.Submit%models.Time(time.Second)
		}
		w.see(j)
		return nil
	}); err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(to, 64<<10)
	_, _ = out.WriteString(w.header(log)) // the writer keeps its first error
	count := int64(0)
	if err := log.Each(func(j *models.Job, rec *format.Record) error {
		count++
		var line []byte
		for _, n := range w.record(j, rec, count) {
			line = append(strconv.AppendInt(line, n, 10), ' ')
		}
		line[len(line)-1] = '\n'
		_, err := out.Write(line)
		return err
	}); err != nil {
		return nil, err
	}
	return w.notes(log), out.Flush()
}

func (w *writer) see(j *models.Job) {
	w.ids.see(j.ID)
	w.users.see(j.User)
	w.accounts.see(j.Account)
	w.partitions.see(j.Partition)
	if j.Options != nil {
		w.queues.see(j.Options.QOS)
	}
	if j.CPUs > 0 {
		w.withCPUs++
	}
}

// countsGPUs says that a processor stands for a GPU, since some jobs give no CPUs.
func (w *writer) countsGPUs() bool { return w.withCPUs < w.jobs }

func (w *writer) header(log *format.Log) string {
	text := ourHeader + fmt.Sprintf("; MaxJobs: %d\n; MaxRecords: %[1]d\n", w.jobs)
	if epoch := log.Epoch + int64(w.zero.Seconds()); epoch != 0 {
		text += fmt.Sprintf("; UnixStartTime: %d\n", epoch)
	}
	if log.Processors > 0 {
		text += fmt.Sprintf("; MaxProcs: %d\n", log.Processors)
	}
	if w.countsGPUs() {
		text += "; Note: each processor is a GPU\n"
	}
	if log.Generated {
		text += "; Note: the jobs were generated, not recorded\n"
	}
	return text
}

func (w *writer) lose(when bool, what string) {
	if when {
		w.lost = format.Counted(w.lost, 0, what)
	}
}

func (w *writer) record(j *models.Job, rec *format.Record, count int64) (f [fields]int64) {
	const memory, queue, partition = 9, 14, 15
	for i := range f {
		f[i] = unknown
	}
	o, fate := *cmp.Or(j.Options, &models.Options{}), *cmp.Or(j.Fate, &models.Fate{})
	rounded := false
	seconds := func(d time.Duration) int64 {
		rounded = rounded || d%time.Second != 0
		return int64(d.Round(time.Second) / time.Second)
	}
	size := func(r models.Resources) int64 {
		n := int64(r.CPUs)
		if w.countsGPUs() {
			n = int64(r.GPUs)
		}
		rounded = rounded || n%1000 != 0
		return cmp.Or((n+999)/1000, unknown)
	}
	if f[jobNumber] = count; !w.ids.named {
		f[jobNumber] = w.ids.of(j.ID)
	}
	f[submit], f[user], f[group] = seconds(j.Submit.Sub(w.zero)), w.users.of(j.User), w.accounts.of(j.Account)
	f[queue], f[partition] = w.queues.of(o.QOS), w.partitions.of(j.Partition)
	held, length := ran(j, rec)
	if f[requested] = size(cmp.Or(o.Asked, j.Resources)); length > 0 {
		f[runTime], f[allocated] = max(seconds(length), 1), size(held)
	}
	if len(rec.Runs) > 0 {
		f[wait] = seconds(rec.Runs[0].Start.Sub(j.Submit))
	}
	if j.Limit != 0 && j.Limit != models.Unlimited {
		f[limit] = max(seconds(j.Limit), 1)
	}
	if processors := size(held); j.Memory > 0 && processors > 0 {
		f[memory] = int64(j.Memory) / 1024 / processors
	}
	f[status] = map[models.Ending]int64{models.Completed: 1, models.Cancelled: 5, models.Unended: unknown}[fate.Ending]

	w.lose(rounded, "fractions, so those are rounded")
	w.lose(size(held) == unknown, "a job without GPUs beside jobs without CPUs, so its size is unknown")
	w.lose(j.GPUs > 0 && !w.countsGPUs(), "GPUs beside CPUs, so they are left out")
	w.lose(j.CPUs > 0 && w.countsGPUs(), "CPUs beside GPUs, so they are left out")
	w.lose(j.Nodes > 0 || j.GPUType != "" || len(rec.Runs) > 0 && rec.Runs[0].Nodes != "", "nodes or GPU types, so they are left out")
	w.lose(length == 0, "a job without a whole run, so its run time is unknown and a replay skips it")
	w.lose(len(fate.Earlier) > 0, "requeues, so the attempts are one run")
	w.lose(j.Limit == models.Unlimited, "a limit of UNLIMITED, so it is unknown")
	w.lose(j.Training != nil, "models, deadlines, weights or data sets, so they are left out")
	o.Name, o.QOS, o.Asked, o.AskedNodes = "", "", models.Resources{}, 0
	w.lose(o != models.Options{} || j.Linger != 0, "dependencies, arrays or other options, so they are left out")
	return f
}

// ran returns a job's allocation and the length of its whole runs.
func ran(j *models.Job, rec *format.Record) (held models.Resources, length time.Duration) {
	held, length = j.Resources, j.Duration
	if len(rec.Runs) > 0 {
		held = cmp.Or(rec.Runs[0].Held, held)
	}
	if !rec.Replayable {
		return held, 0
	}
	if j.Fate != nil && len(j.Fate.Earlier) > 0 {
		if j.Fate.Cancel != 0 || j.Fate.Ending == models.Unended {
			length = 0
		}
		for _, a := range j.Fate.Earlier {
			length += a.Duration
		}
	}
	return held, length
}

func (w *writer) notes(log *format.Log) (notes []string) {
	if w.countsGPUs() {
		notes = append(notes, "SWF has only processors, so each one here is a GPU.")
	}
	if w.ids.named {
		notes = append(notes, "SWF cannot hold these job ids, so the jobs are numbered from 1.")
	}
	if w.users.named || w.accounts.named || w.queues.named || w.partitions.named {
		notes = append(notes, "SWF cannot hold names, so users, accounts, QOS and partitions are numbered in order of appearance.")
	}
	for _, l := range w.lost {
		notes = append(notes, fmt.Sprintf("SWF cannot hold %s (%s).", l.Reason, quantity.Plural(l.Count, "job")))
	}
	if log.LogBegin != 0 {
		notes = append(notes, "SWF cannot hold the time from which the log is complete.")
	}
	return notes
}
