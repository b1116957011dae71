package sampling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
)

// cloud draws around a centre with the space's fixed deviations, and measures the weighted shift from it.
type cloud[T Float] struct {
	space  Space
	spread spread
	draw   *drawScan[T]
}

func newCloud[T Float](space Space) cloud[T] {
	draw := newDrawScan[T](space, space.Width(), func(g *vexpr.Graph, centre, z, std []vexpr.Node) []vexpr.Node {
		for k := range z {
			z[k] = g.Add(centre[k], g.Mul(std[k], z[k]))
		}
		return z
	})
	return cloud[T]{space, newSpread(space), draw}
}

// shift sets sums to Σ w(u - centre) over the samples lo to hi-1, in units of the deviations, and returns Σ w.
func (c *cloud[T]) shift(sums []float64, b Batch[T], lo, hi int, w, centre []T) (mass float64) {
	mass = float64(simd.Sum(w[lo:hi]))
	for first := 0; first < len(centre); first += len(c.space.inverse) {
		for k, inverse := range c.space.inverse {
			i := first + k
			sums[i] = (float64(simd.Dot(w[lo:hi], b.Data[i*b.Len+lo:])) - mass*float64(centre[i])) * inverse
		}
	}
	return mass
}

// gaussian is a normal distribution of fixed, diagonal covariance.
type gaussian[T Float] struct {
	cloud[T]
	truncated  bool
	likelihood Likelihood
	mean       []float64
	centre     []T // mean, for the scans
}

func newGaussian[T Float](space Space, m Method) *gaussian[T] {
	f := &gaussian[T]{
		cloud: newCloud[T](space), truncated: m.Truncated, likelihood: m.Likelihood,
		mean: slices.Clone(space.Start), centre: make([]T, space.Size()),
	}
	f.publish()
	return f
}

func (f *gaussian[T]) publish() {
	f.space.clamp(f.mean)
	simd.Convert(f.centre, f.mean)
}

func (f *gaussian[T]) Size() (values, sums int) { return len(f.mean), len(f.mean) }

func (f *gaussian[T]) Draw(b Batch[T]) {
	f.draw.run(b, 0, b.Len, f.centre)
	if f.truncated {
		f.redrawClamped(b)
	}
}

// redrawClamped replaces each value that reached a bound by a draw from the truncated normal.
// The others already have that distribution, so the slow inverse CDF is needed for few.
func (f *gaussian[T]) redrawClamped(b Batch[T]) {
	random := tileStream(b, "truncation")
	for i, mean := range f.mean {
		k, values := i%f.space.Width(), b.Value(i)
		std, lo, hi := f.space.Std[k], f.space.Lo[k], f.space.Hi[k]
		if least, most := simd.MinMax(values); std == 0 || least > T(lo) && most < T(hi) {
			continue
		}
		below, upTo := distuv.UnitNormal.CDF((lo-mean)/std), distuv.UnitNormal.CDF((hi-mean)/std)
		for j, u := range values {
			if u <= T(lo) || u >= T(hi) {
				values[j] = T(math.Min(math.Max(mean+std*normalQuantile(below+random.uniform()*(upTo-below)), lo), hi))
			}
		}
	}
}

// truncatedMean returns the mean of a standard normal truncated to [lo, hi], which holds 0.
func truncatedMean(lo, hi float64) float64 {
	mass := distuv.UnitNormal.CDF(hi) - distuv.UnitNormal.CDF(lo)
	if mass < 1e-9 {
		return (lo + hi) / 2
	}
	return (math.Exp(-lo*lo/2) - math.Exp(-hi*hi/2)) / (math.Sqrt2 * math.SqrtPi * mass)
}

// Correct adds the Likelihood term.
func (f *gaussian[T]) Correct(scores []float64, b Batch[T]) {
	if f.likelihood.Weight == 0 {
		return
	}
	c := f.likelihood.Widening
	for i, mean := range f.mean {
		std := f.space.Std[i%f.space.Width()]
		if std == 0 {
			continue
		}
		gain := f.likelihood.Weight * c / (std * std)
		for j, u := range b.Value(i) {
			noise := float64(u) - mean
			scores[j] += gain * (mean*mean/2 + noise*(mean+(1-1/c)*noise/2))
		}
	}
}

func (f *gaussian[T]) Measure(sums []float64, b Batch[T], w []T) {
	f.shift(sums, b, 0, b.Len, w, f.centre)
}

func (f *gaussian[T]) Update(sums []float64, step float64) {
	for k, std := range f.space.Std {
		for i := k; i < len(sums); i += len(f.space.Std) {
			if f.truncated && std > 0 { // the gradient is the shift from the draws' own mean
				sums[i] -= truncatedMean((f.space.Lo[k]-f.mean[i])/std, (f.space.Hi[k]-f.mean[i])/std)
			}
			f.mean[i] += step * std * sums[i]
		}
	}
	f.publish()
}

func (f *gaussian[T]) adaptSpread(sums []float64, gain, step float64) {
	if f.spread.idle {
		return
	}
	for i, shift := range sums {
		f.spread.extend(i, shift, gain)
	}
	f.spread.adapt(f.mean, step)
}

func (f *gaussian[T]) Mode(dst []float64) { copy(dst, f.mean) }

func (f *gaussian[T]) SetMode(plan []float64) {
	copy(f.mean, plan)
	f.publish()
}

func (f *gaussian[T]) Shift() {
	f.spread.shift()
	f.space.shiftPlan(f.mean)
	f.publish()
}
