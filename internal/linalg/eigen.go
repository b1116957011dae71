package linalg

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
)

// Eigen returns the eigenvalues of the symmetric matrix a in rising order, and
// its eigenvectors as columns. It reads the lower triangle.
func Eigen(a *mat.Dense) (values []float64, vectors *mat.Dense, err error) {
	work := mat.DenseCopyOf(a)
	values = make([]float64, work.RawMatrix().Rows)
	if sum := mat.Sum(work); math.IsNaN(sum-sum) || !syevd(viewOf(work), values) {
		return nil, nil, errors.New("a matrix has no eigenvalues: its entries are too large or not numbers")
	}
	return values, mat.DenseCopyOf(work.T()), nil
}
