package sampling

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"example.com/planner/internal/engine/vexpr"
)

// maxAdaptedWidth limits the controls of a full covariance, whose scans grow with their square.
const maxAdaptedWidth = 64

// adaptive is a normal distribution with a full covariance per step, kept in units of the first deviations.
// Of each n×n matrix only the lower triangle is used.
type adaptive[T Float] struct {
	space             Space
	rule              Covariance
	floor             float64
	mean, covariances []float64
	table             []T // per step: the mean, then the rows of the Cholesky factor
	draw              *drawScan[T]
	moments           *measureScan[T]

	factor, precision, vector, work []float64
	lapack                          gonum.Implementation
}

func newAdaptive[T Float](space Space, m Method) *adaptive[T] {
	n := space.Width()
	f := &adaptive[T]{
		space: space, rule: m.Covariance, floor: m.VarianceFloor, mean: slices.Clone(space.Start),
		covariances: make([]float64, space.Steps*n*n), table: make([]T, space.Steps*momentCount(n)),
		factor: make([]float64, n*n), precision: make([]float64, n*n), vector: make([]float64, n), work: make([]float64, 3*n),
	}
	f.draw = newDrawScan[T](space, momentCount(n), func(g *vexpr.Graph, table, z, _ []vexpr.Node) []vexpr.Node {
		u, factor := table[:n], table[n:]
		for k := range u {
			for j := range k + 1 {
				u[k], factor = g.Add(u[k], g.Mul(factor[0], z[j])), factor[1:]
			}
		}
		return u
	})
	emitMoments := func(g *vexpr.Graph, table, u, inverses []vexpr.Node) []vexpr.Node {
		moments := standardised(g, table, u, inverses)
		for k := range n {
			for j := range k + 1 {
				moments = append(moments, g.Mul(moments[k], moments[j]))
			}
		}
		return moments
	}
	f.moments = newMeasureScan[T](space, momentCount(n), emitMoments)
	for t := range space.Steps {
		f.reset(t)
	}
	f.publish()
	return f
}

// momentCount is the number of first and distinct second moments of n variables.
func momentCount(n int) int { return n + n*(n+1)/2 }

func (f *adaptive[T]) covariance(t int) []float64 {
	return f.covariances[t*len(f.factor):][:len(f.factor)]
}

func (f *adaptive[T]) reset(t int) {
	covariance := f.covariance(t)
	clear(covariance)
	for i := 0; i < len(covariance); i += f.space.Width() + 1 {
		covariance[i] = 1
	}
}

// cholesky sets factor to that of a - shift·I, and says whether that matrix is positive definite.
func (f *adaptive[T]) cholesky(a []float64, shift float64) bool {
	n := f.space.Width()
	copy(f.factor, a)
	for k := range n {
		f.factor[k*n+k] -= shift
	}
	return f.lapack.Dpotf2(blas.Lower, n, f.factor, n)
}

func (f *adaptive[T]) publish() {
	n, table := f.space.Width(), f.table[:0]
	f.space.clamp(f.mean)
	for t := range f.space.Steps {
		for _, mean := range f.mean[t*n:][:n] {
			table = append(table, T(mean))
		}
		f.cholesky(f.covariance(t), 0)
		for k, std := range f.space.Std {
			for _, entry := range f.factor[k*n:][:k+1] {
				table = append(table, T(std*entry))
			}
		}
	}
}

func (f *adaptive[T]) Size() (values, sums int) { return len(f.mean), len(f.table) }

func (f *adaptive[T]) Draw(b Batch[T]) { f.draw.run(b, 0, b.Len, f.table) }

func (f *adaptive[T]) Measure(sums []float64, b Batch[T], w []T) {
	f.moments.run(sums, b, w, f.table)
}

func (f *adaptive[T]) Update(sums []float64, step float64) {
	n := f.space.Width()
	for t := range f.space.Steps {
		moments := sums[t*momentCount(n):][:momentCount(n)]
		if f.rule == Natural {
			f.naturalStep(f.mean[t*n:][:n], f.covariance(t), moments[:n], moments[n:], step)
		} else {
			f.gradientStep(f.mean[t*n:][:n], f.covariance(t), moments[:n], moments[n:], step)
		}
		f.raiseToFloor(f.covariance(t))
	}
	f.publish()
}

// naturalStep takes the shift d and the second moments S about the old mean: Σ ← (1-a)Σ + aS - a²ddᵀ.
func (f *adaptive[T]) naturalStep(mean, covariance, d, second []float64, a float64) {
	n := len(mean)
	for k := range n {
		mean[k] += a * f.space.Std[k] * d[k]
		for j := range k + 1 {
			covariance[k*n+j] += a * (second[k*(k+1)/2+j] - covariance[k*n+j] - a*d[k]*d[j])
		}
	}
}

// gradientStep sets Σ⁻¹ ← Σ⁻¹ - 2a(S - Σ) and then μ ← μ + aΣd. It halves a until twice
// the step would stay positive definite, so that no variance more than doubles.
func (f *adaptive[T]) gradientStep(mean, covariance, d, second []float64, a float64) {
	n := len(mean)
	for a > 0 && !f.factorPrecision(covariance, second, 2*a) {
		a /= 2
	}
	if !f.factorPrecision(covariance, second, a) {
		return
	}
	f.lapack.Dpotrs(blas.Lower, n, 1, f.factor, n, d, 1)
	f.lapack.Dpotri(blas.Lower, n, f.factor, n)
	copy(covariance, f.factor)
	for k, std := range f.space.Std {
		mean[k] += a * std * d[k]
	}
}

// factorPrecision sets factor to that of Σ⁻¹ - 2a(S - Σ), if that is positive definite.
func (f *adaptive[T]) factorPrecision(covariance, second []float64, a float64) bool {
	n := f.space.Width()
	f.cholesky(covariance, 0)
	f.lapack.Dpotri(blas.Lower, n, f.factor, n)
	for k := range n {
		for j := range k + 1 {
			f.precision[k*n+j] = f.factor[k*n+j] - 2*a*(second[k*(k+1)/2+j]-covariance[k*n+j])
		}
	}
	return f.cholesky(f.precision, 0)
}

// raiseToFloor lifts the eigenvalues that are below the floor.
func (f *adaptive[T]) raiseToFloor(covariance []float64) {
	if f.cholesky(covariance, f.floor) {
		return
	}
	n, vectors, values := f.space.Width(), f.precision, f.vector
	copy(vectors, covariance)
	f.lapack.Dsyev(lapack.EVCompute, blas.Lower, n, vectors, n, values, f.work, len(f.work))
	for i, value := range values {
		for k := range n {
			for j := range k + 1 {
				covariance[k*n+j] += max(f.floor-value, 0) * vectors[k*n+i] * vectors[j*n+i]
			}
		}
	}
}

func (f *adaptive[T]) Mode(dst []float64) { copy(dst, f.mean) }

func (f *adaptive[T]) SetMode(plan []float64) {
	copy(f.mean, plan)
	f.publish()
}

func (f *adaptive[T]) Shift() {
	f.space.shiftPlan(f.mean)
	f.space.shift(f.covariances)
	f.reset(f.space.Steps - 1)
	f.publish()
}
