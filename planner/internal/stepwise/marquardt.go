package stepwise

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
)

// marquardt lowers the sum of squared misses by the method of Levenberg and Marquardt. Its damping starts
// high, so that the first steps go where the log is surest, and stopping early acts as a penalty.
type marquardt struct {
	*misses
	point []float64
	// damping is a share of the mean curvature.
	damping float64
}

// tangent is the misses r at a point, their Jacobian J with a row for each parameter, and J·Jᵀ.
type tangent struct {
	missed              []float64
	jacobian, curvature *mat.Dense
}

// step moves to a better point, if it finds one.
func (q *marquardt) step(ctx context.Context) error {
	const mostTries, eased, raised = 8, 8, 4
	t, err := q.linearise(ctx)
	if err != nil {
		return err
	}
	for range mostTries {
		moved, err := q.try(ctx, t)
		if moved {
			q.damping /= eased
			break
		}
		if err != nil && !errors.Is(err, linalg.ErrNotPositive) {
			return err
		}
		q.damping *= raised
	}
	return nil
}

// try takes a few steps on one tangent, and moves to the best of their ends. The later
// ones cost little, and bring the first back to the floor of a valley that curves.
func (q *marquardt) try(ctx context.Context, t tangent) (moved bool, err error) {
	const steps = 3
	factor, err := linalg.Factor(ctx, t.curvature, q.damping*mat.Trace(t.curvature)/float64(len(q.point)))
	if err != nil {
		return false, err
	}
	point, missed, least := q.point, t.missed, sumSquares(t.missed)
	for range steps {
		next := make([]float64, len(point))
		for j := range next {
			next[j] = simd.Dot(t.jacobian.RawRowView(j), missed)
		}
		factor.SolveL(column(next))
		factor.SolveLT(column(next))
		simd.Sub(next, point, next)
		point = next
		if missed, err = q.at(ctx, point); err != nil {
			return false, err
		}
		if squares := sumSquares(missed); squares < least {
			q.point, least, moved = point, squares, true
		}
	}
	return moved, nil
}

// linearise finds the tangent by forward differences.
func (q *marquardt) linearise(ctx context.Context) (tangent, error) {
	const nudge = 1e-7
	n := len(q.point)
	points := slices.Repeat(q.point, n+1)
	for j := range n {
		points[j*n+j] += nudge
	}
	values, err := q.at(ctx, points)
	if err != nil {
		return tangent{}, err
	}
	size := len(values) / (n + 1)
	t := tangent{values[n*size:], mat.NewDense(n, size, values[:n*size]), mat.NewDense(n, n, nil)}
	for row := range slices.Chunk(values[:n*size], size) {
		simd.Sub(row, row, t.missed)
		simd.Scale(row, row, 1/nudge)
	}
	linalg.AddGram(t.curvature, t.jacobian.T())
	return t, nil
}
