package simd

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProductsMatchPlainLoops(t *testing.T) {
	inBothPrecisions(t, checkProducts[float32], checkProducts[float64])
}

func checkProducts[T Float](t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	rows := func(count, length int) Rows[T] {
		made := Rows[T]{make([]T, count*(length+3)), count, length, length + 3}
		Fill(made.Data, T(math.NaN())) // between the rows
		for i := range count {
			copy(made.Row(i), random[T](r, length, 1))
		}
		return made
	}
	dot := func(a, b []T) (sum float64) {
		for i := range a {
			sum += float64(a[i]) * float64(b[i])
		}
		return sum
	}
	for range 200 {
		length := r.IntN(150)
		a, b := rows(1+r.IntN(9), length), rows(1+r.IntN(9), length)
		products, gram := make([]float64, a.Count*b.Count), make([]float64, a.Count*a.Count)
		Fill(products, 1)
		AddProducts(products, a, b)
		AddGram(gram, a)
		for at, got := range products {
			require.InDelta(t, 1+dot(a.Row(at/b.Count), b.Row(at%b.Count)), got, map[int]float64{4: 1e-4, 8: 1e-12}[sizeOf[T]()])
		}
		for at, got := range gram {
			if i, j := at/a.Count, at%a.Count; j <= i {
				require.InDelta(t, dot(a.Row(i), a.Row(j)), got, 1e-12)
			} else {
				require.Zero(t, got)
			}
		}
	}
}

func TestCopyRowsTouchesOnlyTheRows(t *testing.T) {
	inBothPrecisions(t, checkCopyRows[float32], checkCopyRows[float64])
}

func checkCopyRows[T Float](t *testing.T) {
	for _, length := range []int{1, TileLanes[T]() - 1, TileLanes[T]()} {
		src := Rows[T]{random[T](rand.New(rand.NewPCG(3, 4)), 5*(length+2), 1), 5, length, length + 2}
		got, want := make([]T, 6*(length+7)), make([]T, 6*(length+7))
		CopyRows(got, length+7, src)
		for i := range src.Count {
			copy(want[i*(length+7):], src.Row(i))
		}
		require.Equal(t, want, got)
	}
}
