package balancer

import (
	"slices"

	"dryrack.example/dryrack/models"
	"dryrack.example/dryrack/sim/device"
)

func (f *feeder) feed(r *device.Run) {
	for more := true; more; {
		more = f.next(r)
	}
}

// next issues one wave, if it is time for one. Warm waves keep pace with cold ones, so that both the link
// and the multiprocessors have work to the end.
func (f *feeder) next(r *device.Run) bool {
	warm, cold := &f.warm, &f.cold
	if len(warm.left)+len(cold.left) == 0 || warm.waves+cold.waves == len(f.waves) {
		return false
	}
	depth := min(3, len(f.waves))
	if f.streaming || !f.Free {
		depth = max(len(f.waves)-2, depth)
	}
	mayWarm, mayCold := len(warm.left) > 0 && warm.waves < 2, len(cold.left) > 0 && cold.waves < depth
	behind := float64(len(warm.left))*float64(cold.total)*(1-f.lead) - (float64(len(cold.left))-f.lead*float64(cold.total))*float64(warm.total)
	room := f.room(r)
	// While memory is short, warm waves go on, because the pieces that they finish can be evicted.
	short := len(cold.left) > 0 && room < (float64(min(cold.each, len(cold.left)))*(1+f.made())+2*float64(warm.each)*f.made())*float64(f.piece)
	switch {
	case mayWarm && short && f.issue(r, warm, max(room/2, min(room, float64(f.task.Footprint(f.piece)-f.piece))), 2):
	case mayWarm && (len(cold.left) == 0 || behind >= 0 && (f.lead == 0 || cold.waves > 0)) && f.issue(r, warm, room, 2):
	case mayCold && f.issue(r, cold, room, depth):
	case warm.waves+cold.waves > 0:
		return false
	case len(warm.left) > 0 && f.issue(r, warm, room, 1):
	case len(warm.left) > 0: // the input leaves no room to work in
		last := len(warm.left) - 1
		r.Evict(warm.left[last])
		cold.left, warm.left = append(cold.left, warm.left[last]), warm.left[:last]
		cold.total, cold.each = cold.total+1, max(cold.each, 1)
	default:
		return false
	}
	return true
}

// room returns the memory that is free, or would be without the pieces that have run.
func (f *feeder) room(r *device.Run) float64 {
	return float64(f.reserved-r.Used(f.gpu)) + float64(len(f.warm.done)+len(f.cold.done))*float64(f.piece-1)
}

// issue issues a wave from b within room, as one of depth at a time, and reports whether it could.
func (f *feeder) issue(r *device.Run, b *batch, room float64, depth int) bool {
	piece, count := float64(f.piece), min(b.each, len(b.left))
	made := f.made()
	if f.kept+float64(count)*piece*f.task.Carried <= f.keep || f.keep >= float64(len(f.own))*piece*f.task.Carried {
		made = f.task.Intermediate
	}
	// What sub-tasks make may displace input only as far as input is still to come: waves shrink towards the end.
	if allowed := (f.slack - f.kept + float64(len(f.cold.left))*piece) / made; f.Split && f.flying+float64(count)*piece > allowed {
		count = min(count, int(min(allowed/float64(depth), allowed-f.flying)/piece))
		if count < 1 && f.flying > 0 {
			return false
		}
		count = max(count, 1)
	}
	var need models.Bytes
	for i, p := range b.left[:count] {
		more := r.Needs(p, f.gpu)
		if float64(need+more) > room && (i > 0 || f.flying > 0) {
			count = i
			break
		}
		need += more
	}
	if count == 0 || count < min(b.each, len(b.left), f.lanes) && f.flying > 0 || !f.makeRoom(r, need) {
		return false
	}
	pieces := b.left[:count]
	after := f.settleCarried(r, pieces)
	slot := slices.IndexFunc(f.waves, func(w wave) bool { return w.running == 0 })
	lanes := min(f.lanes, count)
	f.batch = f.batch[:0]
	for lane := range lanes {
		f.batch = append(f.batch, device.SubTask{GPU: f.gpu, Stream: 1 + slot*f.lanes + lane, Pieces: pieces[lane*count/lanes : (lane+1)*count/lanes], After: after})
	}
	r.Issue(f.order, f.batch...)
	f.waves[slot], f.flying = wave{b, lanes}, f.flying+float64(count)*piece
	b.left, b.waves = b.left[count:], b.waves+1
	return true
}

// makeRoom evicts the pieces that came last, and then the warm ones that ran first, so the same ones stay in each iteration.
func (f *feeder) makeRoom(r *device.Run, need models.Bytes) bool {
	for f.reserved-r.Used(f.gpu) < need {
		switch last := len(f.cold.done) - 1; {
		case last >= 0:
			r.Evict(f.cold.done[last])
			f.cold.done = f.cold.done[:last]
		case len(f.warm.done) > 0:
			r.Evict(f.warm.done[0])
			f.warm.done = f.warm.done[1:]
		default:
			return false
		}
	}
	return true
}

// settleCarried decides whether what pieces carry to the next iteration stays on the GPU.
func (f *feeder) settleCarried(r *device.Run, pieces []int) device.After {
	if !f.Free {
		return device.SpillAll
	} else if f.task.Carried == 0 {
		return device.Keep
	}
	each := float64(f.piece) * f.task.Carried
	for _, p := range pieces {
		if r.Kept(p) {
			f.kept -= each
		}
	}
	if more := float64(len(pieces)) * each; f.keep > 0 && f.kept+more <= f.keep+1 {
		f.kept += more
		return device.Keep
	}
	return device.Spill
}

func (f *feeder) landed(e device.Ended) {
	w := &f.waves[(e.Stream-1)/f.lanes]
	if w.running--; w.running == 0 {
		w.of.waves--
	}
	w.of.done = append(w.of.done, e.Pieces...)
	if f.flying -= float64(len(e.Pieces)) * float64(f.piece); f.warm.waves+f.cold.waves == 0 {
		f.flying = 0
	}
}
