package planner

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

func TestColumnsAreSortedAtAnyHeight(t *testing.T) {
	const columns = 37
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 3, 7, 64, 100, 192, 256} {
		m := mat.NewDense(n, columns, nil)
		m.Apply(func(int, int, float64) float64 { return float64(r.IntN(2 * n)) }, m)
		before := mat.DenseCopyOf(m)
		sortColumns(m)
		for j := range columns {
			require.Equal(t, slices.Sorted(slices.Values(mat.Col(nil, j, before))), mat.Col(nil, j, m), "%d rows", n)
		}
	}
}
