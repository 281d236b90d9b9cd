package slurmconf

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/internal/suggest"
	"dryrack.example/dryrack/models"
)

// nodeLine describes the nodes of one line, which share it.
type nodeLine struct {
	record
	where string
	// seenState and seenIn are the state and the partitions that scontrol showed.
	seenState string
	seenIn    []string
}

// layout is how a node's CPUs are grouped.
type layout struct{ core, socket models.CPUs }

// machine is what a nodeLine comes to.
type machine struct {
	models.Node
	layout
	system models.Resources
	state  string
}

var outOfService = []string{"DOWN", "DRAIN", "DRAINED", "DRAINING", "FAIL", "FAILING", "FUTURE"}

func (l *loader) buildNodes() {
	// Slurm sorts its nodes by name, whatever the file's order, and selection goes by neighbours.
	names := slices.SortedFunc(maps.Keys(l.nodes), hostlist.Compare)
	c, types := l.Cluster, map[string]*models.GPUType{}
	machines, states := map[*nodeLine]*machine{}, make([]string, len(names))
	l.index = make(map[string]int, len(names))
	most := models.Resources{GPUs: models.MaxGPUs, CPUs: models.MaxCPUs, Memory: models.MaxMemory}
	var total models.Resources
	for i, name := range names {
		line := l.nodes[name]
		if machines[line] == nil {
			machines[line] = l.machine(line, types)
		}
		m := machines[line]
		if total = total.Plus(m.Resources()); !most.Covers(total) {
			l.failf(line.where, "the cluster has more than can be simulated (%s): check the units", most)
			return
		}
		m.Name, l.index[name], states[i] = name, i, m.state
		c.Nodes, l.layouts = append(c.Nodes, m.Node), append(l.layouts, m.layout)
		l.Stated.System = l.Stated.System.Plus(m.system)
	}
	if len(names) == 0 {
		l.failf(setFlag, "no node is left: take fewer out")
	}
	l.applyStates(names, states)
	if total.GPUs > 0 && l.settings.value("ClusterName") != "" && !among("gpu", words(l.settings.value("GresTypes"))...) {
		l.notef("GresTypes does not list gpu, so Slurm would ignore the nodes' GPUs. They are counted here.")
	}
}

func (l *loader) machine(line *nodeLine, types map[string]*models.GPUType) *machine {
	l.listGaps("Node ", line.record, nodeKeys, nodeGaps)
	m := &machine{Node: models.Node{Weight: 1, Features: words(line.value("Features", "Feature")), GPUs: l.gpus(line.get("Gres"), types)}}
	if p := line.get("Weight"); unlimited(p.value) {
		m.Weight = 1<<32 - 1
	} else if p.value != "" {
		m.Weight = l.number(p)
	}
	l.countCPUs(line, m)
	m.Memory = cmp.Or(l.megabytes(line.get("RealMemory")), models.MiB)
	if line.value("RealMemory") == "" && l.settings.value("FastSchedule") == "0" {
		m.Memory = models.Bytes(m.CPUs/models.CPU) * assumedMemoryPerCPU
	}
	if kept := l.megabytes(line.get("MemSpecLimit")); kept < m.Memory { // Slurm ignores a larger one
		m.Memory, m.system.Memory = m.Memory-kept, kept
	}
	m.state = cmp.Or(l.choice(line.get("State"), append([]string{"UNKNOWN", "IDLE", "CLOUD", "BUSY", "ALLOCATED"}, outOfService...)...), "UNKNOWN")
	return m
}

const assumedMemoryPerCPU = 4 * models.GiB

// countCPUs works out what the line leaves out as Slurm 22.05 does, where Sockets counts those of all boards.
func (l *loader) countCPUs(line *nodeLine, m *machine) {
	part := func(keys ...string) int64 { return l.count(line.get(keys...), 1<<16-1) }
	cpus, boards, sockets := part("CPUs", "Procs"), max(1, part("Boards")), part("Sockets", "SocketsPerBoard")
	cores, threads := max(1, part("CoresPerSocket")), max(1, part("ThreadsPerCore"))
	if line.get("Sockets", "SocketsPerBoard").is("SocketsPerBoard") {
		sockets *= boards
	}
	if sockets == 0 && cpus%(cores*threads) == 0 {
		sockets = cpus / (cores * threads)
	}
	sockets = max(sockets, boards)
	if float64(sockets)*float64(cores*threads) > 1<<20 {
		l.failf(line.where, "sockets, cores and threads come to over a million CPUs in a node: check them")
		return
	}
	all := sockets * cores * threads
	if cpus != 0 && cpus != all && cpus != sockets*cores && cpus != sockets {
		l.notef("CPUs=%d (%s) does not match the sockets, cores and threads, so it is %d, as in Slurm.", cpus, line.where, all)
		cpus = 0
	}
	cpus = cmp.Or(cpus, all)
	perCore := max(1, cpus/(sockets*cores))
	kept, spec := part("CoreSpecCount")*perCore, line.get("CoreSpecCount")
	if list := line.get("CpuSpecList"); kept == 0 && list.value != "" {
		whole := map[int]bool{} // the list is widened to whole cores
		for _, id := range l.hosts(list.with("[" + list.value + "]")) {
			whole[l.number(list.with(id))/int(threads)] = true
		}
		kept, spec = int64(len(whole))*perCore, list
	}
	if kept >= cpus {
		l.check(spec, errors.New("leaves no CPU for jobs: keep fewer for the system"))
	}
	m.CPUs, m.system.CPUs = models.CPUs(cpus-kept)*models.CPU, models.CPUs(kept)*models.CPU
	m.layout = layout{models.CPUs(perCore) * models.CPU, models.CPUs(cpus/sockets) * models.CPU}
}

