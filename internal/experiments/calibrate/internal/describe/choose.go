package describe

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
	"dryrack.example/dryrack/models"
)

// Shape is what the user says of the cluster. Zero leaves it to the evidence.
type Shape struct {
	Nodes, GPUs int
	// GPU is the type for sources that name none.
	GPU evidence.Product
}

// kind is one sort of node.
type kind struct {
	gpus  []evidence.Product
	count map[evidence.Product]int
	host  samples.Host
	nodes int
	// origin says where the count of GPUs comes from.
	origin string
	layout choices
}

// choices has the finding taken for each figure of one thing.
type choices map[string]evidence.Finding

// plan is the cluster before it is written.
type plan struct {
	*evidence.Evidence
	kinds            []*kind
	products         []evidence.Product
	gpus             map[evidence.Product]choices
	network, storage choices
	networkPreset    string
	// unnamed is the type for sources that name none. It is also the placeholder if it is only a guess.
	unnamed, placeholder evidence.Product
}

func newPlan(e *evidence.Evidence, shape Shape) (*plan, error) {
	p := &plan{Evidence: e, gpus: map[evidence.Product]choices{}}
	if err := p.chooseKinds(shape); err != nil {
		return nil, err
	}
	for _, k := range p.kinds {
		k.layout = p.choose(evidence.Layout, func(of evidence.Product) bool { return k.count[of] > 0 })
		for _, product := range k.gpus {
			if !slices.Contains(p.products, product) {
				p.products = append(p.products, product)
				p.gpus[product] = p.choose(evidence.GPU, func(of evidence.Product) bool { return of == product && of != p.placeholder })
				p.completeGPU(product)
			}
		}
	}
	if shape.GPU.Name != "" && !slices.Contains(p.products, shape.GPU) {
		p.Notef("--gpu-type %s is not used, since the files name their GPUs.", shape.GPU.Name)
	}
	always := func(evidence.Product) bool { return true }
	p.network, p.storage = p.choose(evidence.Network, always), p.choose(evidence.Storage, always)
	p.completeNetwork()
	p.completeStorage()
	return p, nil
}

func named(e *evidence.Evidence) (products []evidence.Product) {
	for _, m := range e.Machines {
		for _, product := range m.GPUs {
			if product.Name != "" && !slices.Contains(products, product) {
				products = append(products, product)
			}
		}
	}
	return products
}

func onlyProduct(e *evidence.Evidence) evidence.Product {
	if products := named(e); len(products) == 1 {
		return products[0]
	}
	return evidence.Product{}
}

// chooseKinds makes one kind of node for each set of GPU types. Sources that name no GPU are of the one type that
// the others name. If those name several, nothing says which, and they are left out.
func (p *plan) chooseKinds(shape Shape) error {
	if p.unnamed = cmp.Or(shape.GPU, onlyProduct(p.Evidence)); p.unnamed.Name == "" && len(named(p.Evidence)) == 0 {
		p.placeholder = evidence.Identify("p100-pcie", 0)
		p.unnamed = p.placeholder
		p.Notef("No file names the GPU, so it is the preset p100-pcie, with none of the files' readings. Name it with --gpu-type, or add the output of nvidia-smi -q -x.")
	}
	for _, m := range p.Machines {
		if p.unnamed.Name == "" && slices.Contains(m.GPUs, p.unnamed) {
			p.Notef("%s names no GPU, and the other files name several, so it is not used. Say which with --gpu-type.", m.Source)
		} else if len(m.GPUs) > 0 {
			p.addMachine(m)
		}
	}
	if len(p.kinds) == 0 {
		preset := models.Preset("cnic-p100")
		has := preset.Nodes[0].Resources()
		p.addMachine(evidence.Machine{GPUs: make([]evidence.Product, has.GPUs.Whole()), Nodes: len(preset.Nodes)})
		p.kinds[0].origin = "kept from the preset " + preset.Name
		p.Notef("No file describes a node, so the numbers of nodes and GPUs are those of %s. Set them with --nodes and --gpus.", preset.Name)
	} else if len(p.kinds) > 1 {
		p.Notef("The files describe %d kinds of node, and the cluster has each of them.", len(p.kinds))
	}
	slices.SortFunc(p.kinds, func(a, b *kind) int { return strings.Compare(fmt.Sprint(a.gpus), fmt.Sprint(b.gpus)) })
	if 0 < shape.Nodes && shape.Nodes < len(p.kinds) {
		return fmt.Errorf("--nodes %d is too few for the %d kinds of node in the files: raise it, or give the files of one kind", shape.Nodes, len(p.kinds))
	}
	for i, k := range p.kinds {
		if shape.Nodes > 0 {
			k.nodes = (shape.Nodes + len(p.kinds) - 1 - i) / len(p.kinds)
		}
		if shape.GPUs > 0 && len(k.gpus) > 1 {
			return fmt.Errorf("--gpus cannot resize a node that has both %s and %s: change the counts in the file", k.gpus[0].Name, k.gpus[1].Name)
		} else if shape.GPUs > 0 && shape.GPUs != k.count[k.gpus[0]] {
			// What was seen of the host, and of the paths between GPUs, is of another size of node.
			k.count[k.gpus[0]], k.origin, k.host = shape.GPUs, "given with --gpus", samples.Host{}
			for i, f := range p.Findings {
				if f.Part == evidence.Layout && f.Key == "sockets" && f.Value == 1 {
					p.Findings[i].Key = ""
				}
			}
		}
	}
	return nil
}

