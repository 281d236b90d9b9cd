package balancer

import (
	"cmp"
	"math"
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

// feeder keeps one GPU's link and multiprocessors busy with its pieces, within its memory. It issues waves: one
// sub-task for each kernel that fits on the GPU at once, each wave on a group of streams of its own.
type feeder struct {
	*crew
	gpu   int
	lanes int
	order device.Order
	// launch and latency are the GPU's, in seconds.
	launch, latency float64

	// density is the mean cost of its bytes, as far as is known.
	density float64
	// own is its pieces. Those early in it stay on the GPU longest.
	own []int
	// mixed says that own was shuffled, and streaming that it does not fit in reserved.
	mixed, streaming bool
	reserved         models.Bytes
	// slack is the memory for what sub-tasks make, once all the input is in. Of the carried data, kept is on the GPU and keep may be.
	slack, kept, keep float64

	// warm pieces are on the GPU and cold ones are not.
	warm, cold batch
	waves      []wave
	// flying is the bytes of input in the waves.
	flying float64
	// lead is the share of the cold pieces that may be left when the warm ones are done. It is 0 if the iteration waits for computing.
	lead float64
	// delivery is the seconds that a cold byte takes to arrive.
	delivery float64
}

// batch is the warm or the cold pieces of an iteration.
type batch struct {
	// left is those not yet issued, of total, and done those that ran and are still on the GPU.
	left, done, store []int
	total             int
	// each is the pieces in a wave, and waves those in flight.
	each, waves int
}

type wave struct {
	of      *batch
	running int
}

func (f *feeder) start(c *crew, gpu int) {
	g := c.gpus[gpu]
	streams := cmp.Or(c.Streams, max(8, 4*g.Lanes))
	*f = feeder{crew: c, gpu: gpu, density: 1, lanes: min(g.Lanes, streams), launch: g.Type.LaunchCost.Seconds(), latency: g.Type.CopyLatency.Seconds()}
	f.waves = make([]wave, streams/f.lanes)
	if c.Reorder && streams > g.Type.WorkQueues {
		f.order = device.BreadthFirst
	}
}

// grain returns the bytes whose kernels take as long as the host takes to launch a wave.
func (f *feeder) grain() float64 {
	return f.gpus[f.gpu].Speed * f.launch * float64(f.task.Kernels*f.lanes) / max(f.density, 0.1)
}

// working returns the least memory for what sub-tasks make, at full speed: that of two waves.
func (f *feeder) working() float64 {
	piece := float64(max(f.piece, 1))
	return 2 * max(float64(f.lanes), math.Ceil(1.25*f.grain()/piece)) * (piece*f.made() + min(math.Ceil(f.made()), 1)*piece/1e6)
}

// wants returns the memory, beside the state, in which a share runs at full speed.
func (f *feeder) wants(share float64) float64 {
	working := share
	if f.Split {
		working = min(share, max(share/8, 16*f.grain(), float64(4*f.lanes)*float64(f.piece)))
	}
	return share*(1+f.task.Carried) + working*f.task.Intermediate
}

func (f *feeder) reserve(r *device.Run, margin float64) {
	if f.reserved = 0; len(f.own) > 0 {
		// Each piece's needs are rounded up to a byte.
		want := f.wants(float64(len(f.own))*float64(f.piece)*margin) + 2*margin*float64(len(f.own))
		f.reserved = min(f.task.State+models.Bytes(min(want, 1<<61))+1, r.Available(f.gpu))
		f.reserved = max(f.reserved, r.Used(f.gpu))
	}
	r.Reserve(f.gpu, f.reserved)
}

// lineUp sorts the pieces into warm and cold, and returns what they ask of the GPU.
func (f *feeder) lineUp(r *device.Run) (l load) {
	share := float64(len(f.own)) * float64(f.piece)
	f.slack = float64(f.reserved-f.task.State) - share
	working := min(share*f.made(), f.working())
	f.streaming = len(f.own) > 0 && f.slack < working
	if over := -f.slack; over > 4*working && over/float64(f.gpus[f.gpu].CopyRate) > 1.3*share*f.density/f.gpus[f.gpu].Speed {
		// The link is what counts, so room for input is worth more than launches.
		working = min(working, max(over/50, 2*float64(f.lanes)*float64(f.piece)*f.made()))
	}
	if f.keep = 0; f.Free && f.Affinity {
		f.keep = f.slack - (f.wants(share) - share*(1+f.task.Carried))
		if f.keep < share*f.task.Carried {
			f.keep -= max(share/16*f.task.Carried, working)
		}
	}
	f.slack = max(f.slack, working)
	if f.streaming && !f.mixed && r.Iteration() > 0 {
		f.own, f.mixed = mix(f.own, f.cost), true
	}
	warm, cold := f.warm.store[:0], f.cold.store[:0]
	for _, p := range f.own {
		// Under LRU, a scan that does not fit has evicted each piece before it comes round again.
		if f.streaming && !f.Cache && r.Holder(p) == f.gpu {
			r.Evict(p)
		}
		if r.Holder(p) == f.gpu {
			warm = append(warm, p)
			continue
		}
		if cold = append(cold, p); !r.Near(p, f.gpu) {
			l.sent += float64(f.piece)
		}
	}
	if f.streaming { // what is to be evicted runs first
		slices.Reverse(warm)
	}
	f.warm = batch{left: warm, store: warm, done: f.warm.done[:0], total: len(warm)}
	f.cold = batch{left: cold, store: cold, done: f.cold.done[:0], total: len(cold)}
	l.work, l.copied = share*f.density, float64(len(cold))*float64(f.piece)
	if r.Iteration() > 0 {
		l.copied += max(share*f.task.Carried-f.kept, 0)
	}
	return l
}

// size chooses the size of the waves.
func (f *feeder) size(l load) {
	computing, delivery := l.work/f.gpus[f.gpu].Speed, max(l.copying, l.sending)
	n := f.waveCount(l, computing)
	if f.lead, f.delivery = 0, delivery/max(l.copied, 1); delivery > computing {
		f.lead = min(1-computing/delivery, 0.25)
	}
	for _, b := range []*batch{&f.warm, &f.cold} {
		b.each = (b.total + n - 1) / n
		if b == &f.warm { // waves much smaller than cold ones would only cost launches
			b.each = max(b.each, min(b.total, int(2*f.grain()/float64(f.piece))))
		}
		if f.streaming && f.Split {
			fits := float64(f.reserved-f.task.State) / (1 + f.made()) / float64(f.piece)
			b.each = min(b.each, max(int(fits)/len(f.waves), f.lanes))
		}
	}
}

// waveCount returns the number of waves that hides most of the copying, or of the computing, behind the other.
func (f *feeder) waveCount(l load, computing float64) int {
	spills := f.made() > 0 && (!f.Free || f.task.Carried > 0 && f.keep < l.work/f.density*f.task.Carried)
	if !f.Split || l.copied == 0 && !spills {
		return 1
	}
	if spills {
		l.copying = max(l.copying, l.work/f.density*f.made()/float64(f.gpus[f.gpu].CopyRate))
	}
	calls, longest := float64((f.task.Kernels+1)*f.lanes), max(computing, l.copying, l.sending)
	if l.copied < 0.999*l.work/f.density {
		calls *= 2
	}
	n := min(longest/(2*calls*f.launch), float64(max(64, 1024/len(f.gpus)/f.lanes)))
	// Each wave adds a copy's latency to the link's time, and the stages but the longest show for one wave.
	if latency := f.latency * float64(f.lanes); latency > 0 {
		shown := computing + l.copying + l.sending - longest
		n = min(n, max(math.Sqrt(shown/latency), (longest/200+(longest-l.copying)/2)/latency))
	}
	if !(n >= 1) {
		return 1
	}
	return int(n)
}

// probe cuts warm work that is known to be long into waves, as finely as costs nothing, so that the cost of each part is learnt.
func (f *feeder) probe() {
	if n := int(min(float64(f.warm.total)*float64(f.piece)/(2*f.grain()), 16)); n > 1 && f.Split {
		f.warm.each = min(f.warm.each, max(f.warm.total/n, 1))
	}
}
