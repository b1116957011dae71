package embed

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
)

// Basis is the functions k(·, c), one for each row c of Centres.
type Basis struct {
	Kernel  Kernel
	Centres *mat.Dense
}

// Statistics summarises a block of inputs x and function values f for Solve, in
// one pass of m² operations a row for m centres.
func (b Basis) Statistics(ctx context.Context, x, f *mat.Dense) (Statistics, error) {
	if err := checkKernel(b.Kernel, b.Centres); err != nil {
		return Statistics{}, err
	}
	if err := checkPairs(x, f, width(b.Centres)); err != nil {
		return Statistics{}, err
	}
	return gather(ctx, height(x), height(b.Centres), width(f), func(features, outputs *mat.Dense, lo, hi int) {
		b.Kernel.Block(features, rowsOf(x, lo, hi), b.Centres)
		outputs.Copy(rowsOf(f, lo, hi))
	})
}

// Solve returns the same estimate as Nystrom, from the summed statistics of all blocks.
func (b Basis) Solve(ctx context.Context, s Statistics, lambda float64) (*Mean, error) {
	if s.Count == 0 {
		return nil, errors.New("there are no samples")
	}
	_, factor, err := b.system(ctx, s, s.Count, lambda)
	if err != nil {
		return nil, err
	}
	coef, err := factor.Solve(s.Moment)
	if err != nil {
		return nil, err
	}
	return &Mean{b, coef}, nil
}

// system returns the penalty P = λM·k(Centres, Centres) + τI for M samples, and the
// factor of KᵀK + P, with KᵀK scaled up from s. τ is the rounding error of KᵀK.
func (b Basis) system(
	ctx context.Context, s Statistics, samples int, lambda float64,
) (*mat.Dense, *linalg.Cholesky, error) {
	if err := checkPositive("lambda", lambda); err != nil {
		return nil, nil, err
	}
	penalty, err := Gram(ctx, b.Kernel, b.Centres, b.Centres)
	if err != nil {
		return nil, nil, err
	}
	rounding := 1e-15 * float64(samples) * penalty.Trace() * max(1, lambda)
	penalty.Scale(lambda*float64(samples), penalty)
	for i := range height(penalty) {
		penalty.RawRowView(i)[i] += rounding
	}
	var normal mat.Dense
	normal.Scale(float64(samples)/float64(s.Count), s.Gram)
	normal.Add(&normal, penalty)
	factor, err := linalg.Factor(ctx, &normal, 0)
	return penalty, factor, explainFactoring(err, lambda)
}

// Nystrom restricts the exact estimator to a basis of m centres: it solves
// (KᵀK + λM·k(Centres, Centres))·α = Kᵀf, with K = k(x, Centres), by conjugate
// gradients. The preconditioner is the same system on a subsample. K is never
// stored, so time is linear in M and memory is O(m²).
type Nystrom struct {
	basis          Basis
	x, penalty     *mat.Dense
	preconditioner *linalg.Cholesky
}

// samplesPerCentre sizes the subsample of the preconditioner.
const samplesPerCentre = 32

// FitNystrom prepares the solve for the inputs x. It keeps x.
func FitNystrom(ctx context.Context, b Basis, x *mat.Dense, lambda float64) (*Nystrom, error) {
	if err := errors.Join(checkKernel(b.Kernel, b.Centres), checkSamples("inputs", x)); err != nil {
		return nil, err
	}
	some := Subsample(x, samplesPerCentre*height(b.Centres), 0)
	s, err := b.Statistics(ctx, some, mat.NewDense(height(some), 1, nil))
	if err != nil {
		return nil, err
	}
	penalty, factor, err := b.system(ctx, s, height(x), lambda)
	if err != nil {
		return nil, err
	}
	return &Nystrom{b, x, penalty, factor}, nil
}

// Mean implements Embedding.
func (e *Nystrom) Mean(ctx context.Context, f *mat.Dense) (*Mean, error) {
	if err := checkOutputs(f, height(e.x)); err != nil {
		return nil, err
	}
	moment, err := e.pass(ctx, width(f), func(dst, _ *mat.Dense, lo, hi int) { dst.Copy(rowsOf(f, lo, hi)) })
	if err != nil {
		return nil, err
	}
	if height(e.x) <= samplesPerCentre*height(e.basis.Centres) { // the preconditioner is then the system itself
		coef, err := e.preconditioner.Solve(moment)
		return &Mean{e.basis, coef}, err
	}
	coef, err := conjugateGradients(moment, e.preconditioner, func(v *mat.Dense) (*mat.Dense, error) {
		product, err := e.pass(ctx, width(v), func(dst, k *mat.Dense, _, _ int) { linalg.Mul(dst, k, v) })
		if err == nil {
			linalg.MulAdd(product, 1, e.penalty, v, 1)
		}
		return product, err
	})
	if err != nil {
		return nil, err
	}
	return &Mean{e.basis, coef}, nil
}

// pass returns KᵀV, where values writes the rows [lo, hi) of V given those of K.
func (e *Nystrom) pass(
	ctx context.Context, columns int, values func(dst, k *mat.Dense, lo, hi int),
) (*mat.Dense, error) {
	m := height(e.basis.Centres)
	sums, err := foldShards(ctx, height(e.x), m*columns, func() *mat.Dense { return mat.NewDense(m, columns, nil) },
		func(sum *mat.Dense, lo, hi int) {
			k, v := borrow(hi-lo, m), borrow(hi-lo, columns)
			defer k.release()
			defer v.release()
			e.basis.Kernel.Block(&k.Dense, rowsOf(e.x, lo, hi), e.basis.Centres)
			values(&v.Dense, &k.Dense, lo, hi)
			linalg.MulAdd(sum, 1, k.T(), &v.Dense, 1)
		})
	if err != nil {
		return nil, err
	}
	for _, sum := range sums[1:] {
		sums[0].Add(sums[0], sum)
	}
	return sums[0], nil
}
