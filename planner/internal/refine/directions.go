package refine

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
	"example.com/planner/planner/internal/support"
)

// Up to mostDirections come from up to mostExamples plans.
const mostDirections, mostExamples = 32, 192

// directions are the ways in which the search changes a plan: the principal components of
// the logged plans. Changes that the log varied freely, such as a push that is taken back
// later, get long steps, and those that it kept small, because they spoil the task, short ones.
type directions struct {
	mean []float64
	// unit is the standard deviation of the control behind each value of a plan, or 1.
	unit []float64
	// axes are orthogonal in those units, and as long as the plans' deviation along them. The longest comes first.
	axes [][]float64
}

func newDirections(ctx context.Context, plans [][]float64, controls []support.Range) (*directions, error) {
	plans = plans[:min(len(plans), mostExamples)]
	size := len(plans[0])
	d := &directions{mean: make([]float64, size), unit: slices.Repeat([]float64{1}, size)}
	for _, plan := range plans {
		simd.Axpy(d.mean, 1/float64(len(plans)), plan)
	}
	for at := range d.unit {
		if deviation := controls[at%len(controls)].Deviation; deviation > 0 {
			d.unit[at] = deviation
		}
	}
	changes := make([][]float64, len(plans))
	for i, plan := range plans {
		changes[i] = d.standard(plan)
		simd.Scale(changes[i], changes[i], 1/math.Sqrt(float64(len(plans))))
	}
	return d.along(ctx, changes)
}

// along returns directions that are the principal components of some changes.
func (d directions) along(ctx context.Context, changes [][]float64) (*directions, error) {
	axes, variances, err := rotate(ctx, changes, changes)
	d.axes = nil
	for j := 0; j < min(len(axes), mostDirections) && variances[j] > 1e-10*variances[0]; j++ {
		d.axes = append(d.axes, axes[j])
	}
	return &d, err
}

// rotate recombines changes so that their effects, a row for each, are orthogonal. It also returns those
// effects' squared lengths, the longest first. With E·Eᵀ = V·Λ·Vᵀ, they are the rows of Vᵀ·C, and Λ.
func rotate(ctx context.Context, changes, effects [][]float64) (rotated [][]float64, squares []float64, err error) {
	gram, err := linalg.Gram(ctx, mat.NewDense(len(effects), len(effects[0]), slices.Concat(effects...)).T())
	if err != nil {
		return nil, nil, err
	}
	squares, vectors, err := linalg.Eigen(gram)
	if err != nil {
		return nil, nil, err
	}
	product, err := linalg.Product(ctx, vectors.T(), mat.NewDense(len(changes), len(changes[0]), slices.Concat(changes...)))
	if err != nil {
		return nil, nil, err
	}
	for j := range slices.Backward(squares) {
		rotated = append(rotated, product.RawRowView(j))
	}
	slices.Reverse(squares)
	return rotated, squares, nil
}

func (d *directions) standard(plan []float64) []float64 {
	z := make([]float64, len(plan))
	simd.Sub(z, plan, d.mean)
	simd.Div(z, z, d.unit)
	return z
}

// moved returns the plan that lies z deviations along the first axes from the origin.
func (d *directions) moved(origin, z []float64) []float64 {
	plan := make([]float64, len(origin))
	for j, along := range z {
		simd.Axpy(plan, along, d.axes[j])
	}
	simd.FMA(plan, plan, d.unit, origin)
	return plan
}

// smoothed keeps a plan's first components, and drops the rest: mostly jitter, and answers to one run's noise.
func (d *directions) smoothed(plan []float64, components int) []float64 {
	z, standard := make([]float64, min(components, len(d.axes))), d.standard(plan)
	for j := range z {
		z[j] = simd.Dot(standard, d.axes[j]) / simd.Dot(d.axes[j], d.axes[j])
	}
	return d.moved(d.mean, z)
}

// distance returns the squared distance between two plans, in the controls' deviations.
func (d *directions) distance(a, b []float64) float64 {
	gap := d.standard(a)
	simd.Sub(gap, gap, d.standard(b))
	return simd.Dot(gap, gap)
}
