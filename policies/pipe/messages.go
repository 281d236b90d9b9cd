package pipe

import (
	"encoding/json"
	"time"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim"
)

// These types are the protocol. They are apart from the engine's, so that a field added there is not sent by accident.

type amounts struct {
	GPUs   models.GPUs  `json:"milli_gpus"`
	CPUs   models.CPUs  `json:"milli_cpus"`
	Memory models.Bytes `json:"memory_bytes"`
}

type share struct {
	Node *int `json:"node"`
	amounts
	Group int `json:"group,omitempty"`
	Slot  int `json:"slot,omitempty"`
}

func sharesOf(a sim.Allocation) (shares []share) {
	for i := range a {
		shares = append(shares, share{&a[i].Node, amounts(a[i].Resources), a[i].Group, a[i].Slot})
	}
	return shares
}

type clusterMessage struct {
	Type        string           `json:"type"`
	Protocol    int              `json:"protocol"`
	Seed        uint64           `json:"seed"`
	Epoch       int64            `json:"epoch_unix_s"`
	RestartCost time.Duration    `json:"restart_cost_ns"`
	Nodes       []node           `json:"nodes"`
	Partitions  map[string][]int `json:"partitions"`
}

type node struct {
	Name string `json:"name"`
	amounts
	Groups   []gpuGroup `json:"groups"`
	Features []string   `json:"features"`
}

type gpuGroup struct {
	Type   string       `json:"type"`
	Count  int          `json:"count"`
	Memory models.Bytes `json:"memory_bytes"`
}

func describeCluster(c *sim.Cluster) clusterMessage {
	m := clusterMessage{Type: "cluster", Protocol: protocol, Seed: c.Seed(), Epoch: c.Epoch(), RestartCost: c.RestartCost(), Partitions: map[string][]int{}}
	for _, n := range c.Hardware().Nodes {
		groups := []gpuGroup{}
		for _, g := range n.GPUs {
			groups = append(groups, gpuGroup{g.Type.Name, g.Count, g.Type.Memory})
		}
		m.Nodes = append(m.Nodes, node{n.Name, amounts(n.Resources()), groups, append([]string{}, n.Features...)})
	}
	for _, p := range c.Hardware().Partitions {
		m.Partitions[p.Name] = append([]int{}, p.Nodes...)
	}
	return m
}

// standing closes every message after which something else may be free.
type standing struct {
	Free   amounts  `json:"free"`
	Fits   []int    `json:"fits"`
	Shadow *opening `json:"head_earliest,omitempty"`
}

type turnMessage struct {
	Type      string      `json:"type"`
	Turn      int         `json:"turn"`
	Now       models.Time `json:"now_ns"`
	Waited    float64     `json:"waited_s"`
	Ended     []status    `json:"ended,omitempty"`
	Arrived   []status    `json:"arrived,omitempty"`
	Withdrawn []status    `json:"withdrawn,omitempty"`
	Running   []status    `json:"running,omitempty"`
	Down      []int       `json:"down,omitzero"`
	standing
}

// status is all about a job that can change.
type status struct {
	Job       int            `json:"job"`
	State     string         `json:"state"`
	Rank      int            `json:"rank"`
	Limit     time.Duration  `json:"limit_ns"`
	Ran       time.Duration  `json:"ran_ns,omitempty"`
	Done      time.Duration  `json:"done_ns,omitempty"`
	Remaining *time.Duration `json:"remaining_ns,omitempty"`
	*period
	New *description `json:"new,omitempty"`
}

type period struct {
	Start  models.Time `json:"start_ns"`
	Due    models.Time `json:"due_ns"`
	Shares []share     `json:"shares"`
}

type description struct {
	ID        string      `json:"id"`
	User      string      `json:"user"`
	Account   string      `json:"account,omitempty"`
	Submit    models.Time `json:"submit_ns"`
	Demand    int         `json:"demand"`
	Needs     amounts     `json:"needs"`
	Parts     []part      `json:"parts,omitempty"`
	Units     int         `json:"units"`
	GPUType   string      `json:"gpu_type,omitempty"`
	Partition string      `json:"partition,omitempty"`
	Name      string      `json:"name,omitempty"`
	QOS       string      `json:"qos,omitempty"`
	Nice      int         `json:"nice,omitempty"`
	Training  *training   `json:"training,omitempty"`
}

type part struct {
	Nodes int `json:"nodes"`
	amounts
}

type training struct {
	Model    string        `json:"model,omitempty"`
	Label    string        `json:"label,omitempty"`
	Batch    int           `json:"batch,omitempty"`
	Steps    float64       `json:"steps,omitempty"`
	MinGPUs  int           `json:"min_gpus,omitempty"`
	MaxGPUs  int           `json:"max_gpus,omitempty"`
	Deadline models.Time   `json:"deadline_ns,omitempty"`
	Weight   float64       `json:"weight,omitempty"`
	Estimate time.Duration `json:"estimate_ns,omitempty"`
	DataSet  string        `json:"data_set,omitempty"`
	Input    models.Bytes  `json:"input_bytes,omitempty"`
}

func describeJob(j *sim.Job, demand int) *description {
	d, o := j.Demand(), j.Options()
	m := &description{
		ID: j.ID(), User: j.User(), Account: j.Account(), Submit: j.Submit(), Demand: demand, Needs: amounts(d.Total()),
		GPUType: d.Request().GPUType, Partition: d.Request().Partition, Name: o.Name, QOS: o.QOS, Nice: o.Nice,
	}
	m.Units, _ = d.Units()
	for _, p := range d.Parts() {
		if p != (sim.Part{Nodes: 1, Each: d.Total()}) || len(d.Parts()) > 1 {
			m.Parts = append(m.Parts, part{p.Nodes, amounts(p.Each)})
		}
	}
	if t := j.Training(); t != nil {
		m.Training = &training{t.Model, t.Label, t.Batch, t.Steps, t.MinGPUs, t.MaxGPUs, t.Deadline, t.Weight, t.Estimate, t.DataSet, t.Input}
	}
	return m
}

type statusReply struct {
	Type   string `json:"type"`
	Status status `json:"status"`
	standing
}

// answer is the reply to a question.
type answer struct {
	Type  string `json:"type"`
	Value any    `json:"value"`
}

type freeNode struct {
	amounts
	Up   bool  `json:"up"`
	Idle []int `json:"idle_gpus"`
}

type opening struct {
	At   models.Time `json:"at_ns"`
	Free amounts     `json:"free"`
}

type ending struct {
	Type   string      `json:"type"`
	Now    models.Time `json:"now_ns"`
	Waited float64     `json:"waited_s"`
	Error  string      `json:"error,omitempty"`
}

func (e ending) line() []byte {
	line, _ := json.Marshal(e) // strings and finite numbers cannot fail
	return append(line, '\n')
}
