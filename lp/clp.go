package lp

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/lanl/clp"
	"gonum.org/v1/gonum/floats"
)

const (
	// maxCost caps what CLP sees, in units of the gap. A column that costly has next to no weight,
	// and 1e30 would abort the process.
	maxCost = 1e6
	// rowSize is the largest entry of each row that CLP sees.
	rowSize = 64
	// tolerance is how far CLP may miss a bound; its default lets a row that is 1e-8 short pass.
	tolerance = 1e-11
	// acceptedExcess is how far an answer may pass a limit, in the units that CLP sees.
	acceptedExcess = 10 * tolerance * rowSize
	// leastWeight is what counts as a column in use, and leastSlack as a row that does not bind.
	leastWeight = 1e-15
	leastSlack  = 1e-9
	// leastUnit keeps a divisor from being 0.
	leastUnit = 1e-300
	// modelsPerCollection bounds CLP's memory: only finalizers free it, and Go's collector cannot see how much there is.
	modelsPerCollection = 256
)

var models atomic.Int64

// restricted solves the problem over the active columns. Costs are given as
// reduced costs under duals, so each row gets a slack column that costs its dual.
func (p Problem) restricted(
	ctx context.Context, active []int, reduced, duals []float64, gap float64,
) (Solution, error) {
	k := len(p.Rows)
	units := p.rowUnits(active)
	matrix := clp.NewPackedMatrix()
	matrix.Reserve(len(active)+k, (len(active)+1)*(k+1), false) // loading is quadratic otherwise
	costs := make([]float64, 0, len(active)+k)
	column := make([]clp.Nonzero, k+1)
	column[k] = clp.Nonzero{Index: k, Value: 1}
	for e, j := range active {
		for i, row := range p.Rows {
			column[i] = clp.Nonzero{Index: i, Value: (row[j] - p.Limits[i]) / units[i]}
		}
		matrix.AppendColumn(column)
		costs = append(costs, min(reduced[e]/gap, maxCost))
	}
	for i, dual := range duals {
		matrix.AppendColumn([]clp.Nonzero{{Index: i, Value: 1}})
		costs = append(costs, min(dual*units[i]/gap, maxCost))
	}
	if math.IsNaN(floats.Sum(costs)) {
		return Solution{}, errUnverified
	}
	rows := make([]clp.Bounds, k+1)
	rows[k] = clp.Bounds{Lower: 1, Upper: 1}
	weights, rowDuals, err := runCLP(ctx, matrix, costs, rows)
	if err != nil {
		return Solution{}, err
	}

	s := Solution{Duals: make([]float64, k)}
	for e, j := range active {
		if weights[e] > leastWeight {
			s.Columns = append(s.Columns, j)
			s.Weights = append(s.Weights, weights[e])
		}
	}
	total := floats.Sum(s.Weights)
	for e := range s.Weights {
		s.Weights[e] /= total
	}
	if len(s.Columns) == 0 || len(s.Columns) > k+1 {
		return s, errUnverified
	}
	for i := range s.Duals {
		if excess, _ := p.excess(s, i); excess > acceptedExcess*units[i] {
			return s, errUnverified
		}
		if slack := weights[len(active)+i]; slack < leastSlack {
			s.Duals[i] = max(0, duals[i]-rowDuals[i]*gap/units[i])
		}
	}
	return s, nil
}

// rowUnits returns the divisors that bring each row of A − b to rowSize.
func (p Problem) rowUnits(active []int) []float64 {
	units := make([]float64, len(p.Rows))
	for i, row := range p.Rows {
		units[i] = leastUnit
		for _, j := range active {
			units[i] = max(units[i], math.Abs(row[j]-p.Limits[i])/rowSize)
		}
	}
	return units
}

// runCLP minimises costs over non-negative columns. A fresh model each time
// keeps the answer from depending on earlier solves.
func runCLP(
	ctx context.Context, matrix *clp.PackedMatrix, costs []float64, rows []clp.Bounds,
) (columns, duals []float64, err error) {
	if models.Add(1)%modelsPerCollection == 0 {
		runtime.GC()
	}
	model := clp.NewSimplex()
	defer runtime.KeepAlive(model)
	model.LoadProblem(matrix, nil, costs, rows, nil)
	model.SetScaling(clp.NoScaling) // its own scaling gives wrong optima when some entries are tiny
	model.SetPrimalTolerance(tolerance)
	if deadline, ok := ctx.Deadline(); ok {
		// CLP counts the processor time of the whole process.
		model.SetMaxSeconds(max(time.Until(deadline).Seconds(), 1) * float64(runtime.NumCPU()))
	}
	status := model.Dual(clp.NoValuesPass, clp.NoStartFinishOptions)
	if status != clp.Optimal {
		status = model.Primal(clp.NoValuesPass, clp.NoStartFinishOptions)
	}
	if status != clp.Optimal {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		return nil, nil, errUnverified
	}
	return model.PrimalColumnSolution(), model.DualRowSolution(), nil
}
