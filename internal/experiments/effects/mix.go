package effects

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/rng"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

// Mix gives models to the jobs that have GPUs and name none.
type Mix struct {
	names   []string
	weights []float64
	// labels, if set, gives each job the model that its trace calls it, where that is known.
	labels perf.Catalog
}

// The mixes are assumed: no public trace says what its jobs trained.
const (
	imageMix       = "resnet50=6,vgg16=2,inception3=2,resnet101=1,resnet152=1,alexnet=1,googlenet=1"
	transformerMix = "bert-base=3,vit-b16=2,bert-large=1"
)

// ParseMix reads a list of models, each with an optional =WEIGHT, or the name of a mix.
func ParseMix(text string, catalog perf.Catalog) (*Mix, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "labels":
		return &Mix{labels: catalog}, nil
	case "mixed", "mix", "default", "all":
		text = imageMix + "," + transformerMix
	case "images":
		text = imageMix
	case "transformers":
		text = transformerMix
	}
	m := &Mix{}
	for item := range strings.SplitSeq(text, ",") {
		name, weight, weighted := strings.Cut(strings.Replace(item, ":", "=", 1), "=")
		model, err := catalog.Find(strings.TrimSpace(name))
		if err != nil {
			return nil, fmt.Errorf("%w; or, by itself, a mix: mixed, images, transformers, labels", err)
		}
		w := 1.0
		if weighted {
			if w, err = strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(weight), "%"), 64); err != nil || !(w > 0 && w < 1e12) {
				return nil, fmt.Errorf("the weight %q of model %s must be a number above 0", weight, model.Name)
			}
		}
		m.names, m.weights = append(m.names, model.Name), append(m.weights, w)
	}
	return m, nil
}

// Names returns the models of the mix.
func (m *Mix) Names() []string { return m.names }

func (m *Mix) String() string {
	if m.labels != nil {
		return "those that the trace names, where they are known"
	}
	var parts []string
	for i, name := range m.names {
		parts = append(parts, fmt.Sprintf("%s %.3g%%", name, 100*m.weights[i]/sum(m.weights)))
	}
	return strings.Join(parts, ", ")
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// Give draws j's model by its id, so that it is the same under any policy.
func (m *Mix) Give(j *models.Job, seed uint64) {
	t := j.Training
	switch {
	case j.GPUs == 0 || t != nil && (t.Model != "" || t.Input > 0):
	case m.labels == nil:
		training(j).Model = m.names[pick(m.weights, rng.Keyed(seed, "model", j.ID))]
	case t != nil && t.Label != "":
		if model, err := m.labels.Find(t.Label); err == nil {
			training(j).Model = model.Name
		}
	}
}

// training returns a Training of j's own.
func training(j *models.Job) *models.Training {
	if j.Training == nil {
		j.Training = &models.Training{}
	} else {
		j.Training = new(*j.Training)
	}
	return j.Training
}

func pick(weights []float64, draw float64) int {
	left := draw * sum(weights)
	at := slices.IndexFunc(weights, func(w float64) bool { left -= w; return left < 0 })
	if at < 0 {
		return len(weights) - 1
	}
	return at
}

// Tasks makes jobs iterative, each over one of a few data sets.
type Tasks struct {
	// Share is that of the jobs with GPUs and no model.
	Share float64
	Sets  []models.Task
	// weights follow Zipf's law.
	weights []float64
}

// ParseTasks reads datasets=N,input=SIZE,flops_per_byte=F,skew=S,share=P. Where input is left out,
// the data sets are of three assumed kinds in turn: small and even, skewed, and beyond one GPU's memory.
func ParseTasks(text string) (*Tasks, error) {
	t, count := &Tasks{Share: 1}, int64(24)
	kinds := []models.Task{
		{Input: 8 * models.GiB, FlopsPerByte: 2000}, {Input: 32 * models.GiB, FlopsPerByte: 1000, Skew: 0.6}, {Input: 96 * models.GiB, FlopsPerByte: 500, Skew: 0.3},
	}
	err := options("tasks", text, []string{"datasets", "input", "flops_per_byte", "skew", "share"}, func(key, value string) (err error) {
		var size int64
		var x float64
		switch key {
		case "datasets":
			count, err = quantity.Count(value, 1, 100_000)
		case "share":
			if t.Share, err = quantity.Percent(value); err == nil && !(t.Share > 0 && t.Share <= 1) {
				err = errors.New("must be above 0% and at most 100%")
			}
		case "input":
			if size, err = quantity.Bytes(value, 0); err == nil && size <= 0 {
				err = errors.New("must be above 0")
			}
		default:
			if x, err = strconv.ParseFloat(value, 64); err != nil || !(x >= 0) || math.IsInf(x, 1) {
				err = errors.New("is not a number of 0 or more")
			} else if key == "skew" && x > device.MaxSkew {
				err = fmt.Errorf("is above %d, the most that a task can have", device.MaxSkew)
			}
		}
		for i := range kinds {
			switch key {
			case "input":
				kinds[i].Input = models.Bytes(size)
			case "flops_per_byte":
				kinds[i].FlopsPerByte = x
			case "skew":
				kinds[i].Skew = x
			}
		}
		return err
	})
	for i := 0; err == nil && i < int(count); i++ {
		set := kinds[i%len(kinds)]
		set.DataSet = fmt.Sprintf("set%d", i+1)
		t.Sets, t.weights = append(t.Sets, set), append(t.weights, 1/float64(i+1))
	}
	return t, err
}

// Give draws j's data set by its id.
func (t *Tasks) Give(j *models.Job, seed uint64) {
	if j.GPUs == 0 || j.Training != nil && (j.Training.Model != "" || j.Training.Input > 0) || rng.Keyed(seed, "iterative", j.ID) >= t.Share {
		return
	}
	training(j).Task = t.Sets[pick(t.weights, rng.Keyed(seed, "data set", j.ID))]
}
