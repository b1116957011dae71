package sampling

import (
	"fmt"
	"math"

	"example.com/planner/internal/rng"
)

// Float is the precision of the samples. Scores, weights and parameters are always float64.
type Float interface{ float32 | float64 }

// Batch is a tile of the plans of one iteration. It holds each value of a plan for all its samples side by side.
type Batch[T Float] struct {
	Data  []T // Data[value·Len + sample], where value is step·width + control
	Len   int // the number of samples
	First int // the index of the first sample in its iteration
	// Worker numbers the goroutine, below GOMAXPROCS. Calls that overlap have different workers.
	Worker int
	// Key is the same for all tiles of an iteration and new in the next: the seed for its noise.
	Key uint64
}

// Value returns a view of one value of the plan, over the samples.
func (b Batch[T]) Value(i int) []T { return b.Data[i*b.Len : (i+1)*b.Len] }

// Values returns a view of the values lo to hi-1, by which a family hands a part of the plan to another.
func (b Batch[T]) Values(lo, hi int) Batch[T] {
	b.Data = b.Data[lo*b.Len : hi*b.Len]
	return b
}

// Plan copies one sample into dst.
func (b Batch[T]) Plan(dst []float64, sample int) {
	for i := range dst {
		dst[i] = float64(b.Data[i*b.Len+sample])
	}
}

// Family is a distribution over plans that learns from weighted samples.
// Draw and Measure are called from several goroutines at once.
type Family[T Float] interface {
	// Size returns the number of values in a plan, and of sums that Measure writes.
	Size() (values, sums int)
	// Draw fills b, as a function of the parameters, b.Key and b.First.
	Draw(b Batch[T])
	// Measure sets sums to the weighted sufficient statistics of b. For a mixture or an adapted covariance,
	// the search passes only the samples that carry the weight, so b need not be a batch that was drawn.
	Measure(sums []float64, b Batch[T], w []T)
	// Update moves the parameters, given the sums over all tiles and a step size in (0, 1].
	Update(sums []float64, step float64)
	// Mode writes the plan that the family would apply, and SetMode moves it.
	Mode(dst []float64)
	SetMode(plan []float64)
	// Shift drops the first time step.
	Shift()
}

// Corrector is a Family that adds a term of its own to the scores of its samples.
type Corrector[T Float] interface {
	Correct(scores []float64, b Batch[T])
}

// NewFamily returns the method's family over a space.
// The seed scatters the components of a mixture and Stein's particles.
func NewFamily[T Float](space Space, m Method, seed uint64) (Family[T], error) {
	m, err := m.Resolved()
	if err != nil {
		return nil, err
	}
	if space.Steps > MaxValues/m.Samples/max(space.Width(), 1) {
		return nil, fmt.Errorf(
			"%d samples of %d steps and %d controls exceed the limit of %d values; use fewer samples or steps",
			m.Samples, space.Steps, space.Width(), MaxValues)
	}
	if space, err = space.resolved(); err != nil {
		return nil, err
	}
	space.freshTail = m.FreshTail
	space.Saturates = space.Saturates && !m.Truncated && m.Jumps.Probability == 0
	if m.Jumps.Probability > 0 && len(m.Jumps.Std) != space.Width() {
		return nil, fmt.Errorf("jumps have %d deviations; give one for each of the %d controls",
			len(m.Jumps.Std), space.Width())
	}
	switch {
	case m.Family == Mixture:
		return newMixture[T](space, m, seed), nil
	case m.Family == Stein:
		return newStein[T](space, m, seed), nil
	case m.Covariance != Fixed && space.Width() > maxAdaptedWidth:
		return nil, fmt.Errorf(
			"a full covariance adapts for at most %d controls, not %d; keep it fixed, or use a mixture",
			maxAdaptedWidth, space.Width())
	case m.Covariance != Fixed:
		return newAdaptive[T](space, m), nil
	}
	return newGaussian[T](space, m), nil
}

// scatter returns n plans around the start, at half the sampling deviation. A single one is the start itself.
func scatter(space Space, n int, seed uint64) [][]float64 {
	random := rng.New(seed, "components")
	spread := 0.5 * math.Min(float64(n-1), 1)
	plans := make([][]float64, n)
	for l := range plans {
		plans[l] = make([]float64, space.Size())
		for i, start := range space.Start {
			plans[l][i] = start + spread*space.Std[i%space.Width()]*random.NormFloat64()
		}
		space.clamp(plans[l])
	}
	return plans
}
