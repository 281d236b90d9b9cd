// Package modelfile reads users' own training models from YAML.
package modelfile

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/clusterfile"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
)

const mostBatch = 1 << 24

// FromYAML returns the models that v describes. Their speeds may name a preset GPU, or one of own.
func FromYAML(v yamlfile.Value, own []*models.GPUType) (perf.Catalog, error) {
	gpus := map[string]*models.GPUType{}
	for _, t := range models.GPUTypes() {
		gpus[t.Name] = &t
	}
	for _, t := range own {
		gpus[strings.ToLower(t.Name)] = t
	}
	f := v.Fields("version", "models")
	f["version"].CheckVersion()
	var catalog perf.Catalog
	for _, entry := range f["models"].Entries() {
		catalog = append(catalog, model(entry, gpus))
	}
	if len(catalog) == 0 {
		f["models"].Fail("there are no models: add one like models: {my-net: {parameters: 25M, forward: 8GFLOP, activations: 100MB}}")
	}
	return catalog, v.Err()
}

func model(v yamlfile.Value, gpus map[string]*models.GPUType) *perf.Model {
	f := v.Fields("preset", "parameters", "forward", "activations", "optimizer", "batch", "precision", "speeds", "data", "origin", "source")
	m, err := perf.Builtin().Find(cmp.Or(f["preset"].Text(), v.Key()))
	if err != nil {
		if f["preset"].Given() {
			f["preset"].Fail("%w", err)
		}
		for _, key := range []string{"parameters", "forward", "activations"} {
			if !f[key].Given() {
				v.Fail("model %q has no %s: give parameters, forward and activations, or a preset to start from", v.Key(), key)
			}
		}
		m = &perf.Model{OptimizerCopies: 1, Batch: 32, Precision: perf.FP32, Traffic: 1, Data: perf.ImageNet()}
	}
	before, origin := *m, clusterfile.Origin(f, models.Origin{Kind: models.Given})
	if m.Name = v.Key(); f["parameters"].Given() || f["forward"].Given() || f["activations"].Given() {
		m.Origin = origin
	}
	positive(f["parameters"], quantity.Multiple, 1e14, &m.Parameters)
	positive(f["forward"], quantity.FLOP, 1e20, &m.Forward)
	positive(f["activations"], size, 1e15, &m.Activations)
	m.Batch = cmp.Or(int(f["batch"].Count(1, mostBatch)), m.Batch)
	choose(f["optimizer"], map[string]int{"sgd": 0, "momentum": 1, "adam": 2}, &m.OptimizerCopies)
	choose(f["precision"], map[string]perf.Precision{"fp32": perf.FP32, "mixed": perf.Mixed}, &m.Precision)
	if m.Forward != before.Forward { // the preset's speeds are those of another network
		m.HalfBatch, m.Speeds = perf.HalfBatch(m.Forward), nil
	}
	if f["speeds"].Given() {
		m.Speeds = nil
	}
	for _, item := range f["speeds"].List() {
		m.Speeds = append(m.Speeds, speed(item, gpus, origin))
	}
	data := f["data"].Fields("samples", "sample_size", "decode")
	positive(data["samples"], quantity.Multiple, 1e15, &m.Data.Samples)
	positive(data["sample_size"], size, 1e12, &m.Data.SampleSize)
	if data["decode"].Given() {
		m.Data.Decode, err = quantity.Multiple(data["decode"].Text())
		data["decode"].Check(err)
	}
	return m
}

func speed(v yamlfile.Value, gpus map[string]*models.GPUType, origin models.Origin) perf.Speed {
	f := v.Fields("gpu", "batch", "rate", "origin", "source")
	if !f["gpu"].Given() || !f["batch"].Given() || !f["rate"].Given() {
		v.Fail("a speed needs gpu, batch and rate: write it like {gpu: p100-pcie, batch: 32, rate: 170/s}")
	}
	s := perf.Speed{Batch: int(f["batch"].Count(1, mostBatch)), Origin: clusterfile.Origin(f, origin)}
	choose(f["gpu"], gpus, &s.GPU)
	positive(f["rate"], quantity.PerSecond, 1e12, &s.Rate)
	return s
}

func size(text string) (float64, error) {
	n, err := quantity.Bytes(text, 0)
	return float64(n), err
}

func positive[T ~float64 | ~int64](v yamlfile.Value, parse func(string) (float64, error), most float64, to *T) {
	if !v.Given() {
		return
	}
	value, err := parse(v.Text())
	if err == nil && value < 1e-6 {
		err = errors.New("must be above zero")
	} else if value > most {
		err = quantity.ErrTooLarge
	}
	v.Check(err)
	*to = T(value)
}

func choose[T any](v yamlfile.Value, choices map[string]T, to *T) {
	if choice, known := choices[strings.ToLower(v.Text())]; known {
		*to = choice
	} else if v.Given() {
		v.Fail("%w", suggest.Unknown(v.Key(), v.Text(), slices.Sorted(maps.Keys(choices))))
	}
}
