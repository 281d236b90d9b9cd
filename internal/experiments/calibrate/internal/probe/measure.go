package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/driver"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

const elsewhere = "Run it on a GPU node, or save the output of nvidia-smi -q -x there and give it with --from FILE"

// Measure describes this machine's GPUs, and runs the probes on those that CUDA shows and nobody is using.
func (o *Options) Measure(ctx context.Context) (*samples.File, error) {
	f, err := o.find(ctx)
	if err != nil || o.ReadOnly {
		return f, err
	}
	free, err := o.free(f)
	if err != nil {
		return nil, err
	}
	var failures []error
	run := func(t task) bool {
		err := o.run(ctx, t, func(m message) { o.record(f, m) })
		if err != nil {
			failures = append(failures, err)
			if t.Kind == "together" {
				f.Notef("The probes of several GPUs at once ended early: %v.", err)
			} else {
				f.Notef("The probes of GPU %d ended early: %v.", t.GPUs[0].Index, err)
			}
		}
		return err == nil
	}
	var sound []samples.GPU
	for _, g := range free {
		t := task{Kind: "full", GPUs: []samples.GPU{g}}
		if slices.ContainsFunc(sound, func(o samples.GPU) bool { return o.Name == g.Name && o.CUDA.Multiprocessors == g.CUDA.Multiprocessors }) {
			t.Kind = "brief"
		}
		ok := ctx.Err() == nil && run(t)
		for _, queues := range []int{1, 4, 8, 32} {
			ok = ok && (t.Kind == "brief" || run(task{Kind: "queues", GPUs: t.GPUs, Queues: queues}))
		}
		if ok {
			sound = append(sound, g)
		}
	}
	if whole := slices.DeleteFunc(sound, func(g samples.GPU) bool { return g.MIG }); len(whole) > 1 && ctx.Err() == nil {
		run(task{Kind: "together", GPUs: whole})
	}
	if len(f.Series) == 0 && len(failures) > 0 && ctx.Err() == nil {
		return nil, fmt.Errorf("nothing could be measured: %w. With --no-load, only what the driver reports is used", failures[0])
	}
	return f, ctx.Err()
}

func (o *Options) record(f *samples.File, m message) {
	switch {
	case m.Step != "" && !strings.HasPrefix(m.Step, "starting"):
		o.Progress(m.Step)
	case m.Note != "":
		f.Notef("%s", m.Note)
	case m.Series != nil:
		f.Series = append(f.Series, *m.Series)
	case m.Reading != nil:
		g := f.GPU(*m.At)
		g.Loaded = append(g.Loaded, *m.Reading)
	}
}

// find asks NVML and CUDA for their GPUs. Either is enough.
func (o *Options) find(ctx context.Context) (*samples.File, error) {
	if driver.Unbound != "" {
		return nil, fmt.Errorf("no NVIDIA driver: %s. %s", driver.Unbound, elsewhere)
	}
	f := &samples.File{Version: samples.Version, Date: time.Now().UTC().Format(time.DateOnly), Host: host(os.DirFS("/"), driver.AllowedCPUs())}
	nvmlErr := o.survey(ctx, f)
	if nvmlErr != nil && !absent(nvmlErr) {
		return nil, fmt.Errorf("reading the GPUs: %w", nvmlErr)
	}
	cudaErr := o.run(ctx, task{Kind: "list"}, func(m message) {
		if m.GPU != nil {
			match(f, *m.GPU, nvmlErr != nil)
		}
	})
	for i := range f.GPUs {
		f.GPUs[i].UUID = "" // nothing else needs it, and people share their samples
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(f.GPUs) == 0 && nvmlErr != nil:
		return nil, fmt.Errorf("no NVIDIA driver: %w. %s", nvmlErr, elsewhere)
	case len(f.GPUs) == 0:
		return nil, errors.New(strings.Join(slices.Concat([]string{"the NVIDIA driver shows no working GPU."}, f.Notes, []string{elsewhere}), " "))
	case cudaErr != nil && !absent(cudaErr) && !o.ReadOnly:
		return nil, fmt.Errorf("%w. With --no-load, only what NVML reports is used", cudaErr)
	case cudaErr != nil && !o.ReadOnly:
		f.Notef("Nothing was measured, since CUDA cannot be used: %v.", cudaErr)
	case nvmlErr != nil:
		f.Notef("Power, clocks and links were not read, since NVML cannot be used: %v.", nvmlErr)
	}
	return f, nil
}

func absent(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.Absent
}

