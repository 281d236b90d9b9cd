// Package survey reconstructs a cluster from what a log shows in use on each of its nodes.
package survey

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/hostlist"
	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/traces"
)

// Name is the cluster's name, as --cluster takes it.
const Name = "from-trace"

const origin = "reconstructed from the log: the nodes that it names, each with the most that was in use at once on a node of like name " +
	"and partitions; nodes that ran nothing are missing, and memory is not counted"

// ErrNoNodes says that the trace cannot describe a cluster.
var ErrNoNodes = errors.New("the trace does not say on which nodes most of its jobs ran: name a slurm.conf or another cluster, or export it with NodeList")

type node struct {
	changes    []change
	partitions map[string]bool
	gpuType    string
}

type change struct {
	at  models.Time
	by  models.Resources
	end bool
}

// Cluster returns the cluster that the records imply.
func Cluster(records *traces.Records) (*models.Cluster, error) {
	nodes, uses, unplaced := map[string]*node{}, map[string]int{}, 0
	for {
		j, rec, err := records.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for name := range strings.SplitSeq(j.Partition, ",") {
			uses[name]++
		}
		for _, run := range rec.Runs {
			if unplaced++; take(nodes, j, run) {
				unplaced -= 2
			}
		}
	}
	if unplaced >= 0 {
		return nil, ErrNoNodes
	}
	return build(nodes, uses), nil
}

// take notes a run on its nodes, and reports whether it names any.
func take(nodes map[string]*node, j *models.Job, run traces.Run) bool {
	names, err := hostlist.Expand(run.Nodes, models.MaxNodes)
	if err != nil || run.Nodes == "" {
		return false
	}
	held, count := cmp.Or(run.Held, j.Resources), len(names)
	// The log has totals only, so the split is taken as even, and the first nodes get the odd ones.
	share := func(units, i int) int { return (units + count - 1 - i) / count }
	for i, name := range names {
		n := nodes[name]
		if n == nil {
			n = &node{partitions: map[string]bool{}}
			nodes[name] = n
		}
		by := models.Resources{
			GPUs: models.GPUs(share((held.GPUs+models.GPU-1).Whole(), i)) * models.GPU,
			CPUs: models.CPUs(share(int((held.CPUs+models.CPU-1)/models.CPU), i)) * models.CPU,
		}
		n.changes = append(n.changes, change{run.Start, by, false}, change{max(run.End, run.Start+1), by, true})
		n.partitions[j.Partition] = true
		if !strings.Contains(j.GPUType, "|") {
			n.gpuType = cmp.Or(n.gpuType, j.GPUType)
		}
	}
	return true
}

func (n *node) peak() (most models.Resources) {
	slices.SortFunc(n.changes, func(a, b change) int {
		if a.at == b.at && a.end != b.end {
			return map[bool]int{true: -1, false: +1}[a.end]
		}
		return cmp.Compare(a.at, b.at)
	})
	var used models.Resources
	for _, c := range n.changes {
		if c.end {
			used = used.Minus(c.by)
		} else {
			used = used.Plus(c.by)
			most = larger(most, used)
		}
	}
	return most
}

func larger(a, b models.Resources) models.Resources {
	return models.Resources{GPUs: max(a.GPUs, b.GPUs), CPUs: max(a.CPUs, b.CPUs)}
}

// kind is what nodes that are taken to be alike have in common.
func (n *node) kind(name string) string {
	return strings.TrimRight(name, "0123456789") + "\n" + strings.Join(slices.Sorted(maps.Keys(n.partitions)), ",")
}

func build(nodes map[string]*node, uses map[string]int) *models.Cluster {
	c := &models.Cluster{Name: Name, Origin: origin, IgnoreMemory: true}
	names := slices.SortedFunc(maps.Keys(nodes), hostlist.Compare)
	most, typeOf, types := map[string]models.Resources{}, map[string]string{}, map[string]*models.GPUType{}
	for _, name := range names {
		n, kind := nodes[name], nodes[name].kind(name)
		most[kind], typeOf[kind] = larger(most[kind], n.peak()), cmp.Or(typeOf[kind], n.gpuType)
	}
	members := map[string][]int{}
	for i, name := range names {
		n, kind := nodes[name], nodes[name].kind(name)
		c.Nodes = append(c.Nodes, models.Node{Name: name, CPUs: most[kind].CPUs})
		if gpus, product := most[kind].GPUs.Whole(), cmp.Or(n.gpuType, typeOf[kind], "gpu"); gpus > 0 {
			if types[product] == nil {
				types[product] = new(*models.Preset("cnic-p100").GPUTypes()[0])
				types[product].Name, types[product].Origin = product, "assumed to be those of p100-pcie"
			}
			c.Nodes[i].GPUs = []models.GPUGroup{{Type: types[product], Count: gpus}}
		}
		for partition := range n.partitions {
			members[partition] = append(members[partition], i)
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(uses[b]-uses[a], strings.Compare(a, b)) }) {
		if len(members[name]) > 0 && name != "" {
			c.Partitions = append(c.Partitions, models.Partition{Name: name, Nodes: members[name]})
		}
	}
	return c
}
