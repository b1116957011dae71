package stepwise

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/linalg"
)

// evidence holds, for each run, the normal equations of its θ: H = GᵀG and b = Gᵀr
// for the filtered effects G and residual r. With the prior N(0, D) and unit noise,
// θ has the posterior precision D⁻¹ + H and the mean (D⁻¹ + H)⁻¹b.
type evidence struct {
	q, runs int
	h       [][]float64 // [a·q + b][run] for b ≤ a; nil for effects of different outputs
	b       [][]float64
}

// normalEquations returns one step's share of the evidence: for each effect, its b and then its row of H.
func (w *whitener) normalEquations(filtered vexpr.Node) (nodes []vexpr.Node) {
	for a, effect := range w.effects {
		nodes = append(nodes, w.Mul(effect, filtered))
		for _, other := range w.effects[:a+1] {
			nodes = append(nodes, w.Mul(effect, other))
		}
	}
	return nodes
}

// newEvidence takes each run's sums of the normal equations of outputs with the given numbers of effects.
func newEvidence(sizes []int, runs int, sums [][]float64) *evidence {
	ev := &evidence{runs: runs}
	for _, size := range sizes {
		ev.q += size
	}
	ev.h = make([][]float64, ev.q*ev.q)
	for _, size := range sizes {
		first := len(ev.b)
		for a := first; a < first+size; a++ {
			ev.b = append(ev.b, sums[0])
			sums = sums[1+copy(ev.h[a*ev.q+first:a*ev.q+a+1], sums[1:]):]
		}
	}
	return ev
}

// posterior solves a batch of runs at once: each entry of its matrices is a vector over the runs.
// The matrices are far too small, and too many, for a call into LAPACK each.
type posterior struct {
	*evidence
	prior []float64 // the lower triangle of D⁻¹
	// root is L⁻¹ for the precision L·Lᵀ, row-major, so that the covariance is rootᵀ·root.
	root, white, mean simd.Rows[float64]
	sum, pivot        []float64
}

// batch is how many runs a posterior solves at once: whole tiles, and few enough to stay in cache.
func (ev *evidence) batch() int {
	tile := simd.TileLanes[float64]()
	return min(max(1<<14/(ev.q*ev.q), tile), 256) / tile * tile
}

func (ev *evidence) posterior(spread []float64) *posterior {
	q, lanes := ev.q, ev.batch()
	rows := func(count int) simd.Rows[float64] {
		return simd.Rows[float64]{Data: make([]float64, count*lanes), Count: count, Length: lanes, Stride: lanes}
	}
	p := &posterior{evidence: ev, root: rows(q * q), white: rows(q), mean: rows(q)}
	p.sum, p.pivot = make([]float64, lanes), make([]float64, lanes)
	p.setPrior(spread)
	return p
}

func (p *posterior) setPrior(spread []float64) {
	p.prior = slices.Clone(spread)
	for a := range p.q {
		p.prior[a*p.q+a] *= 1 + 1e-4 // parameters are often perfectly correlated; this keeps D positive definite
	}
	factor, _ := lapack64.Potrf(blas64.Symmetric{N: p.q, Stride: p.q, Data: p.prior, Uplo: blas.Lower})
	lapack64.Potri(factor)
}

// solve finds the posteriors of the runs lo..hi−1 when the noise has the given variance. It adds to white:
// from zeros that gives the mean, and from standard normal draws, a draw from the posterior.
func (p *posterior) solve(lo, hi int, variance float64) {
	q := p.q
	for a := range q {
		for b := range a + 1 {
			entry := p.root.Row(a*q + b)
			simd.Fill(entry, p.prior[a*q+b])
			if h := p.h[a*q+b]; h != nil {
				simd.Axpy(entry[:hi-lo], 1/variance, h[lo:hi])
			}
		}
	}
	p.invertRoot()
	for b := range q {
		clear(p.sum)
		simd.Axpy(p.sum[:hi-lo], 1/variance, p.b[b][lo:hi])
		for a := b; a < q; a++ {
			addProduct(p.white.Row(a), p.root.Row(a*q+b), p.sum)
		}
	}
	clear(p.mean.Data)
	for a := range q {
		for b := range a + 1 {
			addProduct(p.mean.Row(b), p.root.Row(a*q+b), p.white.Row(a))
		}
	}
}

func addProduct(dst, a, b []float64) { simd.FMA(dst, a, b, dst) }

// invertRoot replaces the lower triangle of root, a positive definite matrix L·Lᵀ, by L⁻¹.
func (p *posterior) invertRoot() {
	at := func(a, b int) []float64 { return p.root.Row(a*p.q + b) }
	for a := range p.q {
		// Rows above hold L⁻¹ already, so this row of L is L⁻¹ times this row of the matrix.
		clear(p.pivot)
		for b := a - 1; b >= 0; b-- {
			simd.Mul(at(a, b), at(a, b), at(b, b))
			for c := range b {
				addProduct(at(a, b), at(b, c), at(a, c))
			}
			addProduct(p.pivot, at(a, b), at(a, b))
		}
		scale := at(a, a)
		simd.Sub(p.pivot, scale, p.pivot)
		simd.Affine(scale, scale, 1e-14, math.SmallestNonzeroFloat32)
		simd.Max(p.pivot, p.pivot, scale)
		simd.Sqrt(p.pivot, p.pivot)
		simd.Fill(scale, -1)
		simd.Div(scale, scale, p.pivot)
		for b := range a {
			simd.Mul(at(a, b), at(a, b), at(b, b))
			for c := b + 1; c < a; c++ {
				addProduct(at(a, b), at(a, c), at(c, b))
			}
			simd.Mul(at(a, b), at(a, b), scale)
		}
		simd.Abs(scale, scale)
	}
}

// improve takes one EM step from the posterior's prior, and makes its result the new prior. It returns the
// mean of E θθᵀ, and by how much θ is expected to lower the residual sum of squares:
// Σ 2bᵀθ − θᵀHθ = Σ bᵀθ − variance·(q − θᵀD⁻¹θ).
func (p *posterior) improve(variance float64) (spread []float64, explained float64) {
	q := p.q
	spread = make([]float64, q*q)
	for lo := 0; lo < p.runs; lo += p.batch() {
		hi := min(lo+p.batch(), p.runs)
		clear(p.white.Data)
		p.solve(lo, hi, variance)
		root, mean := p.root, p.mean
		root.Length, mean.Length = hi-lo, hi-lo
		simd.AddGram(spread, mean)
		for a := range q {
			simd.AddGram(spread, root.Slice(a*q, (a+1)*q))
			explained += simd.Dot(mean.Row(a), p.b[a][lo:])
		}
	}
	for a := range q {
		quadratic := 2*simd.Dot(spread[a*q:a*q+a], p.prior[a*q:]) + spread[a*q+a]*p.prior[a*q+a]
		explained += variance * (quadratic - float64(p.runs))
	}
	simd.Scale(spread, spread, 1/float64(p.runs))
	linalg.Mirror(mat.NewDense(q, q, spread))
	p.setPrior(spread)
	return spread, explained
}
