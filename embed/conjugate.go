package embed

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
)

// conjugateGradients solves A·x = b for each column of b, to a relative error of
// about 1e-6 in the norm of A. The columns share each call of multiply.
func conjugateGradients(
	b *mat.Dense, preconditioner *linalg.Cholesky, multiply func(v *mat.Dense) (*mat.Dense, error),
) (*mat.Dense, error) {
	const maxIterations, tolerance = 300, 1e-12
	n, columns := b.Dims()
	x, direction, residual := mat.NewDense(n, columns, nil), mat.NewDense(n, columns, nil), mat.DenseCopyOf(b)
	first, size := make([]float64, columns), make([]float64, columns)
	column := func(m *mat.Dense, j int) *mat.VecDense { return m.ColView(j).(*mat.VecDense) }
	for iteration := range maxIterations {
		z, err := preconditioner.Solve(residual)
		if err != nil {
			return nil, err
		}
		var open []int
		for j := range columns {
			next, keep := mat.Dot(column(residual, j), column(z, j)), 0.0
			if iteration == 0 {
				first[j] = next
			} else {
				keep = next / size[j]
			}
			if size[j] = next; next > tolerance*first[j] {
				open = append(open, j)
				d := column(direction, j)
				d.ScaleVec(keep, d)
				d.AddVec(d, column(z, j))
			}
		}
		if len(open) == 0 {
			return x, nil
		}
		product, err := multiply(direction)
		if err != nil {
			return nil, err
		}
		for _, j := range open {
			step := size[j] / mat.Dot(column(direction, j), column(product, j))
			xj, rj := column(x, j), column(residual, j)
			xj.AddScaledVec(xj, step, column(direction, j))
			rj.AddScaledVec(rj, -step, column(product, j))
		}
	}
	return nil, errors.New("the Nyström solve did not converge: raise lambda or the bandwidth")
}
