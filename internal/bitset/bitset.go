// Package bitset holds sets of node numbers. A set is a bare slice, so that
// many can share one array and the operations inline into scheduling loops.
package bitset

import (
	"iter"
	"math/bits"
)

// Set is a set of small integers. Sets used together have the same length.
type Set []uint64

// Words returns the length of a set that can hold 0 to n-1.
func Words(n int) int { return (n + 63) / 64 }

// New returns an empty set that can hold 0 to n-1.
func New(n int) Set { return make(Set, Words(n)) }

// Full returns the set of 0 to n-1.
func Full(n int) Set {
	s := New(n)
	for i := range n {
		s.Add(i)
	}
	return s
}

// Of returns a set of the members, which can hold 0 to n-1.
func Of(n int, members []int) Set {
	s := New(n)
	for _, i := range members {
		s.Add(i)
	}
	return s
}

// Has reports whether i is in s.
func (s Set) Has(i int) bool { return s[i>>6]&(1<<(i&63)) != 0 }

// Add puts i in s.
func (s Set) Add(i int) { s[i>>6] |= 1 << (i & 63) }

// Remove takes i out of s.
func (s Set) Remove(i int) { s[i>>6] &^= 1 << (i & 63) }

// Put adds or removes i.
func (s Set) Put(i int, in bool) {
	if in {
		s.Add(i)
	} else {
		s.Remove(i)
	}
}

// Count returns the number of members.
func (s Set) Count() int {
	n := 0
	for _, w := range s {
		n += bits.OnesCount64(w)
	}
	return n
}

// CountBoth returns the number of members that s and o share.
func (s Set) CountBoth(o Set) int {
	n, o := 0, o[:len(s)]
	for i, w := range s {
		n += bits.OnesCount64(w & o[i])
	}
	return n
}

// Covers reports whether all members of o are in s.
func (s Set) Covers(o Set) bool {
	o = o[:len(s)]
	for i, w := range s {
		if o[i]&^w != 0 {
			return false
		}
	}
	return true
}

// SetBoth makes s the members that a and b share.
func (s Set) SetBoth(a, b Set) {
	a, b = a[:len(s)], b[:len(s)]
	for i := range s {
		s[i] = a[i] & b[i]
	}
}

// AddAll puts the members of o in s.
func (s Set) AddAll(o Set) {
	for i := range s {
		s[i] |= o[i]
	}
}

// RemoveAll takes the members of o out of s.
func (s Set) RemoveAll(o Set) {
	for i := range s {
		s[i] &^= o[i]
	}
}

// Next returns the first member from i on, or -1.
func (s Set) Next(i int) int {
	for w := i >> 6; w < len(s); w++ {
		if rest := s[w] >> (i & 63); rest != 0 {
			return i + bits.TrailingZeros64(rest)
		}
		i = (w + 1) << 6
	}
	return -1
}

// NextGap returns the first number from i on that is not a member.
func (s Set) NextGap(i int) int {
	for w := i >> 6; w < len(s); w++ {
		if rest := ^s[w] >> (i & 63); rest != 0 {
			return i + bits.TrailingZeros64(rest)
		}
		i = (w + 1) << 6
	}
	return i
}

// Members yields the members in one word of a set, which is word number w.
func Members(w int, word uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for word != 0 && yield(w<<6+bits.TrailingZeros64(word)) {
			word &= word - 1
		}
	}
}
