package comparison

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/batch"
	"dryrack.example/dryrack/internal/experiments/findings"
	"dryrack.example/dryrack/internal/experiments/interval"
	"dryrack.example/dryrack/internal/experiments/measure"
	"dryrack.example/dryrack/internal/experiments/metric"
	"dryrack.example/dryrack/internal/quantity"
)

func column(runs []observation, of func(observation) float64) []float64 {
	values := make([]float64, len(runs))
	for i, run := range runs {
		values[i] = of(run)
	}
	return values
}

// conclude turns a comparison's runs into its figures and words.
func (c *comparison) conclude() {
	found := c.found
	for i := range found.Policies {
		a := &found.Policies[i]
		a.Oracle, a.Metrics, a.Changes = c.runs[i][0].summary.Oracle, map[string]findings.Estimate{}, map[string]findings.Change{}
		batch.AddAssumptions(&found.Assumptions, c.runs[i][0].summary.Assumptions)
		for _, m := range metric.All() {
			of := func(o observation) float64 { return m.Of(o.summary) }
			rule := interval.For(m, c.resampling.Count)
			estimate := rule.Estimate(column(c.runs[i], of))
			if strings.Contains(m.Key, ".") && !estimate.Mean.Known() { // of a part that these summaries lack
				continue
			}
			if a.Metrics[m.Key] = estimate; i > 0 {
				a.Changes[m.Key] = rule.Change(column(c.runs[0], of), column(c.runs[i], of))
			}
		}
		if i > 0 {
			a.Groups = c.groups(c.runs[0], c.runs[i])
			found.Findings = append(found.Findings, finding(&found.Policies[0], a))
		}
	}
	found.Warnings = append(found.Warnings, c.warnings()...)
	if c.pinned {
		found.Assumptions = append(found.Assumptions, "The jobs are generated for the first cluster, with assumed sizes, run times and rhythm, and replayed on the others.")
	}
}

func (c *comparison) groups(base, other []observation) (changes []findings.GroupChange) {
	all, ofKind := map[measure.Group]bool{}, map[string]int{}
	for _, run := range base {
		for group := range run.groups {
			if !all[group] {
				all[group] = true
				ofKind[group.By]++
			}
		}
	}
	kinds := []string{"size", "user", "account"}
	for _, group := range slices.SortedFunc(maps.Keys(all), func(a, b measure.Group) int {
		return cmp.Or(slices.Index(kinds, a.By)-slices.Index(kinds, b.By), a.Rank-b.Rank, strings.Compare(a.Name, b.Name))
	}) {
		rule := interval.Rule{Periods: c.resampling.Count, Better: -1, Together: ofKind[group.By]}
		wait := func(o observation) float64 { return o.groups[group].Wait / float64(o.groups[group].Jobs) }
		was, is := column(base, wait), column(other, wait)
		if change := rule.Change(was, is); change.Pairs > 0 {
			jobs := rule.Estimate(column(base, func(o observation) float64 { return float64(o.groups[group].Jobs) })).Mean
			// Redrawing shows nothing of a handful of jobs, or of those that it never moves.
			if rule.Periods > 0 && change.Verdict != findings.Same && (jobs < 10 || slices.Min(was) == slices.Max(was) && slices.Min(is) == slices.Max(is)) {
				change = rule.Change(was[:1], is[:1])
				change.Verdict = findings.Unclear
			}
			changes = append(changes, findings.GroupChange{
				By: group.By, Name: group.Name, Jobs: jobs, Baseline: rule.Estimate(was).Mean, MeanWait: rule.Estimate(is).Mean, Change: change,
			})
		}
	}
	return changes
}

func named(a *findings.Alternative) string {
	if a.Oracle {
		return a.Name + " (oracle)"
	}
	return a.Name
}

// finding says in a sentence how a's mean wait stands against the baseline's.
func finding(base, a *findings.Alternative) string {
	const key = "mean_wait_s"
	change := a.Changes[key]
	text := fmt.Sprintf("%s against %s: ", named(a), named(base))
	figures := quantity.Roughly(float64(a.Metrics[key].Mean)) + " against " + quantity.Roughly(float64(base.Metrics[key].Mean))
	switch change.Verdict {
	case findings.Better:
		text += "the mean wait is shorter, " + figures + "."
	case findings.Worse:
		text += "the mean wait is longer, " + figures + "."
	case findings.Same:
		text += "no difference in the mean wait, in any run."
	default:
		if change.Pairs == 0 {
			return text + "no job ran under both, so there is nothing to compare."
		}
		text += fmt.Sprintf("no clear difference in the mean wait (%s; shorter in %d of %s).", figures, change.Lower, quantity.Plural(change.Pairs, "run"))
	}
	if a.Metrics["rejected"].Mean != base.Metrics["rejected"].Mean {
		text += " But they reject different jobs, so these are not the waits of the same ones."
	}
	return text
}

func (c *comparison) warnings() (list findings.Statements) {
	still := c.found.Seeds > 1
	var overloads []string
	for i := range c.found.Policies {
		a := &c.found.Policies[i]
		runs, where := c.runs[i], ""
		if c.found.Resampled != "" {
			runs = runs[:1]
		}
		overloaded, unfinished := 0, 0
		for _, run := range runs {
			if unfinished += run.summary.Unfinished - run.summary.Withdrawn; run.summary.Overloaded {
				overloaded++
			}
		}
		if len(runs) > 1 {
			where = fmt.Sprintf(" in %d of %d runs", overloaded, len(runs))
		}
		if overloaded > 0 {
			overloads = append(overloads, a.Name+where)
		}
		list.Add(a.Metrics["rejected"].Mean > 0, "REJECTED under %s: %s jobs a run could never start, and no figure includes them.", a.Name, quantity.Figures(float64(a.Metrics["rejected"].Mean), 3))
		list.Add(unfinished > 0, "UNFINISHED under %s: some jobs never finished, and count with their times so far.", a.Name)
		list.Add(a.Oracle, "ORACLE: %s saw true run times, which no real scheduler can.", a.Name)
		still = still && a.Metrics["mean_wait_s"].Low == a.Metrics["mean_wait_s"].High
	}
	list.Add(len(overloads) > 0, "OVERLOAD under %s: work arrived faster than it was cleared, so waits grow with the length of the workload.", strings.Join(overloads, ", and "))
	list.Add(c.found.Seeds == 1, "One seed gives no interval, so no difference can be called clear: pass --seeds 10.")
	list.Add(still && !c.generated, "The seeds changed nothing, so the intervals have no width. The differences are exact for this trace, and may not hold for another.")
	list.Add(true, batch.UsersDoNotReact)
	return list
}
