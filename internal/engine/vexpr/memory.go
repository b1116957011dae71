package vexpr

import (
	"math/bits"
	"sync"

	"example.com/planner/internal/engine/simd"
)

// spareMemory holds the memory of released workers, by precision and power of two. A search that compiles
// hundreds of short programs would otherwise spend more time faulting pages in than computing.
var spareMemory [2][bits.UintSize]sync.Pool

func poolOf[T simd.Float](size int) *sync.Pool {
	return &spareMemory[sizeOf[T]()/8][bits.Len(uint(size-1))]
}

// borrow returns size zeros.
func borrow[T simd.Float](size int) []T {
	memory, ok := poolOf[T](size).Get().(*[]T)
	if !ok {
		return make([]T, size, 1<<bits.Len(uint(size-1)))
	}
	clear((*memory)[:size])
	return (*memory)[:size]
}

// Release hands the runner's memory on to other programs. The runner stays usable.
func (r *Runner[T]) Release() {
	for i, w := range r.workers {
		if w != nil {
			memory := w.borrowed
			poolOf[T](len(memory)).Put(&memory)
			r.workers[i] = nil
		}
	}
}
