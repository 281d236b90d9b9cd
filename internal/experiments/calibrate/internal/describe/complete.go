package describe

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"dryrack.example/dryrack/internal/experiments/calibrate/internal/evidence"
	"dryrack.example/dryrack/internal/models/figure"
	"dryrack.example/dryrack/models"
)

// completeGPU brings the figures that were not found into line with those that were.
func (p *plan) completeGPU(product evidence.Product) {
	c, like := p.gpus[product], models.GPUPreset(cmp.Or(product.Preset, "p100-pcie"))
	if pinned, ok := c["pinned_bandwidth"]; ok {
		c.assume("pageable_bandwidth", pinned.Value/2, evidence.Bandwidth, "half of pinned")
	}
	fp32, measured := c["fp32"]
	switch share := c["multiprocessors"].Value / float64(like.Multiprocessors); {
	case product.Slice && share > 0:
		share = min(share, 1)
		for _, f := range figure.Of(like) {
			switch value, unit := f.Value(); f.Key {
			case "power_limit", "idle_power":
				value = cmp.Or(c[f.Key].Value, value)
				delete(c, f.Key)
				c.assume(f.Key, value*share, unit, "%.0f%% of the board's %.0f W, by multiprocessors", 100*share, value)
			case "fp64", "fp32", "fp16", "tensor", "memory_bandwidth":
				c.assume(f.Key, value*share, unit, "%.0f%% of a %s's, by multiprocessors", 100*share, like.Name)
			}
		}
		delete(c, "busy_power")
		c.assume("nvlink", 0, evidence.Bandwidth, "instances cannot use it")
	case product.Preset == "" && measured:
		p.Notef("The %s has no preset. Its fp64 and fp16 are not known, and it is taken to have no tensor cores: put in its data sheet's figures.", product.Name)
	case product.Preset == "":
		p.Notef("The %s has no preset, and its speed was not measured, so the figures marked kept are a p100-pcie's and may be far out. Put in its data sheet's, or run calibrate on it.", product.Name)
	case product.Preset != product.Name:
		p.Notef("The %s has no preset, so the figures marked kept are those of the %s, which has the same chip.", product.Name, like.Name)
		c.assume("nvlink", 0, evidence.Bandwidth, "no active link was seen")
		for key, value := range map[string]models.FLOPS{"fp64": like.FP64, "fp16": like.FP16, "tensor": like.Tensor} {
			if measured {
				c.assume(key, float64(value/like.FP32)*fp32.Value, evidence.FLOPS, "a %s's, scaled by fp32", like.Name)
			}
		}
	}
	limit := cmp.Or(c["power_limit"].Value, float64(like.PowerLimit))
	for _, key := range []string{"idle_power", "busy_power"} {
		// A reading can pass the limit for a moment, but not by this much.
		if f, ok := c[key]; ok && (f.Value > 1.25*limit || f.Value <= 0) {
			p.Notef("%s: %.0f W cannot be right for a %s with a limit of %.0f W, so it is not used.", f.Source, f.Value, product.Name, limit)
			delete(c, key)
		}
	}
	if busy, ok := c["busy_power"]; ok {
		busy.Source = fmt.Sprintf("%.0f W of %.0f W, by %s", busy.Value, limit, busy.Source)
		busy.Value, busy.Unit = min(busy.Value/limit, 1), evidence.Share
		c["busy_power"] = busy
	}
}

// completeNetwork picks the nearest preset, and shares an all-reduce between nodes over their adapters.
func (p *plan) completeNetwork() {
	c := p.network
	link, linkKnown := c["bandwidth"]
	if ring, ok := c["all_reduce"]; ok {
		most := cmp.Or(link.Value, float64(models.NetworkPreset("ndr").Bandwidth))
		needed := min(math.Ceil(ring.Value/most), float64(ring.Ranks))
		adapters := math.Inf(1)
		for _, k := range p.kinds {
			if needed > 1 {
				k.layout.assume("adapters", needed, "", "the fewest that could carry the all-reduce between nodes")
			}
			adapters = min(adapters, max(k.layout["adapters"].Value, 1), float64(ring.Ranks))
		}
		if ring.Value /= adapters; adapters > 1 {
			ring.Source += fmt.Sprintf(", over %g adapters", adapters)
		}
		if c["all_reduce"] = ring; ring.Value > most {
			p.Notef("The all-reduce between nodes, %s for each adapter, beats the link's %s, so the link is raised to it. Check the number of adapters.",
				models.Bandwidth(ring.Value), models.Bandwidth(most))
			delete(c, "bandwidth")
			c.assume("bandwidth", ring.Value, evidence.Bandwidth, "no less than the all-reduce")
		}
		names := models.NetworkNames() // the slowest first
		i := slices.IndexFunc(names, func(name string) bool { return float64(models.NetworkPreset(name).Bandwidth) >= ring.Value })
		p.networkPreset = names[(i+len(names))%len(names)]
	}
	if linkKnown {
		distance := func(name string) float64 {
			return math.Abs(math.Log(float64(models.NetworkPreset(name).Bandwidth) / link.Value))
		}
		p.networkPreset = slices.MinFunc(models.NetworkNames(), func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	}
}

// completeStorage describes a file system that was measured from outside as one controller of each kind.
func (p *plan) completeStorage() {
	const whole = "the whole file system, as measured from outside"
	c, like := p.storage, models.StoragePreset("parastor")
	if _, ok := c["index_rate"]; ok {
		c.assume("index_controllers", 1, "", whole)
	}
	if c["read"].Value+c["write"].Value > 0 {
		n := float64(like.DataControllers)
		c.assume("data_controllers", 1, "", whole)
		c.assume("protection", 1, protection, "a measured write has paid for it")
		c.assume("disks", n*float64(like.Disks), "", "all of %s's", like.Name)
		c.assume("read", n*float64(like.Read), evidence.Bandwidth, "all of %s's", like.Name)
		c.assume("write", n*float64(like.Write)/like.Protection.WriteCost(), evidence.Bandwidth, "all of %s's", like.Name)
		p.Notef("IOR gives what its own clients reached, so the whole file system may do more.")
	}
}

// protection is the unit of a number of replicas.
const protection = "replica"
