// Package profile gives the speed of the jobs in the traces of Gavel (OSDI 2020) and Pollux (OSDI 2021), which
// state work and no run time. Its figures are fitted to those papers' measurements.
//
// It knows how many GPUs and nodes a job has, and for Gavel's jobs their type. It knows nothing of the cluster's
// links or of other jobs: package perf models those.
package profile

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"dryrack.example/dryrack/internal/lazy"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

const gavelPrefix, polluxPrefix = "gavel/", "pollux/"

// Known reports whether model is the name of a profile, such as gavel/resnet-50 or pollux/cifar10.
func Known(model string) bool { return families[model] != nil || applications[model] != nil }

// Names returns the names of all profiles, sorted.
func Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(families)), maps.Keys(applications))
	slices.Sort(names)
	return names
}

var withBatch = lazy.Regexp(`^(.*?)\s*\(batch size (\d{1,9})\)$`)

// Describe returns what a job of a trace trains, and its nominal run time.
//
// name is one of Gavel's job types, such as "ResNet-50 (batch size 64)", or of Pollux's applications, such as
// "cifar10", or a profile's own name. totalBatch is the samples of a step over all GPUs: 0 takes the batch in the
// name, or else the profile's own. steps are summed over the job's GPUs, as Gavel counts them. Pollux's
// applications have their own amount of work and ignore steps.
//
// The nominal time is that on the papers' machines: nodes of 8 V100 for Gavel, and of 4 T4 for Pollux.
func Describe(name string, totalBatch, gpus int, steps float64) (*models.Training, time.Duration, error) {
	if gpus < 1 || gpus > int(models.MaxGPUs/models.GPU) || totalBatch < 0 || totalBatch > math.MaxInt32 {
		return nil, 0, fmt.Errorf("%q on %d GPUs with a batch of %d: want at least one GPU, and a batch of 0 to %d", name, gpus, totalBatch, math.MaxInt32)
	}
	t := &models.Training{Batch: (totalBatch + gpus - 1) / gpus}
	base := strings.ToLower(strings.TrimSpace(name))
	if parts := withBatch().FindStringSubmatch(base); parts != nil {
		if base = parts[1]; totalBatch == 0 {
			t.Batch, _ = strconv.Atoi(parts[2]) // nine digits at most
		}
	}
	for _, prefix := range []string{"", gavelPrefix, polluxPrefix} {
		if Known(prefix + base) {
			t.Model = prefix + base
		}
	}
	var seconds float64
	switch j, ok := For(t, gpus); {
	case !ok:
		var names []string
		for _, full := range Names() {
			_, short, _ := strings.Cut(full, "/")
			names = append(names, short)
		}
		return nil, 0, suggest.Unknown("job type", base, names)
	case j.application != nil:
		t.Batch, t.MinGPUs, t.MaxGPUs = j.batch, 1, max(gpus, j.application.mostGPUs)
		for stage := range stageEnds {
			seconds += j.stageTime(stage)
		}
	case !(steps > 0):
		return nil, 0, fmt.Errorf("%q with %g steps: want more than 0", name, steps)
	default:
		t.Batch, t.Steps = j.batch, steps
		seconds = steps / j.nominal(0)
	}
	if seconds > 100*365*24*3600 {
		return nil, 0, fmt.Errorf("%q would run for over 100 years: check its steps and its batch", name)
	}
	return t, max(time.Millisecond, milliseconds(seconds)), nil
}

func milliseconds(seconds float64) time.Duration {
	return time.Duration(math.Round(min(seconds, 9e9)*1000)) * time.Millisecond
}

// Job is a job that has a profile.
type Job struct {
	family      *family      // for Gavel's
	application *application // for Pollux's
	batch, gpus int
}

// For returns the profile of a job that trains t and asks for gpus, if it has one.
func For(t *models.Training, gpus int) (Job, bool) {
	if t == nil {
		return Job{}, false
	}
	j := Job{families[t.Model], applications[t.Model], t.Batch, max(1, gpus)}
	switch {
	case j.batch > 0:
	case j.family != nil:
		j.batch = j.family.batch
	case j.application != nil:
		j.batch = (j.application.firstBatch + j.gpus - 1) / j.gpus
	}
	return j, j.family != nil || j.application != nil
}

// Place is what a job runs on.
type Place struct {
	// GPU is the type of its GPUs. Pollux's applications were measured on one type, and ignore it.
	GPU         *models.GPUType
	GPUs, Nodes int
}

// Tunable reports whether the profile says what a change of batch does to training, as those of Pollux do.
func (j Job) Tunable() bool { return j.application != nil }

// Stage returns the stage of training that the job is in after done of its nominal run time, and how much of that
// time is done when the stage ends. Within a stage its speed is constant. The last stage has an end of 0.
func (j Job) Stage(done time.Duration) (stage int, end time.Duration) {
	if j.application == nil {
		return 0, 0
	}
	seconds := 0.0
	for stage = range len(stageEnds) - 1 {
		seconds += j.stageTime(stage)
		if end = milliseconds(seconds); done < end {
			return stage, end
		}
	}
	return stage + 1, 0
}

// Speed returns how many seconds of its nominal run time the job does in a second on p, with the total batch that
// it asked for.
func (j Job) Speed(stage int, p Place) float64 {
	if j.family != nil {
		return rounded(j.family.throughput(j.batch*j.gpus, p) * float64(j.gpus) / float64(p.GPUs) / j.nominal(0))
	}
	return rounded(j.application.goodput(stage, j.batch*j.gpus, p) / j.nominal(stage))
}

// TunedSpeed is Speed with the batch that trains fastest on p. It is Speed for a job that is not Tunable.
func (j Job) TunedSpeed(stage int, p Place) float64 {
	if j.application == nil {
		return j.Speed(stage, p)
	}
	return rounded(j.application.bestGoodput(stage, p) / j.nominal(stage))
}

// nominal returns the work a second on the paper's machines.
func (j Job) nominal(stage int) float64 {
	if j.family != nil {
		return j.family.throughput(j.batch*j.gpus, Place{nil, j.gpus, (j.gpus + gavelNode - 1) / gavelNode})
	}
	return j.application.goodput(stage, j.batch*j.gpus, Place{nil, j.gpus, (j.gpus + polluxNode - 1) / polluxNode})
}

func (j Job) stageTime(stage int) float64 {
	share := stageEnds[stage]
	if stage > 0 {
		share -= stageEnds[stage-1]
	}
	return share * j.application.work / j.nominal(stage)
}
