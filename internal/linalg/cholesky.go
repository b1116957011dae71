package linalg

import (
	"context"
	"errors"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/memory"
	"example.com/planner/internal/par"
)

// ErrNotPositive says that a matrix has no Cholesky factor at working precision.
var ErrNotPositive = errors.New("the matrix is not positive definite")

const (
	panelWidth = 192
	// taskRows is the height of the part of a panel that one task factors.
	taskRows = 8 * panelWidth
)

// Cholesky is the factor L of A = L·Lᵀ. It stores the lower half only, as
// panels of columns. It is read-only and safe to share.
type Cholesky struct {
	n int
	// panels[k] holds panelWidth columns from column k·panelWidth, from that row down.
	panels []view
	// probed is A·probe, taken before A was overwritten; Solve checks its answers with it.
	// probedKept is the same for the leading block that Extend keeps.
	probed, probedKept []float64
	// largest is the largest entry of A.
	largest float64
}

// Blocks writes to dst the block of a symmetric matrix whose first entry is
// (row, col), with row ≥ col. It is called from many goroutines.
type Blocks func(dst *mat.Dense, row, col int)

// Factor returns the Cholesky factor of the symmetric matrix a + ridge·I.
func Factor(ctx context.Context, a *mat.Dense, ridge float64) (*Cholesky, error) {
	n, _ := a.Dims()
	return FactorBlocks(ctx, n, ridge, func(dst *mat.Dense, row, col int) { dst.Copy(a.Slice(row, n, col, n)) })
}

// FactorBlocks is Factor for an n × n matrix that is never held whole.
func FactorBlocks(ctx context.Context, n int, ridge float64, fill Blocks) (*Cholesky, error) {
	return new(Cholesky).Extend(ctx, n, ridge, fill)
}

// Extend returns the factor of an n × n matrix whose leading block is the one
// that c factors, with the same ridge. Adding m rows costs O(m·n²).
func (c *Cholesky) Extend(ctx context.Context, n int, ridge float64, fill Blocks) (*Cholesky, error) {
	if n == c.n {
		return c, nil
	}
	f := newFactoring(c, n, ridge, fill)
	if err := f.run(ctx); err != nil {
		return nil, err
	}
	f.sumProbes(c)
	return f.Cholesky, nil
}

// factoring is a left-looking factorisation under way. Its tasks are listed so
// that each needs earlier ones only, which lets them overlap without barriers.
type factoring struct {
	*Cholesky
	ridge float64
	fill  Blocks
	tasks []panelTask
	// diagonal[k] and whole[k] close when the top of panel k, and all of it, are final.
	diagonal, whole []chan struct{}
	remaining       []int
	mu              sync.Mutex
}

// panelTask covers the rows [lo, hi) of one panel.
type panelTask struct {
	panel, lo, hi int
	// byRow and byCol are what these entries, and their mirror images, add to A·probe.
	// byColKept is byCol for the rows that Extend keeps.
	byRow, byCol, byColKept []float64
	largest                 float64
}

func newFactoring(old *Cholesky, n int, ridge float64, fill Blocks) *factoring {
	f := &factoring{Cholesky: &Cholesky{n: n}, ridge: ridge, fill: fill}
	size, kept := 0, keptRows(old.n)
	for col := 0; col < n; col += panelWidth {
		size += (n - col) * min(panelWidth, n-col)
	}
	data := memory.Zeros[float64](size)
	for k, col := 0, 0; col < n; k, col = k+1, col+panelWidth {
		rows, cols := n-col, min(panelWidth, n-col)
		f.panels = append(f.panels, newView(rows, cols, data[:rows*cols]))
		f.diagonal, f.whole = append(f.diagonal, make(chan struct{})), append(f.whole, make(chan struct{}))
		if col < kept {
			copy(data, old.panels[k].Data[:(kept-col)*cols])
			close(f.diagonal[k])
		}
		data = data[rows*cols:]
		first := len(f.tasks)
		top := max(col, kept)
		squares, parts := (n-top+panelWidth-1)/panelWidth, (n-top+taskRows-1)/taskRows
		for i := range parts { // of like size, since each waits for the first to finish the diagonal
			lo, hi := top+i*squares/parts*panelWidth, top+(i+1)*squares/parts*panelWidth
			f.tasks = append(f.tasks, panelTask{panel: k, lo: lo, hi: min(hi, n)})
		}
		f.remaining = append(f.remaining, len(f.tasks)-first)
	}
	return f
}

