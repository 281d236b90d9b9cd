package slurmconf

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/quantity"
	"dryrack.example/dryrack/models"
)

func (l *loader) buildPartitions() {
	c, selection := l.Cluster, l.readSelection()
	c.IgnoreMemory = !selection.memory
	l.checkMemory()
	first := -1
	for i, r := range l.partitions {
		l.listGaps("Partition ", r, partitionKeys, partitionGaps)
		p := models.Partition{Name: r[0].value, Nodes: l.members(r), PartitionRules: l.rules(r)}
		p.LeastLoaded = p.LeastLoaded || l.refine(selection, r.get("SelectTypeParameters")).leastLoaded
		if l.yes(r.get("Default")) { // of several, Slurm takes the last
			first, l.Stated.DefaultPartition = i, p.Name
		}
		if c.Partitions = append(c.Partitions, p); l.err != nil {
			return
		}
	}
	l.placeAdded()
	l.shapes = map[string]*shape{}
	for i, p := range c.Partitions {
		l.shapes[p.Name] = l.newShape(l.partitions[i], p.Nodes, selection)
	}
	if len(c.Partitions) == 0 {
		l.notef("No partition is defined, so every job may use every node.")
		l.defaultShape = l.newShape(nil, l.numbers(pair{value: "ALL"}, ""), selection)
		return
	}
	if first < 0 {
		first = l.likeliestDefault()
		l.notef("No partition is the default, so Slurm would refuse a job that names none. Here it goes to %s: choose another with --set 'PartitionName=NAME Default=YES'.",
			c.Partitions[first].Name)
	}
	chosen := c.Partitions[first]
	c.Partitions = slices.Insert(slices.Delete(c.Partitions, first, first+1), 0, chosen)
	l.defaultShape = l.shapes[chosen.Name]
}

// likeliestDefault returns the first partition that can run jobs, and if possible one that is meant for users.
func (l *loader) likeliestDefault() int {
	first := -1
	for i, p := range l.Cluster.Partitions {
		if p.Down || p.Closed || len(p.Nodes) == 0 {
			continue
		}
		if r := l.partitions[i]; !l.yes(r.get("Hidden")) && !l.yes(r.get("RootOnly")) {
			return i
		} else if first < 0 {
			first = i
		}
	}
	return max(first, 0)
}

// members returns a partition's nodes. Each Nodes= replaces them, or adds or takes some if it begins with a sign.
func (l *loader) members(r record) []int {
	var nodes []int
	for _, p := range r {
		if !p.is("Nodes") {
			continue
		}
		named := l.numbers(p.with(strings.TrimLeft(p.value, "+-")), "partition "+r[0].value)
		switch {
		case strings.HasPrefix(p.value, "+"):
			nodes = slices.Compact(slices.Sorted(slices.Values(append(nodes, named...))))
		case strings.HasPrefix(p.value, "-"):
			nodes = slices.DeleteFunc(nodes, func(i int) bool { _, found := slices.BinarySearch(named, i); return found })
		default:
			nodes = named
		}
	}
	return nodes
}

func (l *loader) rules(r record) models.PartitionRules {
	orOne := func(p pair) int { return l.number(p.with(cmp.Or(p.value, "1"))) }
	rules := models.PartitionRules{
		MaxTime: l.timeLimit(r.get("MaxTime")), DefaultTime: l.timeLimit(r.get("DefaultTime")),
		MinNodes: l.number(r.get("MinNodes")),
		Tier:     orOne(r.get("PriorityTier", "Priority")), JobFactor: orOne(r.get("PriorityJobFactor", "Priority")),
		LeastLoaded: l.yes(r.get("LLN")),
		PreemptMode: l.preemptMode(r.get("PreemptMode")), GraceTime: l.seconds(r.get("GraceTime")),
		QOS: strings.ToLower(r.value("QOS")), Billing: l.billing(r.get("TRESBillingWeights")),
	}
	state := l.choice(r.get("State"), "UP", "DOWN", "DRAIN", "INACTIVE")
	rules.Down, rules.Closed = state == "DOWN" || state == "INACTIVE", state == "DRAIN" || state == "INACTIVE"
	if p := r.get("MaxNodes"); !unlimited(p.value) {
		rules.MaxNodes = l.number(p)
	}
	if p := r.get("OverTimeLimit"); p.value != "" {
		rules.OverTimeLimit = new(l.span(p))
	}
	for _, p := range []pair{r.get("MaxTime"), r.get("MaxNodes")} {
		if p.value != "" && strings.Trim(p.value, "0:-") == "" { // which in the model would be no limit
			rules.Down = true
			l.notef("Partition %s has %s=%s, so it starts no job.", r[0].value, p.key, p.value)
		}
	}
	if rules.MaxTime > 0 && rules.DefaultTime > rules.MaxTime {
		rules.DefaultTime = 0
		l.notef("The DefaultTime of partition %s is above its MaxTime, so it is dropped, as in Slurm.", r[0].value)
	}
	return rules
}

// billing reads TRESBillingWeights, in which "Mem=0.25G" is a quarter for each GiB.
func (l *loader) billing(p pair) map[models.TRES]float64 {
	var weights map[models.TRES]float64
	for _, item := range items(p) {
		of, number, per := tresNamed(item.key), item.value, 1.0
		if cut := len(number) - 1; cut > 0 && strings.ContainsAny(number[cut:], "kKmMgGtTpP") {
			number, per = number[:cut], float64(quantity.SizeUnit(strings.ToLower(number[cut:])))
			if of == models.TRESMemory {
				per /= float64(models.MiB)
			}
		}
		weight := l.factor(pair{"the weight of " + item.key + " in " + p.key, cmp.Or(number, p.value), p.where})
		if weights == nil {
			// Any weight ends billing by the CPU, even one on a TRES that is not modelled.
			weights = map[models.TRES]float64{models.TRESCPU: 0}
		}
		if of == "" || of == models.TRESBilling {
			l.unmodelled("TRESBillingWeights "+item.key, item, "it adds to a job's usage; here only CPUs, memory, nodes and GPUs do")
			continue
		}
		if weights[of] = weight / per; !l.tracked(of) {
			l.notef("TRESBillingWeights has %s and AccountingStorageTRES does not, with which Slurm 22.05 refuses to start. The weight is used here.", of)
		}
	}
	return weights
}

func (r *report) factor(p pair) float64 {
	const scale = 1e9
	n, err := quantity.Scaled(p.value, scale)
	if errors.Is(err, quantity.ErrNotNumber) {
		err = errors.New("is not a number: write it like 0.25")
	}
	r.check(p, err)
	return float64(n) / scale
}
