package dp

import (
	"encoding/json"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// matrix is a dense matrix that JSON holds as a list of rows.
type matrix struct{ *mat.Dense }

func (m matrix) MarshalJSON() ([]byte, error) {
	rows := make([][]float64, height(m.Dense))
	for i := range rows {
		rows[i] = m.RawRowView(i)
	}
	return json.Marshal(rows)
}

func (m *matrix) UnmarshalJSON(data []byte) error {
	var rows [][]float64
	if err := json.Unmarshal(data, &rows); err != nil {
		return err
	}
	if len(rows) == 0 || len(rows[0]) == 0 || slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != len(rows[0]) }) {
		return errors.New("a matrix must be a list of rows of one length")
	}
	m.Dense = fromRows(rows)
	return nil
}

// is reports whether the matrix is there and has the given shape.
func (m matrix) is(rows, cols int) bool {
	return m.Dense != nil && height(m.Dense) == rows && width(m.Dense) == cols
}

func height(m *mat.Dense) int { return m.RawMatrix().Rows }

func width(m *mat.Dense) int { return m.RawMatrix().Cols }

func rowsOf(m *mat.Dense, lo, hi int) *mat.Dense { return m.Slice(lo, hi, 0, width(m)).(*mat.Dense) }

func colsOf(m *mat.Dense, lo, hi int) *mat.Dense { return m.Slice(0, height(m), lo, hi).(*mat.Dense) }

func fromRows(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

// workspace hands out matrices and takes them all back at once, so that a loop over tiles allocates only at first.
type workspace struct {
	data []float64
	used int
}

func (w *workspace) reset() { w.used = 0 }

// floats returns n numbers that start as anything.
func (w *workspace) floats(n int) []float64 {
	if w.used+n > len(w.data) {
		w.data = make([]float64, 2*(w.used+n))
	}
	w.used += n
	return w.data[w.used-n : w.used : w.used]
}

func (w *workspace) dense(rows, cols int) *mat.Dense {
	return mat.NewDense(rows, cols, w.floats(rows*cols))
}

// gather returns the lanes [lo, hi) of some columns as rows.
func (w *workspace) gather(columns [][]float64, lo, hi int) *mat.Dense {
	data := w.floats((hi - lo) * len(columns))
	for k, column := range columns {
		for i, v := range column[lo:hi] {
			data[i*len(columns)+k] = v
		}
	}
	return mat.NewDense(hi-lo, len(columns), data)
}

// columnsOf cuts data into columns of equal length.
func columnsOf(data []float64, length int) [][]float64 {
	return slices.Collect(slices.Chunk(data, length))
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v - v) })
}
