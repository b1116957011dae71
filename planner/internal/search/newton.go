package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/linalg"
)

const (
	// newtonShare of a full Newton step is taken, which averages the noise of a few batches.
	newtonShare = 0.4
	// memory is the weight of the earlier batches in the curvature.
	memory = 0.8
)

// newton takes trust-region steps on a noisy loss. The covariance of the replays' gradients, over the spread of their
// losses, stands in for the Hessian: it is large along whatever a constraint or an unstable mode is sensitive to, and
// small along changes that are free. So a step is d = −(C/(share·spread) + damping·M)⁻¹·g, for the metric M.
type newton struct {
	covariance *mat.Dense
	// metric is the same block for each control.
	metric          *mat.Dense
	spread, damping float64
}

// step returns a change of the weights whose length in the metric is at most the radius.
// It centres the derivatives in place.
func (n *newton) step(ctx context.Context, derivatives *mat.Dense, spread, radius float64) ([]float64, error) {
	gradient := n.observe(derivatives, spread)
	size, width := len(gradient), n.metric.RawMatrix().Rows
	if n.damping == 0 {
		n.damping = math.Sqrt(simd.Dot(gradient, gradient)*float64(width)) / radius
	}
	if n.damping == 0 {
		return gradient, nil
	}
	system := mat.NewDense(size, size, nil)
	if n.spread > 0 {
		simd.Scale(system.RawMatrix().Data, n.covariance.RawMatrix().Data, 1/(newtonShare*n.spread))
	}
	for i := range size {
		simd.Axpy(system.RawRowView(i)[i/width*width:][:width], n.damping, n.metric.RawRowView(i%width))
	}
	const rounding = 1e-13
	factor, err := linalg.Factor(ctx, system, rounding*mat.Trace(system))
	if errors.Is(err, linalg.ErrNotPositive) { // the derivatives overflowed
		n.covariance = nil
		return make([]float64, size), nil
	} else if err != nil {
		return nil, err
	}
	change := mat.NewDense(size, 1, gradient)
	factor.SolveL(change)
	factor.SolveLT(change)
	length := n.length(gradient)
	const mostChange, leastChange = 4, 0.7
	n.damping *= min(max(length/radius, leastChange), mostChange)
	simd.Scale(gradient, gradient, -min(radius/length, 1))
	return gradient, nil
}

// temper fades out the replays whose derivatives exploded, as they do where a loop is unstable. Such a
// slope holds for no step worth taking. size is about how much the loss can vary.
func temper(derivatives *mat.Dense, size float64) {
	const perSize, perMedian = 100, 10
	weights, replays := derivatives.Dims()
	squares := make([]float64, replays)
	for i := range weights {
		simd.FMA(squares, derivatives.RawRowView(i), derivatives.RawRowView(i), squares)
	}
	for replay, square := range squares {
		if !(square < math.Sqrt(math.MaxFloat64)) {
			derivatives.SetCol(replay, make([]float64, weights))
			squares[replay] = 0
		}
	}
	median := math.Sqrt(slices.Sorted(slices.Values(squares))[replays/2])
	limit := max(perSize*size, perMedian*median)
	shares := make([]float64, replays)
	for replay, square := range squares {
		shares[replay] = 1 / (1 + square/(limit*limit))
	}
	for i := range weights {
		simd.Mul(derivatives.RawRowView(i), derivatives.RawRowView(i), shares)
	}
}

// observe takes in a batch, and returns its mean gradient.
func (n *newton) observe(derivatives *mat.Dense, spread float64) []float64 {
	size, replays := derivatives.Dims()
	share := 1 - memory
	if n.covariance == nil {
		n.covariance, share = mat.NewDense(size, size, nil), 1
	}
	gradient, scale := make([]float64, size), math.Sqrt(share/float64(replays))
	for i := range gradient {
		row := derivatives.RawRowView(i)
		gradient[i] = simd.Sum(row) / float64(replays)
		simd.Affine(row, row, scale, -scale*gradient[i])
	}
	covariance := n.covariance.RawMatrix().Data
	simd.Scale(covariance, covariance, 1-share)
	linalg.AddGram(n.covariance, derivatives.T())
	n.spread += share * (spread - n.spread)
	return gradient
}

// length returns the root mean square change in the controls that a change of weights makes.
func (n *newton) length(change []float64) float64 {
	width, squares := n.metric.RawMatrix().Rows, 0.0
	for i, v := range change {
		squares += v * simd.Dot(n.metric.RawRowView(i%width), change[i/width*width:][:width])
	}
	return math.Sqrt(max(squares, 0)*float64(width)/float64(len(change))) + math.SmallestNonzeroFloat32
}
