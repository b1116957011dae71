package dp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
)

// cover returns at most count centres for the rows of x, and the greatest distance from a
// row to its nearest centre. Each next centre is the row farthest from those before it,
// and all are then moved to the mean of the rows that they are nearest to.
func cover(x *mat.Dense, count int) (centres *mat.Dense, radius float64) {
	n, d := x.Dims()
	columns := transposed(x)
	nearest, owner := slices.Repeat([]float64{math.Inf(1)}, n), make([]int, n)
	squares, difference := make([]float64, n), make([]float64, n)
	claim := func(id int, centre []float64) {
		clear(squares)
		for k, c := range centre {
			simd.Affine(difference, columns.RawRowView(k), 1, -c)
			simd.FMA(squares, difference, difference, squares)
		}
		for i, s := range squares {
			if s < nearest[i] {
				nearest[i], owner[i] = s, id
			}
		}
	}
	found := 0
	for next := 0; found < count && nearest[next] > 1e-12; next = floats.MaxIdx(nearest) {
		claim(found, x.RawRowView(next))
		found++
	}
	centres = mat.NewDense(found, d, nil)
	members := make([]float64, found)
	for i, id := range owner {
		floats.Add(centres.RawRowView(id), x.RawRowView(i))
		members[id]++
		nearest[i] = math.Inf(1)
	}
	for id, m := range members {
		floats.Scale(1/m, centres.RawRowView(id))
		claim(id, centres.RawRowView(id))
	}
	return centres, math.Sqrt(floats.Max(nearest))
}
