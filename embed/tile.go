package embed

import (
	"context"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
)

// tileRows is the edge of a kernel block that stays in the second-level cache.
const tileRows = 192

func height(m *mat.Dense) int { return m.RawMatrix().Rows }

func width(m *mat.Dense) int { return m.RawMatrix().Cols }

func rowsOf(m *mat.Dense, lo, hi int) *mat.Dense { return m.Slice(lo, hi, 0, width(m)).(*mat.Dense) }

func colsOf(m *mat.Dense, lo, hi int) *mat.Dense { return m.Slice(0, height(m), lo, hi).(*mat.Dense) }

// eachTile covers [0, n) with tiles, on all cores.
func eachTile(ctx context.Context, n int, do func(lo, hi int)) error {
	return par.Chunks(ctx, n, tileRows, func(_, lo, hi int) error {
		do(lo, hi)
		return nil
	})
}

// eachSpan calls do on all entries of m, in as few slices as its layout allows.
func eachSpan(m *mat.Dense, do func(span []float64)) {
	raw := m.RawMatrix()
	if raw.Stride == raw.Cols {
		do(raw.Data[:raw.Rows*raw.Cols])
		return
	}
	for i := range raw.Rows {
		do(m.RawRowView(i))
	}
}

// scratch is a pooled matrix whose entries start as anything.
type scratch struct {
	mat.Dense
	data []float64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func borrow(rows, cols int) *scratch {
	s := scratches.Get().(*scratch)
	if len(s.data) < rows*cols {
		s.data = make([]float64, rows*cols)
	}
	s.SetRawMatrix(blas64.General{Rows: rows, Cols: cols, Stride: cols, Data: s.data[:rows*cols]})
	return s
}

func (s *scratch) release() { scratches.Put(s) }

// Subsample returns count rows of x, one drawn from each of count equal
// stretches, or x itself if it has no more. Matrices of one height give the same rows for one seed.
func Subsample(x *mat.Dense, count int, seed uint64) *mat.Dense {
	n := height(x)
	if n <= count {
		return x
	}
	r := rng.New(seed, "subsample", count)
	picked := mat.NewDense(count, width(x), nil)
	for i := range count {
		lo, hi := i*n/count, (i+1)*n/count
		picked.SetRow(i, x.RawRowView(lo+r.IntN(hi-lo)))
	}
	return picked
}
