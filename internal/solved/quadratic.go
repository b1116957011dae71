package solved

import (
	"fmt"
	"strings"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/system"
)

// Quadratic is the system x' = A·x + B·u + Noise·N(0, I), with the cost Σ (|x|² + Effort·|u|²) + |x_N|².
// Its logs start within ±2 and apply controls within ±3, which the best law from Start stays inside.
type Quadratic struct {
	Name          string
	A, B          *mat.Dense
	Noise, Effort float64
	Start         []float64
	Horizon       int
}

// Quadratics returns the tasks.
func Quadratics() []Quadratic {
	return []Quadratic{
		{
			Name:  "1 state, 1 control",
			A:     mat.NewDense(1, 1, []float64{1.1}),
			B:     mat.NewDense(1, 1, []float64{0.5}),
			Noise: 0.2, Effort: 0.2, Start: []float64{1}, Horizon: 10,
		},
		{
			Name:  "2 states, 1 control",
			A:     mat.NewDense(2, 2, []float64{1, 0.25, 0, 1}),
			B:     mat.NewDense(2, 1, []float64{0.03, 0.25}),
			Noise: 0.1, Effort: 0.2, Start: []float64{1, 0}, Horizon: 16,
		},
		{
			Name:  "4 states, 3 controls",
			A:     mat.NewDense(4, 4, []float64{1, 0.3, 0, 0, 0, 1, 0.1, 0, 0, 0, 1.05, 0.2, -0.1, 0, 0, 0.9}),
			B:     mat.NewDense(4, 3, []float64{0, 0, 0.1, 0.4, 0, 0, 0, 0.3, 0, 0, 0.1, 0.4}),
			Noise: 0.15, Effort: 0.3, Start: []float64{0.5, 0, -0.5, 0.3}, Horizon: 12,
		},
	}
}

// System returns the simulator, with the task.
func (q Quadratic) System() (*system.System, error) {
	n, m := q.B.Dims()
	list := func(count int, separator string, item func(i int) string) string {
		parts := make([]string, count)
		for i := range parts {
			parts[i] = item(i)
		}
		return strings.Join(parts, separator)
	}
	named := func(format string) func(int) string { return func(i int) string { return fmt.Sprintf(format, i) } }
	product := func(a *mat.Dense, row int, name string) string {
		return list(a.RawMatrix().Cols, " + ", func(j int) string { return fmt.Sprintf("%g * %s%d", a.At(row, j), name, j) })
	}
	squares := list(n, " + ", named("x%d^2"))
	return system.Parse(fmt.Appendf(nil, `
states: [%s]
controls: [%s]
bounds: {%s}
start: {%s}
next: {%s}
task:
  start: {%s}
  horizon: %d
  cost: {running: %s + %g * (%s), terminal: %s}`,
		list(n, ", ", named("x%d")),
		list(m, ", ", named("u%d")),
		list(m, ", ", named("u%d: [-3, 3]")),
		list(n, ", ", named(`x%d: "uniform(-2, 2)"`)),
		list(n, ", ", func(i int) string {
			return fmt.Sprintf(`x%d: "%s + %s + normal(0, %g)"`, i, product(q.A, i, "x"), product(q.B, i, "u"), q.Noise)
		}),
		list(n, ", ", func(i int) string { return fmt.Sprintf("x%d: %g", i, q.Start[i]) }),
		q.Horizon,
		squares, q.Effort, list(m, " + ", named("u%d^2")), squares))
}

// Optimum returns the least expected cost, by the Riccati recursion.
func (q Quadratic) Optimum() (float64, error) {
	n, m := q.B.Dims()
	addDiagonal := func(a *mat.Dense, v float64) *mat.Dense {
		for i := range a.RawMatrix().Rows {
			a.Set(i, i, a.At(i, i)+v)
		}
		return a
	}
	p, cost := addDiagonal(mat.NewDense(n, n, nil), 1), 0.0
	for range q.Horizon {
		cost += q.Noise * q.Noise * p.Trace()
		var cross, gain, closed, next mat.Dense
		curvature := mat.NewDense(m, m, nil)
		curvature.Product(q.B.T(), p, q.B)
		cross.Product(q.B.T(), p, q.A)
		if err := gain.Solve(addDiagonal(curvature, q.Effort), &cross); err != nil {
			return 0, err
		}
		closed.Mul(q.B, &gain)
		closed.Sub(q.A, &closed)
		next.Product(q.A.T(), p, &closed)
		p = addDiagonal(&next, 1)
	}
	start := mat.NewVecDense(n, q.Start)
	return cost + mat.Inner(start, p, start), nil
}