func (f *factoring) run(parent context.Context) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	if par.Each(ctx, len(f.tasks), func(_, i int) error {
		err := f.factor(ctx, &f.tasks[i])
		if err != nil {
			stop(err)
		}
		return err
	}) != nil {
		return context.Cause(ctx)
	}
	return nil
}

func (f *factoring) factor(ctx context.Context, t *panelTask) error {
	panel, col := f.panels[t.panel], t.panel*panelWidth
	top, block := panel.rows(0, panel.Cols), panel.rows(t.lo-col, t.hi-col)
	onDiagonal := t.lo == col
	f.load(t, block)
	below := t.lo
	if onDiagonal {
		below, block = col+top.Rows, block.rows(top.Rows, block.Rows)
	}
	for k, left := range f.panels[:t.panel] {
		if err := await(ctx, f.whole[k]); err != nil {
			return err
		}
		first := k * panelWidth
		across := left.rows(col-first, col-first+top.Rows)
		if onDiagonal {
			syrk(top, -1, across, 1)
			if k == t.panel-1 { // before the last update of the rest, as other tasks wait for it
				if err := f.finishDiagonal(t.panel, top); err != nil {
					return err
				}
			}
		}
		gemm(block, -1, left.rows(below-first, t.hi-first), across.t(), 1)
	}
	if onDiagonal && t.panel == 0 {
		if err := f.finishDiagonal(0, top); err != nil {
			return err
		}
	}
	if err := await(ctx, f.diagonal[t.panel]); err != nil {
		return err
	}
	for lo := 0; lo < block.Rows; lo += panelWidth {
		solveRight(top, block.rows(lo, min(lo+panelWidth, block.Rows)))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.remaining[t.panel]--; f.remaining[t.panel] == 0 {
		close(f.whole[t.panel])
	}
	return nil
}

func (f *factoring) finishDiagonal(panel int, top view) error {
	if !potrf(top) || !(top.row(top.Rows - 1)[top.Cols-1] < math.Inf(1)) {
		return ErrNotPositive
	}
	close(f.diagonal[panel])
	return nil
}

// load fills a task's block, a square at a time so that it is probed while in cache.
func (f *factoring) load(t *panelTask, block view) {
	col := t.panel * panelWidth
	t.byRow, t.byCol = make([]float64, block.Rows), make([]float64, block.Cols)
	probeCols := probe(col, col+block.Cols)
	for lo := t.lo; lo < t.hi; lo += panelWidth {
		hi := min(lo+panelWidth, t.hi)
		square := block.rows(lo-t.lo, hi-t.lo)
		f.fill(square.dense(), lo, col)
		if lo == col {
			for i := range square.Rows {
				square.row(i)[i] += f.ridge
				t.largest = max(t.largest, square.row(i)[i])
			}
		}
		gemm(newView(hi-lo, 1, t.byRow[lo-t.lo:]), 1, square, probeCols, 0)
		if lo != col {
			gemm(newView(block.Cols, 1, t.byCol), 1, square.t(), probe(lo, hi), 1)
		}
		if hi <= keptRows(f.n) {
			t.byColKept = append(t.byColKept[:0], t.byCol...)
		}
	}
}

// sumProbes completes A·probe, in the order of the tasks.
func (f *factoring) sumProbes(old *Cholesky) {
	f.probed, f.probedKept, f.largest = make([]float64, f.n), make([]float64, f.n), old.largest
	copy(f.probed, old.probedKept)
	copy(f.probedKept, old.probedKept)
	for _, t := range f.tasks {
		t.addTo(f.probed, t.byRow, t.byCol)
		t.addTo(f.probedKept, t.byRow[:min(t.hi, keptRows(f.n))-t.lo], t.byColKept)
		f.largest = max(f.largest, t.largest)
	}
}

func (t *panelTask) addTo(probed, byRow, byCol []float64) {
	floats.Add(probed[t.lo:][:len(byRow)], byRow)
	floats.Add(probed[t.panel*panelWidth:][:len(byCol)], byCol)
}

// keptRows returns how many rows of a factor lie in whole panels, and so survive Extend.
func keptRows(n int) int { return n / panelWidth * panelWidth }

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
