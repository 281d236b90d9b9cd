// Package timers is the event queue: a typed binary heap whose timers can be moved or cancelled.
package timers

import "dryrack.example/dryrack/models"

// Timer is one event, embedded in whatever it belongs to. Its zero value is not set.
type Timer[T any] struct {
	Owner T
	place int // its index in the heap, plus one
}

// Heap gives out timers by time, and among equal times in the order they were set.
type Heap[T any] struct {
	entries []entry[T]
	serial  uint64
}

type entry[T any] struct {
	at     models.Time
	serial uint64
	timer  *Timer[T]
}

func (e *entry[T]) before(o *entry[T]) bool {
	return e.at < o.at || e.at == o.at && e.serial < o.serial
}

// Set makes t due at the given time, whether or not it was set.
func (h *Heap[T]) Set(t *Timer[T], at models.Time) {
	if t.place == 0 {
		h.entries = append(h.entries, entry[T]{})
		t.place = len(h.entries)
	}
	h.serial++
	h.settle(t.place-1, entry[T]{at, h.serial, t})
}

// Cancel unsets t.
func (h *Heap[T]) Cancel(t *Timer[T]) {
	if t.place == 0 {
		return
	}
	hole, last := t.place-1, len(h.entries)-1
	moved := h.entries[last]
	h.entries[last] = entry[T]{}
	h.entries, t.place = h.entries[:last], 0
	if hole < last {
		h.settle(hole, moved)
	}
}

// Next returns when the first timer is due, or Never.
func (h *Heap[T]) Next() models.Time {
	if len(h.entries) == 0 {
		return models.Never
	}
	return h.entries[0].at
}

// Pop unsets the first timer and returns its owner.
func (h *Heap[T]) Pop() T {
	t := h.entries[0].timer
	h.Cancel(t)
	return t.Owner
}

// settle moves the hole up or down until e belongs in it.
func (h *Heap[T]) settle(hole int, e entry[T]) {
	for hole > 0 && e.before(&h.entries[(hole-1)/2]) {
		h.put(hole, h.entries[(hole-1)/2])
		hole = (hole - 1) / 2
	}
	for child := 2*hole + 1; child < len(h.entries); child = 2*hole + 1 {
		if child+1 < len(h.entries) && h.entries[child+1].before(&h.entries[child]) {
			child++
		}
		if !h.entries[child].before(&e) {
			break
		}
		h.put(hole, h.entries[child])
		hole = child
	}
	h.put(hole, e)
}

func (h *Heap[T]) put(i int, e entry[T]) {
	h.entries[i] = e
	e.timer.place = i + 1
}