func (p *plan) addMachine(m evidence.Machine) {
	k := &kind{count: map[evidence.Product]int{}, host: m.Host, nodes: m.Nodes, origin: "reported by " + m.Source}
	for _, product := range m.GPUs {
		k.count[cmp.Or(product, p.unnamed)]++
	}
	k.gpus = slices.SortedFunc(maps.Keys(k.count), func(a, b evidence.Product) int { return strings.Compare(a.Name, b.Name) })
	// A source may show only some of a node's GPUs.
	for i, old := range p.kinds {
		within := func(a, b *kind) bool {
			return !slices.ContainsFunc(a.gpus, func(g evidence.Product) bool { return b.count[g] == 0 })
		}
		if within(old, k) && len(old.gpus) < len(k.gpus) {
			p.kinds[i], old, k = k, k, old
		} else if !within(k, old) {
			continue
		}
		for product, n := range k.count {
			if n > old.count[product] && (len(old.gpus) == 1 || slices.Index(m.GPUs, evidence.Product{}) < 0) {
				old.count[product], old.origin = n, k.origin
			}
		}
		old.nodes, old.host = max(old.nodes, k.nodes), cmp.Or(old.host, k.host)
		return
	}
	p.kinds = append(p.kinds, k)
}

// choose takes the finding of the highest rank for each figure, and of equals the least flattering.
func (p *plan) choose(part evidence.Part, about func(evidence.Product) bool) choices {
	all := map[string][]evidence.Finding{}
	for _, f := range p.Findings {
		f.Of = cmp.Or(f.Of, p.unnamed)
		if f, usable := f.AsFigure(); usable && f.Part == part && about(f.Of) {
			all[f.Key] = append(all[f.Key], f)
		}
	}
	chosen := choices{}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		list, sign := all[key], 1
		if list[0].Unit == evidence.Seconds || key == "idle_power" || key == "busy_power" || key == "gpus_per_switch" {
			sign = -1
		}
		slices.SortFunc(list, func(a, b evidence.Finding) int {
			return cmp.Or(b.Rank-a.Rank, sign*cmp.Compare(a.Value, b.Value), strings.Compare(a.Source, b.Source))
		})
		best := list[0]
		chosen[key] = best
		for _, other := range list[1:] {
			if other.Rank == best.Rank && math.Abs(other.Value-best.Value) > 0.1*best.Value {
				p.Notef("The sources disagree on %s %s: %s is taken, from %s, and not %s, from %s.", part, key,
					evidence.Text(best.Value, best.Unit), best.Source, evidence.Text(other.Value, other.Unit), other.Source)
			}
		}
	}
	return chosen
}

// assume sets a figure that follows from others, unless it is known.
func (c choices) assume(key string, value float64, unit, format string, args ...any) {
	if _, known := c[key]; !known {
		c[key] = evidence.Finding{Key: key, Value: value, Unit: unit, Kind: models.Assumed, Source: fmt.Sprintf(format, args...)}
	}
}
