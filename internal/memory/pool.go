package memory

import (
	"math/bits"
	"sync"
)

// A Pool hands out slices that have been used before, and so are mapped and likely in the cache.
type Pool[T uint8 | float64] struct {
	// bySize is indexed by the bits of a capacity. Longer slices would only hold on to memory.
	bySize [24]sync.Pool
}

// Get returns a slice of n values, which are arbitrary.
func (p *Pool[T]) Get(n int) []T {
	if size := bits.Len(uint(n)); size < len(p.bySize) {
		if used, ok := p.bySize[size].Get().([]T); ok && cap(used) >= n {
			return used[:n]
		}
	}
	return Zeros[T](n)
}

// Put takes a slice, up to its capacity, that nothing else refers to.
func (p *Pool[T]) Put(used []T) {
	if size := bits.Len(uint(cap(used))); size > 0 && size < len(p.bySize) {
		p.bySize[size].Put(used) //nolint:staticcheck // its header is small beside it
	}
}
