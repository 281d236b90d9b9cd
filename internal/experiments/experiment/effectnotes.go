package experiment

import (
	"slices"
	"strings"

	"dryrack.example/dryrack/experiments/results"
	"dryrack.example/dryrack/internal/experiments/effects"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

// aboutEffects says what the jobs' run times rest on.
func (e *Experiment) aboutEffects(found *results.Effects) (list findings.Statements) {
	s, w := e.effects, &e.work
	trains := s != nil && len(w.models) > 0 && s.Modelled.Has(effects.Network|effects.Storage)
	depends := s != nil && (w.modelled() && s.Modelled.Has(effects.Network|effects.Storage) || s.Balancer != nil || s.Plain.Has(effects.Sharing))
	list.Add(!depends && !w.elastic, "A job's run time does not depend on its GPUs, its nodes or its neighbours.")
	list.Add(!depends && w.elastic, "A job's run time does not depend on its type of GPU, its nodes or its neighbours.")
	list.Add(w.elastic && (!depends || w.unmodelledElastic), "An elastic job whose speed no model sets is assumed to speed up in proportion to its GPUs, if a policy resizes it.")
	if s == nil {
		return list
	}
	for _, f := range found.StorageFaults {
		list.Add(f.Outage != "", "STORAGE OUTAGE from %s to %s: %s. Jobs that read or write stand still meanwhile. Data is assumed to be restored, not lost.",
			e.Clock().At(f.Start), e.Clock().At(f.End), f.Outage)
	}
	list.Add(found.SlowedPastLimit > 0, "Slowed past the limit that they asked for, %s timed out, which takes work out of the run.", someJobs(found.SlowedPastLimit))
	then := e.Cluster
	if s.RecordedOn != nil {
		then = s.RecordedOn
	}
	list.Add(trains, "A recorded run time is taken as the time on the best placement in %s with nothing else running. What a model loses elsewhere is fitted to "+
		"measurements on K80 and P100; every job has a data set of its own.", then.Name)
	if w.mix != nil {
		list.Add(trains, "Jobs that name no model are given one, by assumption: %s.", w.mix)
	}
	types := slices.Concat(e.Cluster.GPUTypes(), then.GPUTypes())
	slices.SortStableFunc(types, func(a, b *models.GPUType) int { return strings.Compare(a.Name, b.Name) })
	if types = slices.CompactFunc(types, func(a, b *models.GPUType) bool { return a.Name == b.Name }); trains && len(types) > 1 {
		list.Add(true, "Between GPU types, %s", e.aboutSpeeds(types))
	}
	list.Add(w.given != nil, "Jobs that name no model are given iterative tasks over %s, all assumed.", quantity.Plural(len(w.sets()), "data set"))
	list.Add(s.Balancer != nil, "Iterative jobs run under the balancer %s. A recorded run time is taken as that of an even split on the best placement. %s",
		e.Scenario.Balancer, e.balancer.Note)
	list.Add(w.tasks && s.Modelled.Has(effects.Storage), "An iterative job first reads the part of its data set that its nodes have not cached, on top of its recorded time.")
	list.Add((trains || w.tasks) && s.Modelled.Has(effects.Storage), "The speeds of the storage are the cluster's, which are assumed in every preset.")
	list.Add(s.Modelled.Has(effects.Launch) && (trains || !w.profiled), "Jobs are launched as %s, at the cluster's costs, which are assumed in every preset.", s.Job.Launch)
	list.Add(found.ByCause["shared_gpu"] > 0, "Jobs on one GPU slow each other by a factor fitted to Gavel's measurements, in assumed proportion to their shares.")
	list.Add(s.RestartCost > 0, "A job that is resumed or resized makes no progress for %s.", quantity.Roughly(s.RestartCost.Seconds()))
	list.Add(found.ByCause["restart"] > 0 && s.Modelled.Has(effects.Launch) && (trains || !w.profiled), "A job that starts again pays for its launch again, unless Slurm only suspended it.")
	list.Add(found.ByCause["restart"] > 0 && trains && s.Modelled.Has(effects.Storage), "A job with a model that starts again reads its checkpoint and its data again.")
	f, usual, saves := s.Failures, effects.DefaultFailures(), "keeps no checkpoint"
	if s.Checkpoint > 0 {
		saves = "saves a checkpoint for every " + quantity.Roughly(s.Checkpoint.Seconds()) + " of work"
	}
	list.Add(s.Modelled.Has(effects.Failures), "Nodes fail %g times in 1,000 node-days (%s), %.0f%% of the time in one GPU, and are repaired in %s. A job %s, and takes %s to restart.",
		f.Rate, map[bool]string{true: "derived from Llama 3's published training", false: "as given"}[f.Rate == usual.Rate], 100*f.GPU,
		quantity.Roughly(f.Repair.Seconds()), saves, quantity.Roughly(f.Restart.Seconds()))
	return list
}

func (w *training) sets() []models.Task {
	if w.given == nil {
		return nil
	}
	return w.given.Sets
}

// aboutSpeeds names the GPU types on which some model's speed is not measured.
func (e *Experiment) aboutSpeeds(types []*models.GPUType) string {
	var scaled []string
	for _, t := range types {
		if slices.ContainsFunc(e.work.models, func(name string) bool {
			model, _ := e.effects.Catalog.Find(name) // checked before the run
			origin, _ := model.Basis(t, model.Batch, model.Precision)
			return origin.Kind == models.Assumed
		}) {
			scaled = append(scaled, t.Name)
		}
	}
	if len(scaled) == 0 {
		return "speeds are the models' measured ones."
	}
	return "speeds on " + strings.Join(scaled, ", ") + " are scaled by peak rates, and may be out by a factor of two."
}
