package sim

// CopyNode makes p equal to o on one node.
func (p *Pool) CopyNode(o *Pool, node int) {
	p.mustBeClone()
	if p.levels != nil {
		p.level(p.nodes[node].idle).Remove(node)
		p.level(o.nodes[node].idle).Add(node)
	}
	p.total = p.total.Minus(p.Free(node)).Plus(o.Free(node))
	p.nodes[node] = o.nodes[node]
	p.withCPUs.Put(node, o.withCPUs.Has(node))
	if p.shared == nil && o.shared != nil {
		p.shared = append(p.shared, o.shared...)
		clear(p.shared)
	}
	for b := p.layout.firstBank[node]; b < p.layout.firstBank[node+1]; b++ {
		if p.idle[b] = o.idle[b]; p.shared != nil {
			p.shared[b] = append(p.shared[b][:0], o.slots(b)...)
		}
	}
}
