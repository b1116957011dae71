package stepwise

import (
	"math"
	"slices"
)

// evidence holds, for each run, the normal equations of its θ: H = GᵀG and b = Gᵀr
// for the filtered effects G and residual r. With the prior N(0, D) and unit noise,
// θ has the posterior precision D⁻¹ + H and the mean (D⁻¹ + H)⁻¹b.
type evidence struct {
	q, runs int
	h       [][]float64 // [a·q + b][run] for b ≤ a; nil for effects of different outputs
	b       [][]float64
}

func newEvidence(sizes []int, runs int) *evidence {
	ev := &evidence{runs: runs}
	for _, size := range sizes {
		ev.q += size
	}
	ev.h = make([][]float64, ev.q*ev.q)
	for _, size := range sizes {
		first := len(ev.b)
		for a := first; a < first+size; a++ {
			ev.b = append(ev.b, make([]float64, runs))
			for b := first; b <= a; b++ {
				ev.h[a*ev.q+b] = make([]float64, runs)
			}
		}
	}
	return ev
}

// collect reads one output from a block: count effects from the given row on, and then its residual.
func (ev *evidence) collect(from block, row, firstEffect, count int) {
	for a := range count {
		from.perRun(ev.b[firstEffect+a][from.lo:], from.row(row+a), from.row(row+count))
		for b := range a + 1 {
			from.perRun(ev.h[(firstEffect+a)*ev.q+firstEffect+b][from.lo:], from.row(row+a), from.row(row+b))
		}
	}
}

// posterior is scratch space for one run at a time. The matrices are far too
// small, and too many, for a call into LAPACK each.
type posterior struct {
	*evidence
	prior []float64 // D⁻¹
	// root is L⁻¹ for the precision L·Lᵀ, so that the covariance is rootᵀ·root.
	root, white, mean []float64
}

func (ev *evidence) posterior(spread []float64) *posterior {
	q := ev.q
	p := &posterior{evidence: ev, prior: make([]float64, q*q), root: slices.Clone(spread), white: make([]float64, q), mean: make([]float64, q)}
	for a := range q {
		p.root[a*q+a] *= 1 + 1e-4 // parameters are often perfectly correlated
	}
	invertRoot(p.root, q)
	p.addCovariance(p.prior)
	return p
}

// solve finds a run's posterior when the noise has the given variance. With standard
// normal draws in jitter, mean becomes a draw from the posterior.
func (p *posterior) solve(run int, variance float64, jitter []float64) {
	q, precision := p.q, 1/variance
	copy(p.root, p.prior)
	for at, h := range p.h {
		if h != nil {
			p.root[at] += h[run] * precision
		}
	}
	invertRoot(p.root, q)
	clear(p.mean)
	clear(p.white)
	copy(p.white, jitter)
	for a := range q {
		row := p.root[a*q : a*q+a+1]
		for b, v := range row {
			p.white[a] += v * p.b[b][run] * precision
		}
		for b, v := range row {
			p.mean[b] += v * p.white[a]
		}
	}
}

// addCovariance adds the lower triangle of rootᵀ·root to dst.
func (p *posterior) addCovariance(dst []float64) {
	for k := range p.q {
		row := p.root[k*p.q : k*p.q+k+1]
		for a, va := range row {
			into := dst[a*p.q:][:a+1]
			for b := range into {
				into[b] += va * row[b]
			}
		}
	}
}

// improve takes one EM step. It returns the mean of E θθᵀ, and by how much θ
// is expected to lower the residual sum of squares: Σ 2bᵀθ − θᵀHθ.
func (ev *evidence) improve(spread []float64, variance float64) (improved []float64, explained float64) {
	q := ev.q
	if q == 0 {
		return nil, 0
	}
	p := ev.posterior(spread)
	improved = make([]float64, q*q)
	second := make([]float64, q*q)
	for run := range ev.runs {
		p.solve(run, variance, nil)
		clear(second)
		p.addCovariance(second)
		for a := range q {
			explained += 2 * ev.b[a][run] * p.mean[a]
			for b := range a + 1 {
				moment := second[a*q+b] + p.mean[a]*p.mean[b]
				improved[a*q+b] += moment
				if h := ev.h[a*q+b]; h != nil {
					explained -= float64(2-btoi(a == b)) * h[run] * moment
				}
			}
		}
	}
	for a := range q {
		for b := range a + 1 {
			improved[a*q+b] /= float64(ev.runs)
			improved[b*q+a] = improved[a*q+b]
		}
	}
	return improved, explained
}

// invertRoot replaces the lower triangle of a positive definite matrix L·Lᵀ by L⁻¹.
func invertRoot(m []float64, q int) {
	for a := range q {
		// Rows above hold L⁻¹ already, so this row of L is L⁻¹ times this row of the matrix.
		row := m[a*q : a*q+a+1]
		pivot := row[a]
		for b := a - 1; b >= 0; b-- {
			v := 0.0
			for c, w := range m[b*q : b*q+b+1] {
				v += w * row[c]
			}
			row[b] = v
			pivot -= v * v
		}
		scale := 1 / math.Sqrt(max(pivot, 1e-14*row[a], 1e-300))
		for b := range a {
			v := 0.0
			for c := b; c < a; c++ {
				v += row[c] * m[c*q+b]
			}
			row[b] = -v * scale
		}
		row[a] = scale
	}
}
