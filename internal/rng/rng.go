// Package rng is the one source of randomness. Streams are keyed by seed and
// purpose, so that a draw for one purpose never shifts the draws for another.
package rng

import "math/rand/v2"

// Stream returns the sequence of draws for a purpose.
func Stream(seed uint64, purpose string) *rand.Rand {
	return rand.New(rand.NewPCG(mix(seed), Hash(0, purpose)))
}

// Keyed returns one number in [0, 1) for a purpose and a key, such as a job's id.
// It does not depend on which other keys were asked for, or in what order.
func Keyed(seed uint64, purpose, key string) float64 {
	return float64(Hash(Hash(mix(seed), purpose), key)>>11) / (1 << 53)
}

// Hash folds text into h. It is the same on every machine and in every run.
func Hash(h uint64, text string) uint64 {
	h ^= 14695981039346656037 // FNV-1a, written out because hash/fnv would allocate for each job
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	return mix(h)
}

// mix is SplitMix64's finaliser. Without it, neighbouring seeds and ids give related draws.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