// applyStates makes an outage without end of the nodes that the configuration keeps out of service.
func (l *loader) applyStates(names, states []string) {
	for _, r := range l.downNodes {
		l.listGaps("DownNodes ", r, []string{"DownNodes", "State", "Reason"}, nil)
		state := cmp.Or(l.choice(r.get("State"), append([]string{"UNKNOWN"}, outOfService...)...), "DOWN")
		for _, i := range l.numbers(r[0], "DownNodes") {
			if !l.nodes[names[i]].get("State").overrides() || r[0].overrides() {
				states[i] = state
			}
		}
	}
	outage := models.Outage{To: models.Never}
	var down, seenDown []string
	for i, state := range states {
		if seen := l.nodes[names[i]].seenState; slices.Contains(outOfService, state) {
			outage.Nodes, down = append(outage.Nodes, i), append(down, names[i])
		} else if seen != "" {
			flags := strings.Split(seen, "+")
			if slices.ContainsFunc(flags, func(f string) bool { return among(strings.TrimRight(f, "*~#!%$@^-"), outOfService...) }) {
				seenDown = append(seenDown, names[i])
			}
			state = seen
		} else if state == "CLOUD" && l.uses["Node State"] == 0 {
			l.unmodelled("Node State", l.nodes[names[i]].get("State"), "cloud nodes are started on demand and jobs wait for them; here nodes are always ready")
		}
		l.Stated.NodeStates[state]++
	}
	if len(down) > 0 {
		l.Cluster.Outages = append(l.Cluster.Outages, outage)
		l.notef("Out of service for the whole run, as configured: %s.", someNodes(down))
	}
	if len(seenDown) > 0 {
		l.notef("Down or drained when scontrol ran, and taken as working: %s. To keep them out, pass --set 'DownNodes=%s'.", someNodes(seenDown), fold(seenDown))
	}
}

// numbers returns the nodes that p names, which may include ALL and node sets. owner is who names them.
func (l *loader) numbers(p pair, owner string) []int {
	var nodes []int
	if p.value == "" {
		return nil
	}
	expanded := map[string]bool{}
	for _, name := range l.hosts(p) {
		i, known := l.index[name]
		set := l.nodeSets[name]
		switch {
		case l.err != nil:
			return nil
		case known:
			nodes = append(nodes, i)
		case l.removed[name]:
		case expanded[name]:
		case among(name, "ALL"):
			expanded[name] = true
			l.spend(p, len(l.Cluster.Nodes))
			for i := range l.Cluster.Nodes {
				nodes = append(nodes, i)
			}
		case set != nil && !strings.HasPrefix(owner, "NodeSet"):
			expanded[name], nodes = true, append(nodes, l.numbers(set.get("Nodes"), "NodeSet "+name)...)
			before, feature := len(nodes), set.value("Feature")
			for i := range l.Cluster.Nodes {
				if slices.Contains(l.Cluster.Nodes[i].Features, feature) {
					nodes = append(nodes, i)
				}
			}
			l.spend(p, len(nodes)-before)
		default:
			l.failf(p.where, "%s has the undefined node %q%s: define it in a NodeName= line, or correct the name", owner, name, l.nodeHint(name))
			return nil
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func (l *loader) nodeHint(name string) string {
	const mostToSearch = 20_000
	if len(l.nodes) > mostToSearch {
		return ""
	}
	return suggest.Hint(name, append(slices.Sorted(maps.Keys(l.nodeSets)), slices.Sorted(maps.Keys(l.nodes))...))
}

// checkMemory speaks up about nodes without RealMemory, where that decides which jobs fit.
func (l *loader) checkMemory() {
	var bare []string
	for name, line := range l.nodes {
		if line.value("RealMemory") == "" {
			bare = append(bare, name)
		}
	}
	switch {
	case len(bare) == 0 || l.Cluster.IgnoreMemory:
	case l.settings.value("FastSchedule") == "0":
		l.notef("RealMemory is not set on %s, and with FastSchedule=0 Slurm asks the nodes. %s a CPU is assumed: give the real size with --set 'NodeName=%s RealMemory=MB'.",
			someNodes(bare), assumedMemoryPerCPU, fold(bare))
	default:
		l.notef("WARNING: RealMemory is not set on %s. As in Slurm each has 1 MB, so no job that needs more runs there: give the real size with --set 'NodeName=%s RealMemory=MB'.",
			someNodes(bare), fold(bare))
	}
}
