package slurmconf

import (
	"cmp"
	"strings"

	"dryrack.example/dryrack/models"
)

// Defaults says what Shape gave a job that did not ask for it.
type Defaults uint8

// The defaults.
const (
	DefaultCPUs Defaults = 1 << iota
	DefaultMemory
	AllMemory
)

// shape is what a partition does to requests.
type shape struct {
	cpusPerGPU models.CPUs
	// perGPU, where set, comes first for a job with GPUs.
	perGPU, perCPU, perNode models.Bytes
	mostPerCPU              models.Bytes
	// unit is the core or socket in which all of the partition's nodes hand out CPUs.
	unit      models.CPUs
	exclusive bool
	// largest and smallest bound each resource over the partition's nodes.
	largest, smallest models.Resources
}

func (l *loader) newShape(r record, nodes []int, cluster selection) *shape {
	sel, both := l.refine(cluster, r.get("SelectTypeParameters")), l.settings.then(r)
	s := &shape{cpusPerGPU: models.CPUs(l.count(both.get("DefCpuPerGPU"), 1<<16)) * models.CPU, exclusive: sel.wholeNodes}
	for _, level := range []record{l.settings, r} {
		// DefMemPerCPU and DefMemPerNode are one setting in two forms, and so are the two maximums.
		p := level.get("DefMemPerCPU", "DefMemPerNode")
		if size := l.megabytes(p); size > 0 && p.is("DefMemPerCPU") {
			s.perCPU, s.perNode = size, 0
		} else if size > 0 {
			s.perCPU, s.perNode = 0, size
		}
		s.perGPU = cmp.Or(l.megabytes(level.get("DefMemPerGPU")), s.perGPU)
		p = level.get("MaxMemPerCPU", "MaxMemPerNode")
		if size := l.megabytes(p); size > 0 && p.is("MaxMemPerCPU") {
			s.mostPerCPU = size
		} else if size > 0 {
			s.mostPerCPU = 0
		}
	}
	sharing := r.get("OverSubscribe", "Shared")
	mode, jobs, _ := strings.Cut(sharing.value, ":")
	switch mode = l.choice(sharing.with(mode), "NO", "EXCLUSIVE", "YES", "FORCE"); {
	case mode == "EXCLUSIVE":
		s.exclusive = true
	case mode == "YES":
		l.unmodelled("Partition OverSubscribe", sharing, "jobs that ask for it may share CPUs; here a CPU has one job")
	case mode == "FORCE" && jobs != "1":
		l.unmodelled("Partition OverSubscribe FORCE", sharing, "several jobs share each CPU; here a CPU has one job, so waits are longer")
	}
	for i, node := range nodes {
		has, unit := l.Cluster.Nodes[node].Resources(), models.CPU
		if sel.sockets {
			unit = gcd(l.layouts[node].socket, has.CPUs)
		} else if sel.cores {
			unit = l.layouts[node].core
		}
		if i == 0 {
			s.smallest = has
		} else if unit != s.unit && !s.exclusive {
			l.notef("Where a partition's nodes differ in the size of their cores or sockets, a job's CPUs are rounded up only as far as all of them would.")
		}
		s.unit = gcd(s.unit, unit)
		s.largest = models.Resources{GPUs: max(s.largest.GPUs, has.GPUs), CPUs: max(s.largest.CPUs, has.CPUs), Memory: max(s.largest.Memory, has.Memory)}
		s.smallest = models.Resources{CPUs: min(s.smallest.CPUs, has.CPUs), Memory: min(s.smallest.Memory, has.Memory)}
	}
	s.unit = max(s.unit, models.CPU)
	return s
}