// survey reads every GPU. If one hangs or crashes the driver, it begins again without that one.
func (o *Options) survey(ctx context.Context, f *samples.File) error {
	for t := (task{Kind: "survey"}); ; {
		f.GPUs = nil
		err := o.run(ctx, t, func(m message) {
			if f.Driver = cmp.Or(m.Driver, f.Driver); m.GPU != nil {
				f.GPUs = append(f.GPUs, *m.GPU)
			}
			o.record(f, m)
		})
		s, ok := errors.AsType[*stuck](err)
		if !ok || s.at == nil || ctx.Err() != nil || len(t.Skip) == 2 { // by the third, it is the driver and not the GPUs
			return err
		}
		t.Skip = append(t.Skip, *s.at)
		f.Notef("GPU %d is left out: the driver %s.", *s.at, s.what)
	}
}

// match finds a GPU that CUDA shows among NVML's, since their orders differ. A MIG instance has a UUID of its
// own, and a sandbox may hide or change the bus address, so both are tried.
func match(f *samples.File, seen samples.GPU, withoutNVML bool) {
	i := slices.IndexFunc(f.GPUs, func(g samples.GPU) bool { return g.UUID == "GPU-"+seen.CUDA.UUID })
	if i < 0 && seen.Bus != "" {
		i = slices.IndexFunc(f.GPUs, func(g samples.GPU) bool { return g.Bus == seen.Bus })
	}
	switch {
	case i >= 0 && f.GPUs[i].CUDA != nil: // a further MIG instance
		return
	case i >= 0:
	case withoutNVML:
		seen.Index, seen.MIG = len(f.GPUs), strings.Contains(seen.CUDA.Name, " MIG ")
		i, f.GPUs = len(f.GPUs), append(f.GPUs, seen)
	case len(f.GPUs) == 1 && f.GPUs[0].CUDA == nil && (f.GPUs[0].Bus == "" || seen.Bus == ""):
		i = 0 // with one GPU and nothing to compare, there is no doubt
	default:
		f.Notef("CUDA's GPU %d is not one that NVML can read, so it was not loaded.", seen.CUDA.Ordinal)
		return
	}
	g := &f.GPUs[i]
	g.CUDA, g.Bus, g.Name, g.Capability = seen.CUDA, seen.Bus, cmp.Or(g.Name, seen.CUDA.Name), seen.Capability
	if !g.MIG {
		g.CUDA.UUID = ""
	}
}

// free returns the GPUs that may be loaded.
func (o *Options) free(f *samples.File) (free []samples.GPU, err error) {
	var taken []string
	anyShown := slices.ContainsFunc(f.GPUs, func(g samples.GPU) bool { return g.CUDA != nil })
	for _, g := range f.GPUs {
		switch use := inUse(g); {
		case g.CUDA == nil && anyShown:
			f.Notef("GPU %d was read but not loaded, since CUDA does not show it to this process.", g.Index)
		case g.CUDA == nil:
		case use == "":
			free = append(free, g)
		case o.Force:
			free = append(free, g)
			f.Notef("GPU %d was loaded while in use (%s), so its figures may be low.", g.Index, use)
		default:
			taken = append(taken, fmt.Sprintf("GPU %d is in use (%s)", g.Index, use))
			f.Notef("%s, so it was left alone; --force would load it.", taken[len(taken)-1])
		}
	}
	if len(free) == 0 && len(taken) > 0 {
		err = fmt.Errorf("%s, so nothing was loaded: wait, or add --no-load to use only what the driver reports, or --force", strings.Join(taken, "; "))
	}
	return free, err
}

// inUse says what shows that somebody is using a GPU, or nothing.
func inUse(g samples.GPU) string {
	if g.MIG { // the other instances are walled off, and their users do not count
		for _, instance := range g.Instances {
			if g.CUDA != nil && g.CUDA.UUID != "" && strings.HasSuffix(instance.UUID, g.CUDA.UUID) && instance.Processes > 0 {
				return "a process is on its MIG instance"
			}
		}
		return ""
	}
	spare := 512.0 // MiB, enough for a desktop
	if g.CountsReserve {
		spare += 1024
	}
	// Memory is scrubbed for a moment after the driver starts, which reads as utilisation.
	late := g.Readings[len(g.Readings)/2:]
	var signs []string
	if busy := samples.Median(samples.Column(late, samples.Utilization)); busy > 10 {
		signs = append(signs, fmt.Sprintf("%.0f%% busy", busy))
	}
	if used := samples.Median(samples.Column(late, samples.Used)) / mib; used > spare {
		signs = append(signs, fmt.Sprintf("%.0f MiB used", used))
	}
	if g.Processes > 0 {
		signs = append(signs, fmt.Sprintf("processes: %d", g.Processes))
	}
	return strings.Join(signs, ", ")
}
