// Package alibaba reads the GPU traces of alibaba/clusterdata: PAI of 2020 (Weng et al., NSDI 2022),
// the pods of 2023 (Weng et al., USENIX ATC 2023), and the inference instances of 2025 (Yang et al., NSDI 2025).
package alibaba

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/internal/textfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// percent is the thousandths in PAI's unit of GPUs and CPUs.
const percent = 10

// matchesTable reports whether h is the header of one of PAI's tables or, as they are published, its first row.
// Both tables have their status fourth.
func matchesTable(h *table.Header, names ...string) bool {
	bare, ok := h.Bare(names...)
	if ok && slices.Contains([]string{"terminated", "failed", "running", "waiting"}, strings.ToLower(strings.TrimSpace(h.Names[3]))) {
		*h = bare
		return true
	}
	return false
}

// MatchesTasks reports whether h begins PAI's task table, and names its columns if it has no header.
func MatchesTasks(h *table.Header) bool {
	return h.Has("job_name", "inst_num", "start_time", "end_time", "plan_gpu") ||
		matchesTable(h, "job_name", "task_name", "inst_num", "status", "start_time", "end_time", "plan_cpu", "plan_mem", "plan_gpu", "gpu_type")
}

// MatchesJobs is MatchesTasks for PAI's job table.
func MatchesJobs(h *table.Header) bool {
	return h.Has("job_name", "inst_id", "user", "start_time") || matchesTable(h, "job_name", "inst_id", "user", "status", "start_time", "end_time")
}

// ReadJobs reads the job table by itself, which gives no job.
func ReadJobs(r *format.Reading, h table.Header) error {
	r.Format, r.Untimed.First = "pai-job", models.Never
	t := table.Open(r.File, h, r.Style)
	submit := t.TimeColumn("start_time")
	for t.Next() {
		if r.Records++; t.Given(submit) {
			at := models.Time(t.Time(submit))
			r.Untimed.First, r.Untimed.Last = min(r.Untimed.First, at), max(r.Untimed.Last, at)
		}
		r.Skip(t.Line(), "the job table has no sizes: replay the task table, and name this file with --job-table")
	}
	r.Untimed.First = min(r.Untimed.First, r.Untimed.Last)
	return t.Err()
}

// JoinJobs reads a job table for the task table that r is about to read.
func JoinJobs(r *format.Reading, path string) (sha256 string, err error) {
	f, err := textfile.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	head, err := f.Head()
	if err != nil {
		return "", err
	}
	for h := range table.Headers(head) {
		if !MatchesJobs(&h) {
			continue
		}
		t := table.Open(f, h, r.Style)
		name, user, submit := t.Column("job_name"), t.Column("user"), t.TimeColumn("start_time")
		for r.Submissions = map[string]format.Submission{}; t.Next(); {
			if t.Given(submit) {
				r.Submissions[strings.Clone(t.Text(name))] = format.Submission{User: strings.Clone(t.Text(user)), At: models.Time(t.Time(submit))}
			}
		}
		if t.Err() != nil {
			return "", t.Err()
		}
		return f.SHA256()
	}
	return "", fmt.Errorf("%s is not Alibaba's pai_job_table: that has the columns job_name, inst_id, user, status, start_time and end_time", f.Name)
}

// ReadTasks reads the task table. Each task is a job, of all its instances together.
func ReadTasks(r *format.Reading, h table.Header) error {
	r.Format = "pai-task"
	t := table.Open(r.File, h, r.Style)
	name, task, instances, status := t.Column("job_name"), t.Column("task_name"), t.Column("inst_num"), t.Column("status")
	start, end := t.TimeColumn("start_time"), t.TimeColumn("end_time")
	gpus, cpus, memory := t.Column("plan_gpu"), t.Column("plan_cpu"), t.SizeColumn("plan_mem").Or(int64(models.GiB))
	if r.Heed("cpu-jobs"); r.Submissions == nil {
		r.Notef("A task's launch stands in for its submission: --job-table adds the real one, and the user.")
	}
	r.Heed("job-table")
	ignoreTypes(r, t)
	named := map[uint64]bool{}
	return r.Rows(t, func(j *models.Job) (time.Duration, string) {
		count := max(format.Count(t, instances), 1)
		j.GPUs = format.Amount(t, gpus, percent*int64(count), models.MaxGPUs)
		j.CPUs, j.Memory = format.Amount(t, cpus, percent*int64(count), models.MaxCPUs), format.Memory(t, memory, count)
		pack(r, t, j, count)
		r.End(j, t.Text(status))
		if _, skip := format.Ran(t, j, start, end); skip != "" {
			return format.NoWait, skip
		}
		j.ID, j.Submit = t.Text(name), models.Time(t.Time(start))
		wait := format.NoWait
		if s, ok := r.Submissions[j.ID]; ok && s.At <= j.Submit {
			j.User, j.Submit, wait = s.User, s.At, j.Submit.Sub(s.At)
		} else if r.Submissions != nil {
			r.Remark(t.Line(), "The job table has no submission before the task's launch, so the launch stands in for it")
		}
		if key := rng.Hash(0, j.ID); named[key] {
			j.ID += "/" + t.Text(task)
		} else if j.GPUs > 0 || r.CPUJobs {
			named[key] = true
		}
		return wait, format.UnlessGPUs(j, "")
	})
}

