package sim

import "dryrack.example/dryrack/models"

func (c *Cluster) checkNode(j *Job, node int) {
	if node < 0 || node >= len(c.free.nodes) {
		c.fail(j, "given node number %d of %d", node, len(c.free.nodes))
	}
	if !j.demand.allowsNode(node) {
		c.fail(j, "given node %s, which is outside its partition or its constraints", c.config.Cluster.Nodes[node].Name)
	}
}

// checkShares checks that each share of j names things that exist and that j may use.
func (c *Cluster) checkShares(j *Job) {
	for i := range j.allocation {
		s := &j.allocation[i]
		c.checkNode(j, s.Node)
		node := &c.config.Cluster.Nodes[s.Node]
		switch {
		case c.free.nodes[s.Node].closed:
			c.fail(j, "given node %s, which is down", node.Name)
		case !s.Covers(models.Resources{}):
			c.fail(j, "given a negative amount on node %s", node.Name)
		case s.GPUs == 0:
		case s.Group < 0 || s.Group >= len(node.GPUs) || s.Slot < 0 || s.Slot >= node.GPUs[s.Group].Count:
			c.fail(j, "given a GPU that node %s does not have", node.Name)
		case !c.free.Allows(s.Node, s.Group, j.demand) && !j.demand.asked.Exclusive:
			c.fail(j, "given a %s, but it asked for %s", node.GPUs[s.Group].Type.Name, j.spec.GPUType)
		case s.GPUs > models.GPU && s.GPUs.Fraction() != 0:
			c.fail(j, "given %s in one share: a fraction needs a share of its own", s.GPUs)
		}
	}
}

// checkCovers checks that j gets what it asked for.
func (c *Cluster) checkCovers(j *Job) {
	d := j.demand
	if gpus := j.allocation.GPUs(); j.spec.Training.Elastic() && gpus != d.total.GPUs && d.request.GPUs.Fraction() == 0 && !d.whole {
		if d = c.Sized(j, gpus.Whole()); d == nil {
			c.fail(j, "given %s, but it runs on %d to %d", gpus, max(j.spec.Training.MinGPUs, 1), j.spec.Training.MaxGPUs)
		}
	}
	var sum models.Resources
	nodes, fractions := 0, 0
	for i := range j.allocation {
		s := &j.allocation[i]
		sum = sum.Plus(s.Resources)
		if i == 0 || s.Node != j.allocation[i-1].Node {
			nodes++
		}
		if s.GPUs.Fraction() != 0 {
			fractions++
		}
	}
	allowed := 0
	if d.request.GPUs.Fraction() != 0 {
		allowed = max(d.request.Nodes, 1)
	}
	switch {
	case nodes == 0:
		c.fail(j, "started on no node")
	case !sum.Covers(d.total):
		c.fail(j, "given %s, but it needs %s", sum, d.total)
	case fractions > allowed:
		c.fail(j, "given its GPUs in %d fractions", fractions)
	case d.request.Nodes > 0 && nodes != d.request.Nodes:
		c.fail(j, "given %d nodes, but it asked for %d", nodes, d.request.Nodes)
	}
}

// checkNotOverdrawn checks the nodes from which j's allocation was just taken.
func (c *Cluster) checkNotOverdrawn(j *Job) {
	for i := range j.allocation {
		s := &j.allocation[i]
		ok := c.free.nodes[s.Node].Covers(models.Resources{})
		if s.GPUs > 0 {
			b := c.free.layout.firstBank[s.Node] + s.Group
			ok = ok && c.free.idle[b] >= 0 && c.free.used(b, s.Slot) <= models.GPU
		}
		if !ok {
			c.fail(j, "given %s on node %s, which does not have that free", s.Resources, c.config.Cluster.Nodes[s.Node].Name)
		}
	}
}