func gcd(a, b models.CPUs) models.CPUs {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Shape does to a request what Slurm does at submission, in the job's first partition, but leaves the time limit alone.
// It changes nothing in the amounts of a job that it has shaped before or that a log shows as allocated.
func (c *Config) Shape(j *models.Job) Defaults {
	s := c.defaultShape
	if j.Partition != "" {
		name, _, _ := strings.Cut(j.Partition, ",")
		s = cmp.Or(c.shapes[name], s)
	}
	noRequeue := c.noRequeue && (j.Fate == nil || len(j.Fate.Earlier) == 0) // one that was requeued had asked for it
	if s.exclusive || c.killInvalid && j.Options != nil && j.Options.Dependency != "" || noRequeue {
		o := options(j)
		o.Exclusive, o.KillInvalid, o.NoRequeue = o.Exclusive || s.exclusive, o.KillInvalid || c.killInvalid, o.NoRequeue || noRequeue
	}
	var needs models.NodeNeeds
	if j.Options != nil {
		if needs = j.Options.NodeNeeds; j.Options.Asked != (models.Resources{}) && j.CPUs > 0 && j.Memory > 0 {
			return 0
		}
	}
	var given Defaults
	gpus := divideUp(int64(j.GPUs), int64(models.GPU))
	if j.CPUs == 0 {
		j.CPUs, given = times(s.cpusPerGPU, gpus, models.MaxCPUs), DefaultCPUs
	}
	s.roundCPUs(j)
	forGPUs := times(s.perGPU, gpus, models.MaxMemory)
	if j.Memory == 0 && !needs.AllMemory {
		if j.Memory = cmp.Or(forGPUs, s.defaultMemory(j, needs.Exclusive)); j.Memory > 0 {
			given |= DefaultMemory
		} else if !c.Cluster.IgnoreMemory {
			options(j).AllMemory, given = true, given|AllMemory
		}
	}
	if s.mostPerCPU > 0 && j.Memory != forGPUs && !needs.Exclusive && !needs.AllMemory {
		enough := times(models.CPU, divideUp(int64(j.Memory), int64(s.mostPerCPU)), models.MaxCPUs)
		j.CPUs = max(j.CPUs, min(enough, times(s.largest.CPUs, s.nodes(j), models.MaxCPUs)))
	}
	s.roundCPUs(j)
	return given
}

func options(j *models.Job) *models.Options {
	if j.Options == nil {
		j.Options = &models.Options{}
	}
	return j.Options
}

// nodes returns the job's number of nodes, or else the fewest that could hold it.
func (s *shape) nodes(j *models.Job) int64 {
	if j.Nodes > 0 {
		return int64(j.Nodes)
	}
	n := max(1, divideUp(int64(j.GPUs), int64(s.largest.GPUs)), divideUp(int64(j.CPUs), int64(s.largest.CPUs)))
	if s.smallest.Memory > models.MiB { // otherwise the nodes' memory is not known
		n = max(n, divideUp(int64(j.Memory), int64(s.largest.Memory)))
	}
	return min(n, models.MaxNodes)
}

// roundCPUs gives each node whole units. A total that could be that already is left, as the split may be uneven.
func (s *shape) roundCPUs(j *models.Job) {
	nodes, unit := s.nodes(j), int64(s.unit)
	if j.CPUs%s.unit == 0 && int64(j.CPUs) >= nodes*unit {
		return
	}
	cpus := max(nodes, divideUp(int64(j.CPUs), int64(models.CPU)))
	units := func(share int64) int64 { return divideUp(share*int64(models.CPU), unit) }
	each, odd := cpus/nodes, cpus%nodes
	j.CPUs = times(s.unit, odd*units(each+1)+(nodes-odd)*units(each), models.MaxCPUs)
}

func (s *shape) defaultMemory(j *models.Job, exclusive bool) models.Bytes {
	nodes := s.nodes(j)
	if s.perCPU == 0 {
		return times(s.perNode, nodes, models.MaxMemory)
	}
	memory := times(s.perCPU, int64(j.CPUs/models.CPU), models.MaxMemory)
	if exclusive { // it counts for all the CPUs of each node
		each := times(s.perCPU, int64(s.smallest.CPUs/models.CPU), s.smallest.Memory)
		memory = max(memory, times(each, nodes, models.MaxMemory))
	}
	return memory
}

// divideUp returns 0 where there is nothing to divide by.
func divideUp(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	return (a + b - 1) / b
}

// times multiplies, stopping at most.
func times[T ~int64](each T, n int64, most T) T {
	if n > 0 && each > most/T(n) {
		return most
	}
	return each * T(n)
}
