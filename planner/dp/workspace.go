package dp

import (
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
)

// workspace hands out memory and takes it all back at once, so that a loop over tiles allocates only at first.
type workspace struct {
	doubles arena[float64]
	singles arena[float32]
	// floor is filled with leastExponent.
	floor []float32
}

func (w *workspace) reset() { w.doubles.used, w.singles.used = 0, 0 }

func (w *workspace) dense(rows, cols int) *mat.Dense {
	return mat.NewDense(rows, cols, w.doubles.take(rows*cols))
}

type arena[T simd.Float] struct {
	data []T
	used int
}

// take returns n numbers that start as anything.
func (a *arena[T]) take(n int) []T {
	if a.used+n > len(a.data) {
		a.data = make([]T, a.used+n)
	}
	a.used += n
	return a.data[a.used-n : a.used : a.used]
}
