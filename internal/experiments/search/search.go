// Package search finds the least size that is enough, in few trials, where more is usually but not always better.
package search

import "math"

const (
	// Budget is the number of trials within which neighbours are tried as well. Halving alone seldom needs over 11.
	Budget = 15
	// below and above are how far from the answer those neighbours lie.
	below, above = 3, 2
)

// Search is one for a size from Low to High.
type Search struct {
	Low, High int
	// Enough tries a size. It is asked once for each, and for High first.
	Enough func(size int) (bool, error)
	// Guess, if set, is asked after High for where to look next. The range is then halved by ratio and not by difference.
	Guess func() int

	known map[int]bool
	err   error
}

func (s *Search) enough(size int) bool {
	if _, tried := s.known[size]; !tried && s.err == nil {
		s.known[size], s.err = s.Enough(size)
	}
	return s.known[size] && s.err == nil
}

func (s *Search) between(a, b int) int {
	middle := (a + b) / 2
	if s.Guess != nil {
		middle = int(math.Round(math.Sqrt(float64(max(a, 1)) * float64(b))))
	}
	return min(max(middle, a+1), b-1)
}

// Least returns a size that is enough, where the one before it is not or is out of range. None that was tried below it is enough.
func (s *Search) Least() (size int, found bool, err error) {
	s.known = map[int]bool{}
	// The largest may be an unlucky size.
	for _, size = range []int{s.High, s.High - 1, s.High - 2, (s.Low + s.High) / 2} {
		if found = size >= s.Low && s.enough(size); found {
			break
		}
	}
	if !found {
		return 0, false, s.err
	}
	for short, first := s.Low-1, s.Guess != nil; size-short > 1 && s.err == nil; first = false {
		next := s.between(short, size)
		if first {
			next = min(max(s.Guess(), short+1), size-1)
		}
		if s.enough(next) {
			size = next
		} else {
			short = next
		}
	}
	// A smaller size that is enough costs one more trial, for the size before it.
	for n := size - 1; n >= max(s.Low, size-below) && (n == size-1 || len(s.known) < Budget-1); n-- {
		if s.enough(n) {
			size = n
		}
	}
	for n := size + 1; n <= min(s.High, size+above) && len(s.known) < Budget; n++ {
		s.enough(n)
	}
	return size, true, s.err
}
