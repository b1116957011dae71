// Package rng derives independent random streams from a seed, a purpose and
// indices, so that no result depends on the order in which work is done.
package rng

import "math/rand/v2"

// Key returns the 64-bit key of the stream (seed, purpose, indices).
func Key(seed uint64, purpose string, indices ...int) uint64 {
	key := Mix(seed)
	for i := range len(purpose) {
		key = Mix(key ^ uint64(purpose[i]))
	}
	for _, index := range indices {
		key = Mix(Mix(key) ^ uint64(index))
	}
	return key
}

// New returns the generator of the stream (seed, purpose, indices).
func New(seed uint64, purpose string, indices ...int) *rand.Rand {
	key := Key(seed, purpose, indices...)
	return rand.New(rand.NewPCG(key, Mix(key)))
}

// Mix is one step of SplitMix64 (Steele, Lea and Flood, 2014): a bijection that scrambles all bits.
func Mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
