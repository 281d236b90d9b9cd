package alibaba

import (
	"time"

	"dryrack.example/dryrack/internal/table"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces/internal/format"
)

// life has the times of a pod or an instance.
type life struct{ created, scheduled, deleted table.Column }

func findLife(t *table.Table) life {
	return life{t.TimeColumn("creation_time"), t.TimeColumn("scheduled_time"), t.TimeColumn("deletion_time")}
}

func (l life) read(t *table.Table, j *models.Job, incomplete string) (wait time.Duration, skip string) {
	if !t.Given(l.created) || !t.Given(l.scheduled) || !t.Given(l.deleted) {
		return format.NoWait, incomplete
	}
	j.Submit = models.Time(t.Time(l.created))
	wait, skip = format.Ran(t, j, l.scheduled, l.deleted)
	return wait, format.UnlessGPUs(j, skip)
}

// MatchesPods reports whether h is the header of a pod list of 2023.
func MatchesPods(h *table.Header) bool { return h.Has("num_gpu", "gpu_milli") }

// ReadPods reads the table below h. A pod lies on one node.
func ReadPods(r *format.Reading, h table.Header) error {
	r.Format = "openb-pods"
	t := table.Open(r.File, h, r.Style)
	name, cpus, memory := t.Column("name"), t.Column("cpu_milli"), t.SizeColumn("memory")
	gpus, share, types, phase := t.Column("num_gpu"), t.Column("gpu_milli"), t.Column("gpu_spec"), t.Column("pod_phase")
	times, incomplete := findLife(t), "it was never scheduled, or one of its times is missing"
	timed := times.created.Present() || times.scheduled.Present() || times.deleted.Present()
	if r.Heed("cpu-jobs"); timed {
		t.Require(times.created)
		t.Require(times.scheduled)
		t.Require(times.deleted)
	} else {
		incomplete = "the file has no time columns, so it cannot be replayed"
	}
	return r.Rows(t, func(j *models.Job) (time.Duration, string) {
		j.ID, j.Nodes = t.Text(name), 1
		j.GPUs = models.GPUs(format.Count(t, gpus)) * format.Amount(t, share, 1, models.GPU)
		j.CPUs, j.Memory = format.Amount(t, cpus, 1, models.MaxCPUs), format.Memory(t, memory, 1)
		if t.Given(types) {
			j.GPUType = t.Text(types)
		}
		if phase.Present() {
			r.End(j, t.Text(phase))
		}
		if !timed {
			r.Untimed.GPUs += j.GPUs
		}
		return times.read(t, j, incomplete)
	})
}

// MatchesInstances reports whether h is the header of the inference trace of 2025.
func MatchesInstances(h *table.Header) bool {
	return h.Has("gpu_request", "creation_time", "scheduled_time", "deletion_time")
}

// ReadInstances reads the table below h. An instance lies on one node, and its application is its account.
func ReadInstances(r *format.Reading, h table.Header) error {
	r.Format = "alibaba-dlrm"
	t := table.Open(r.File, h, r.Style)
	name, application, times := t.Column("instance_sn"), t.Column("app_name"), findLife(t)
	gpus, cpus, memory := t.Column("gpu_request"), t.Column("cpu_request"), t.SizeColumn("memory_request").Or(int64(models.GiB))
	r.Heed("cpu-jobs")
	return r.Rows(t, func(j *models.Job) (time.Duration, string) {
		j.ID, j.Account, j.Nodes = t.Text(name), t.Text(application), 1
		j.GPUs, j.CPUs = format.Amount(t, gpus, 1000, models.MaxGPUs), format.Amount(t, cpus, 1000, models.MaxCPUs)
		j.Memory = format.Memory(t, memory, 1)
		return times.read(t, j, "it began before the trace or ended after it, so its run time is unknown")
	})
}
