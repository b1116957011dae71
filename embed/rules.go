package embed

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
)

// Distribution is the embedding Σ Weights[i]·k(Points[i], ·). Weights may be negative.
type Distribution struct {
	Points  *mat.Dense
	Weights []float64
}

// Empirical gives the rows of points equal weights.
func Empirical(points *mat.Dense) Distribution {
	weights := make([]float64, height(points))
	floats.AddConst(1/float64(len(weights)), weights)
	return Distribution{points, weights}
}

// Expect estimates the expectation of f.
func (d Distribution) Expect(f func(point []float64) float64) float64 {
	sum := 0.0
	for i, w := range d.Weights {
		sum += w * f(d.Points.RawRowView(i))
	}
	return sum
}

// SumRule returns the distribution of Y when X follows prior. The rows of y are
// the outputs that go with the embedding's samples. A prior of one point gives P(Y | that point).
func (e *Exact) SumRule(ctx context.Context, prior Distribution, y *mat.Dense) (Distribution, error) {
	if err := errors.Join(checkQueries(prior.Points, width(e.basis.Centres)), checkOutputs(y, e.Len())); err != nil {
		return Distribution{}, err
	}
	if len(prior.Weights) != height(prior.Points) {
		return Distribution{}, errors.New("the prior needs one weight for each point")
	}
	density := Mean{Basis{e.basis.Kernel, prior.Points}, mat.NewDense(len(prior.Weights), 1, prior.Weights)}
	atSamples, err := density.At(ctx, e.basis.Centres)
	if err != nil {
		return Distribution{}, err
	}
	weights, err := e.Mean(ctx, atSamples)
	if err != nil {
		return Distribution{}, err
	}
	return Distribution{y, weights.Coef.RawMatrix().Data}, nil
}

// ChainRule returns the joint distribution of (X, Y) when X follows prior. Its points are the columns of x, then
// those of y.
func (e *Exact) ChainRule(ctx context.Context, prior Distribution, y *mat.Dense) (Distribution, error) {
	joint, err := e.SumRule(ctx, prior, y)
	if err != nil {
		return joint, err
	}
	joint.Points = new(mat.Dense)
	joint.Points.Augment(e.basis.Centres, y)
	return joint, nil
}

// BayesRule returns the distribution of X given that Y was observed, when X
// follows prior. It regresses X on Y under the kernel k, with the chain rule's
// weights, cut off at 0, as importance weights D: √D(√D·G·√D + λI)⁻¹√D·k(y, observed).
func (e *Exact) BayesRule(
	ctx context.Context, prior Distribution, y *mat.Dense, k Kernel, lambda float64, observed []float64,
) (Distribution, error) {
	if err := errors.Join(checkKernel(k, y), checkPositive("lambda", lambda)); err != nil {
		return Distribution{}, err
	}
	if len(observed) != width(y) {
		return Distribution{}, errors.New("the observation needs one value for each column of the outputs")
	}
	marginal, err := e.SumRule(ctx, prior, y)
	if err != nil {
		return Distribution{}, err
	}
	root := marginal.Weights
	for i, w := range root {
		root[i] = math.Sqrt(max(w, 0))
	}
	factor, err := linalg.FactorBlocks(ctx, len(root), lambda, func(dst *mat.Dense, row, col int) {
		k.Block(dst, rowsOf(y, row, row+height(dst)), rowsOf(y, col, col+width(dst)))
		for i := range height(dst) {
			floats.Mul(dst.RawRowView(i), root[col:col+width(dst)])
			floats.Scale(root[row+i], dst.RawRowView(i))
		}
	})
	if err != nil {
		return Distribution{}, explainFactoring(err, lambda)
	}
	near, err := Gram(ctx, k, mat.NewDense(1, len(observed), observed), y)
	if err != nil {
		return Distribution{}, err
	}
	floats.Mul(near.RawRowView(0), root)
	weights, err := factor.Solve(near.T())
	if err != nil {
		return Distribution{}, err
	}
	floats.Mul(root, weights.RawMatrix().Data)
	return Distribution{e.basis.Centres, root}, nil
}
