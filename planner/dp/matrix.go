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
	return json.Marshal(rowViews(m.Dense))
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

func fromRows(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

// transposed returns a copy with rows and columns swapped.
func transposed(m *mat.Dense) *mat.Dense { return mat.DenseCopyOf(m.T()) }

// rowViews returns the rows of a matrix that has no gaps between them, without copying.
func rowViews(m *mat.Dense) [][]float64 { return columnsOf(m.RawMatrix().Data, width(m)) }

// columnsOf cuts data into columns of equal length.
func columnsOf(data []float64, length int) [][]float64 {
	return slices.Collect(slices.Chunk(data, length))
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v - v) })
}