func ignoreTypes(r *format.Reading, t *table.Table) {
	if t.Column("gpu_type").Present() {
		r.Notef("gpu_type is the type that a job was given, not one that it asked for, so any type will do.")
	}
}

// pack settles the nodes of a job whose instances each take a part of a GPU. The engine shares only one GPU of a node with a job.
func pack(r *format.Reading, t *table.Table, j *models.Job, instances int) {
	switch {
	case instances < 2 || j.GPUs < models.GPU || j.GPUs%(models.GPU*models.GPUs(instances)) == 0:
	case j.GPUs.Fraction() == 0:
		r.Remark(t.Line(), "Instances with parts of a GPU add up to whole GPUs, and are packed onto those")
	default:
		together := max(int(models.GPU*models.GPUs(instances)/j.GPUs), 1)
		for instances%together != 0 {
			together--
		}
		j.Nodes = instances / together
		r.Remark(t.Line(), "Instances with parts of a GPU do not add up to whole GPUs, so they share GPUs evenly, each on another node")
	}
}

// MatchesSimulator reports whether h is the header of the table that Alibaba's simulator reads.
func MatchesSimulator(h *table.Header) bool {
	return h.Has("num_gpu", "num_cpu", "duration", "submit_time") && (h.Has("num_pod") || h.Has("num_inst") || h.Has("group"))
}

// ReadSimulator reads the table below h. Its amounts are for the whole job.
func ReadSimulator(r *format.Reading, h table.Header) error {
	r.Format = "pai-sim"
	t := table.Open(r.File, h, r.Style)
	id, user, group, submit, duration := t.Column("job_id"), t.Column("user"), t.Column("group"), t.TimeColumn("submit_time"), t.TimeColumn("duration")
	gpus, cpus, pods := t.Column("num_gpu"), t.Column("num_cpu"), t.Column("num_pod")
	if !pods.Present() {
		pods = t.Column("num_inst")
	}
	// The simulator's predictors, the best last.
	estimates := []table.Column{t.TimeColumn("user_dur"), t.TimeColumn("group_dur"), t.TimeColumn("group_gpu_dur")}
	r.Heed("cpu-jobs")
	r.Heed("gpu-unit")
	ignoreTypes(r, t)
	return r.Rows(t, func(j *models.Job) (time.Duration, string) {
		if r.GPUUnit == 0 {
			r.GPUUnit = guessUnit(r, t.Numbers(cpus))
		}
		j.ID, j.User, j.Submit, j.Duration = t.Name(id), t.Name(user), models.Time(t.Time(submit)), t.Duration(duration)
		j.GPUs, j.CPUs = format.Amount(t, gpus, r.GPUUnit, models.MaxGPUs), format.Amount(t, cpus, r.GPUUnit, models.MaxCPUs)
		pack(r, t, j, format.Count(t, pods))
		training := models.Training{Label: t.Word(group)}
		for _, c := range estimates {
			if t.Given(c) {
				training.Estimate = t.Duration(c)
			}
		}
		if training != (models.Training{}) {
			j.Training = &training
		}
		return format.NoWait, format.UnlessGPUs(j, "")
	})
}

// guessUnit tells the simulator's input, in GPUs and cores, from what it makes of that, in percent. cpus are in rising order.
func guessUnit(r *format.Reading, cpus []float64) int64 {
	if len(cpus) > 0 && cpus[len(cpus)/4] >= 100 {
		r.Guessf("num_gpu and num_cpu are guessed to be percentages, since most jobs would have %s cores or more: --gpu-unit whole overrides that.",
			quantity.Commas(int(min(cpus[len(cpus)/4], 1e9))))
		return percent
	}
	r.Guessf("num_gpu and num_cpu are guessed to count GPUs and cores: --gpu-unit percent overrides that.")
	return 1000
}
