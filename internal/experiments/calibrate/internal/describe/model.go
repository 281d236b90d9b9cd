package describe

import (
	"cmp"
	"errors"
	"fmt"
	"sort"
	"strings"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/experiments/modelfile"
	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

// Training is what the user says of a job. All but Name may be zero.
type Training struct {
	Name string
	// Like is the built-in model whose sizes it has.
	Like      string
	Batch     int
	Precision perf.Precision
	GPU       evidence.Product
}

// Model describes the one job of the evidence as a training model.
func Model(e *evidence.Evidence, t Training) (*Report, error) {
	if len(e.Jobs) != 1 {
		return nil, errors.New(strings.Join(append([]string{fmt.Sprintf("a profile needs one job that used a GPU, and there are %d.", len(e.Jobs))}, e.Notes...), " "))
	}
	job := e.Jobs[0]
	if job.Of = cmp.Or(job.Of, t.GPU, onlyProduct(e)); job.Of.Name == "" {
		return nil, fmt.Errorf("%s does not name its GPU: add --gpu-type, such as --gpu-type p100-pcie", job.Source)
	}
	like, err := perf.Builtin().Find(cmp.Or(t.Like, job.Model))
	named := err == nil
	if !named {
		like, _ = perf.Builtin().Find("resnet50") // it is built in
		e.Notef("The model's sizes are not known, so its gradients and arithmetic are assumed to be resnet50's, and its input to cost nothing. They decide its speed on more GPUs and on other types: name a built-in one with --model, or put parameters and forward in the file.")
	}
	batch := cmp.Or(t.Batch, job.Batch)
	if batch == 0 && job.Steps {
		batch = 1
		e.Notef("The job printed steps and --batch was not given, so a step counts as one sample.")
	} else if batch == 0 {
		batch = like.Batch
		e.Notef("The batch is assumed to be %d: give it with --batch.", batch)
	}
	like.Precision = cmp.Or(t.Precision, like.Precision)

	r, y := newReport(), &yaml{}
	r.Model = t.Name
	r.addJob(job)
	y.linef(0, "%s It is a job's profile, for predict --model-file.", Marker)
	y.linef(0, "version: 1\nmodels:\n  %s:", quote(t.Name))
	y.linef(2, "preset: %s # all that is not set here is kept from it\n    batch: %d\n    precision: %s", like.Name, batch, like.Precision)
	if !named {
		y.linef(2, "data: {decode: 0, sample_size: 1B} # assumed: the measured speed has paid for its input")
	}
	if fitted, needed := activations(like, job, batch, named); needed {
		y.linef(2, "activations: %dB # fitted to the peak memory", fitted)
		y.linef(2, "origin: assumed\n    source: %s", quote("the sizes of "+like.Name+", with activations fitted to the job's memory"))
	}
	if speed := speedOf(job); speed.Value > 0 {
		if speed.Value /= float64(job.GPUs); job.Steps {
			speed.Value *= float64(batch * job.GPUs)
		}
		speed.What = "rate"
		r.Figures = append(r.Figures, Figure{Part: "speeds", Reading: reading(speed), Origin: string(models.Measured)})
		y.linef(2, "speeds:\n      - {gpu: %s, batch: %d, rate: %s, origin: measured, source: %s}", quote(job.Of.Name), batch, r.Figures[0].Text, quote(job.Source))
		if job.GPUs > 1 {
			e.Notef("The printed speed is taken to be that of all %d GPUs together. Each one's share has already paid for their exchange, which predict counts again, so a run on one GPU is better.", job.GPUs)
		}
	} else {
		e.Notef("The job printed no speed, so the model keeps %s's, which says nothing of this job. Have it print one like \"134 samples/s\", or give --speed.", like.Name)
	}
	if job.Of.Name != job.Of.Preset {
		e.Notef("The %s is not a preset, so this model needs the --cluster that calibrate writes on this machine.", job.Of.Name)
	}
	r.Notes = append([]string{}, e.Notes...)
	y.remarks(r)
	r.YAML = y.String()
	root, err := yamlfile.Parse(yamlfile.Source{Name: "the profile", Text: r.YAML})
	if err == nil {
		_, err = modelfile.FromYAML(root, []*models.GPUType{figure.GPULike(job.Of.Name, job.Of.Preset)})
	}
	return r, err
}

// activations returns the most that let the batch fit in the memory that the job held. A model that was named
// keeps its own unless they are more, since frameworks hold memory that they do not need.
func activations(like *perf.Model, job evidence.Job, batch int, named bool) (fitted int, needed bool) {
	gpu, m := models.GPUPreset(cmp.Or(job.Of.Preset, "p100-pcie")), *like
	gpu.Memory = models.Bytes(job.Memory)
	if job.Memory <= 0 || named && like.CheckFits(gpu, batch, like.Precision) == nil {
		return 0, false
	}
	return max(sort.Search(1<<30, func(kib int) bool {
		m.Activations = models.Bytes(kib+1) << 10
		return m.CheckFits(gpu, batch, m.Precision) != nil
	})<<10, 1), true
}
