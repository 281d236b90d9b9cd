package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/effects"
	"dryrack.example/dryrack/internal/experiments/predict"
	"dryrack.example/dryrack/internal/experiments/profiled"
	"dryrack.example/dryrack/internal/experiments/scenario"
	"dryrack.example/dryrack/internal/models/perf"
	"dryrack.example/dryrack/internal/models/profile"
	"dryrack.example/dryrack/internal/yamlfile"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// training is what the jobs say of their work.
type training struct {
	// models lists those of the catalog that jobs name or are given.
	models          []string
	profiled, tasks bool
	// elastic says that some job can be resized, and unmodelledElastic that one of those has no model.
	elastic, unmodelledElastic bool
	mix                        *effects.Mix
	given                      *effects.Tasks
}

func (w *training) modelled() bool { return len(w.models) > 0 || w.profiled || w.tasks }

// readTraining finds the models and tasks that jobs name, and has others given to those that name none.
func (e *Experiment) readTraining(s *effects.Settings) (err error) {
	x, w, seed := &e.Scenario.Effects, &e.work, e.Scenario.Seed
	if s.Catalog, err = e.loadCatalog(); err != nil {
		return e.Scenario.Located("model_file", x.ModelFile, err)
	}
	if x.Tasks != "" {
		if w.given, err = effects.ParseTasks(x.Tasks); err != nil {
			return e.Scenario.Located("tasks", x.Tasks, err)
		}
		w.tasks, e.amendments = true, append(e.amendments, func(j *models.Job) { w.given.Give(j, seed) })
	}
	if x.Models != "" && !strings.EqualFold(x.Models, "none") {
		if w.mix, err = effects.ParseMix(x.Models, s.Catalog); err != nil {
			if ending := filepath.Ext(x.Models); ending == ".yaml" || ending == ".yml" {
				err = fmt.Errorf("--models takes names: pass %s as --model-file, and list its models in --models", x.Models)
			}
			return e.Scenario.Located("models", x.Models, err)
		}
		w.models, e.amendments = slices.Clone(w.mix.Names()), append(e.amendments, func(j *models.Job) { w.mix.Give(j, seed) })
	}
	if w.mix != nil && w.given != nil && w.given.Share == 1 {
		e.notef("--models is ignored, as --tasks takes every job that has no model: --tasks share=50%% leaves half to it.")
		w.mix, w.models = nil, nil
		e.amendments = e.amendments[:len(e.amendments)-1]
	}
	for _, name := range w.models {
		if _, refusal := s.GPUTypesFor(&models.Job{Training: &models.Training{Model: name}}); refusal != "" {
			return e.Scenario.Located("models", x.Models, fmt.Errorf("--models: %s", refusal))
		}
	}
	if info := e.described(); info == nil || !info.Trains {
		return nil
	}
	return e.scanModels(s.Catalog)
}

func (e *Experiment) loadCatalog() (perf.Catalog, error) {
	path := e.Scenario.ModelFile
	if path == "" {
		return perf.Builtin(), nil
	}
	source, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	e.inputs = append(e.inputs, scenario.NewInput("models", path, source.SHA256))
	return predict.LoadModels(e.Cluster, path)
}

// scanModels checks every job's model before the run, so that a wrong name does not surface after an hour.
func (e *Experiment) scanModels(catalog perf.Catalog) error {
	w, seen := &e.work, map[string]bool{"": true}
	for jobs := e.source(); ; {
		j, err := jobs.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if w.mix != nil && w.mix.Names() == nil {
			w.mix.Give(j, 0)
		}
		t := j.Training
		if t.Elastic() {
			w.elastic, w.unmodelledElastic = true, w.unmodelledElastic || t.Model == "" && (w.mix == nil || w.mix.Names() == nil)
		}
		if w.tasks = w.tasks || t != nil && t.Model == "" && t.Input > 0; t == nil || seen[t.Model] {
			continue
		}
		if seen[t.Model] = true; profile.Known(t.Model) {
			paper, _, _ := strings.Cut(t.Model, "/")
			if w.profiled = true; !seen[paper+"/"] {
				seen[paper+"/"] = true
				e.noteProfiles(paper)
			}
		} else if model, err := catalog.Find(t.Model); err == nil && !slices.Contains(w.models, model.Name) {
			w.models = append(w.models, model.Name)
		} else if err != nil && !strings.EqualFold(e.Scenario.On, "none") {
			return fmt.Errorf("%s: job %q: %w. Describe it in a --model-file, or pass --effects none to replay the recorded times", cmp.Or(e.Scenario.Trace, e.Scenario.Generate.Like), j.ID, err)
		}
	}
}

// profilePacer returns the pacer of jobs whose model is a profile's, for one run.
func (e *Experiment) profilePacer() sim.Pacer {
	var tunes bool
	if !e.Policy.RunsCommand {
		policy, _ := e.newPolicy() // it has been made before
		_, tunes = policy.(interface{ TunesBatch() })
	}
	return profiled.New(e.Cluster, tunes)
}

// noteProfiles says where that paper's measurements do not reach.
func (e *Experiment) noteProfiles(paper string) {
	if paper == "pollux" {
		e.notef("Pollux's applications were measured on T4 GPUs, and are assumed to be as fast on this cluster's.")
		return
	}
	for _, t := range e.Cluster.GPUTypes() {
		if !profile.Measured(t) {
			e.notef("Gavel's jobs were not measured on %s: they are assumed to run as on a V100, with the time for each sample scaled by the FP32 rate.", t.Name)
		}
	}
}
