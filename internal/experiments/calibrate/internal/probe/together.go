package probe

import (
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/driver"
	"dryrack.example/dryrack/internal/experiments/calibrate/internal/samples"
)

// together times what needs several GPUs. One thread drives them all, and changes its context as it goes.
func (c *child) together() {
	c.Pace.Repeats = max(c.Pace.Repeats/3, 5)
	c.withRigs(largeCopy, func(rigs []*rig) {
		work := float64(largeCopy)
		for _, r := range rigs {
			work = min(work, float64(r.large))
			r.use()
			r.warm()
		}
		c.send(message{Step: "copies on all GPUs at once"})
		for _, way := range [][2]samples.Probe{{samples.AllIn, samples.In}, {samples.AllOut, samples.Out}} {
			c.atOnce(rigs, func(i int) (samples.Series, func()) {
				return samples.Series{Probe: way[0], Work: work}, func() { rigs[i].issue(samples.Op{Kind: way[1], Work: work}) }
			})
		}
		c.send(message{Step: "copies between GPUs"})
		for i, to := range rigs[1:] {
			for size := work; size >= 4096 && (i == 0 || size == work); size /= 16 {
				rigs[0].batches(rigs[0].toPeer(samples.Peer, to, size))
			}
		}
		c.atOnce(rigs, func(i int) (samples.Series, func()) { return rigs[i].toPeer(samples.Ring, rigs[(i+1)%len(rigs)], work) })
	})
}

// toPeer opens the way to another GPU, and returns a copy along it. It leaves r's context current.
func (r *rig) toPeer(probe samples.Probe, to *rig, work float64) (samples.Series, func()) {
	to.reach(r)
	s := samples.Series{Probe: probe, To: &to.gpu.Index, Work: work, Staged: !r.reach(to)}
	return s, func() {
		must(r.cu.CopyPeer(to.b, to.context, r.a, r.context, uint64(work), r.streams[0]), "cuMemcpyPeerAsync")
	}
}

// reach turns on direct access to another GPU, and reports whether there is any. It lasts only as long as the context.
func (r *rig) reach(to *rig) bool {
	var can int32
	r.use()
	must(r.cu.CanReach(&can, r.device, to.device), "cuDeviceCanAccessPeer")
	if can == 0 {
		return false
	}
	result := r.cu.EnablePeer(to.context, 0)
	return result == 0 || result == driver.PeerIsOn
}

// atOnce has every GPU make its copy at the same time. Each is timed by its own events, and goes on copying
// afterwards, so that none is timed on links that the others have left.
func (c *child) atOnce(rigs []*rig, plan func(i int) (samples.Series, func())) {
	const timed = 4
	series, copies := make([]samples.Series, len(rigs)), make([]func(), len(rigs))
	for i := range rigs {
		series[i], copies[i] = plan(i)
	}
	for repeat := range c.Pace.Repeats + 1 {
		for n := range 2*timed + 1 {
			for i, r := range rigs {
				r.use()
				switch copies[i](); n {
				case 0: // the first copy lets the others get going
					r.begin()
				case timed:
					r.stop(1)
				}
			}
		}
		for i, r := range rigs {
			r.use()
			if seconds := r.elapsed(0); repeat > 0 {
				series[i].Seconds = append(series[i].Seconds, seconds/timed)
			}
			must(r.cu.Synchronize(), "cuCtxSynchronize")
		}
		c.send(message{})
	}
	for i, r := range rigs {
		r.report(series[i])
	}
}
