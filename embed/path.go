package embed

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
)

// try gives the last group of a design's features, linear or kernel, the best of the penalties.
func (t tuner) try(ctx context.Context, d Design, penalties []float64) (trial, error) {
	best := trial{Design: d, score: math.Inf(1)}
	fixed, penalty := 1, &best.LinearPenalty
	if d.Centres != nil {
		fixed, penalty = d.linear(), &best.KernelPenalty
	}
	var err error
	if best.statistics, err = d.Statistics(ctx, t.x, t.y); err != nil {
		return best, err
	}
	rotation, values, err := d.diagonalise(ctx, best.statistics.Gram, fixed)
	if err != nil {
		return best, err
	}
	rows, p, outputs := height(t.scoredX), d.Len(), width(t.y)
	features, rotated, y := borrow(rows, p), borrow(rows, p), borrow(rows, outputs)
	defer features.release()
	defer rotated.release()
	defer y.release()
	d.prepare(&features.Dense, &y.Dense, t.scoredX, t.scoredY)
	linalg.Mul(&rotated.Dense, &features.Dense, rotation)
	simd.Mul(features.RawMatrix().Data, rotated.RawMatrix().Data, rotated.RawMatrix().Data)
	moment, coef := mat.NewDense(p, outputs, nil), mat.NewDense(p, outputs, nil)
	linalg.Mul(moment, rotation.T(), best.statistics.Moment)

	shrink, leverage, fitted := make([]float64, p), make([]float64, rows), borrow(rows, outputs)
	defer fitted.release()
	for _, lambda := range penalties {
		for i := range shrink {
			if shrink[i] = 1; i >= fixed {
				shrink[i] = 1 / (max(values[i-fixed], 0) + lambda)
			}
			floats.ScaleTo(coef.RawRowView(i), shrink[i], moment.RawRowView(i))
		}
		linalg.Mul(&fitted.Dense, &rotated.Dense, coef)
		linalg.Mul(mat.NewDense(rows, 1, leverage), &features.Dense, mat.NewDense(p, 1, shrink))
		if score := t.score(&fitted.Dense, &y.Dense, leverage); score < best.score {
			best.score, *penalty = score, lambda
		}
	}
	return best, nil
}

// score returns the mean over outputs of the log of the mean squared leave-one-out error.
func (t tuner) score(fitted, y *mat.Dense, leverage []float64) float64 {
	residuals, weights, squares := fitted.RawMatrix().Data, make([]float64, len(leverage)), make([]float64, width(y))
	simd.Sub(residuals, y.RawMatrix().Data, residuals)
	simd.Mul(residuals, residuals, residuals)
	for i, h := range leverage {
		weights[i] = heldOut(h) * heldOut(h)
	}
	linalg.Mul(mat.NewDense(len(squares), 1, squares), fitted.T(), mat.NewDense(len(weights), 1, weights))
	sum := 0.0
	for j, s := range squares {
		sum += math.Log(s/float64(len(leverage)) + t.floor[j])
	}
	return sum / float64(len(squares))
}

// diagonalise returns a change of features T under which the penalised Gram matrix
// is diag(1, …, 1, values + λ) for every penalty λ on the features after the first
// fixed ones. With W·Wᵀ the inverse of the fixed block, C = H₂₁·W and
// H₂₂ − C·Cᵀ = V·diag(values)·Vᵀ, it is T = [W, −W·Cᵀ·V; 0, V].
func (d Design) diagonalise(ctx context.Context, gram *mat.Dense, fixed int) (*mat.Dense, []float64, error) {
	p := height(gram)
	factor, err := d.factor(ctx, gram, fixed)
	if err != nil {
		return nil, nil, err
	}
	w := factor.Whitener()
	c, schur := mat.DenseCopyOf(gram.Slice(fixed, p, 0, fixed)), mat.DenseCopyOf(gram.Slice(fixed, p, fixed, p))
	linalg.MulUpper(c, w)
	linalg.MulAdd(schur, -1, c, c.T(), 1)
	values, v, err := linalg.Eigen(schur)
	if err != nil {
		return nil, nil, err
	}
	rotation, cv := mat.NewDense(p, p, nil), mat.NewDense(fixed, p-fixed, nil)
	linalg.Mul(cv, c.T(), v)
	rotation.Copy(w)
	right := colsOf(rotation, fixed, p)
	linalg.MulAdd(rowsOf(right, 0, fixed), -1, w, cv, 0)
	rowsOf(right, fixed, p).Copy(v)
	return rotation, values, nil
}
