package sampling

import (
	"errors"
	"math"
	"math/rand/v2"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/trajectory"
)

// shrinkage pulls resampled parameters towards their mean by as much as the
// jitter spreads them, which keeps their variance (Liu and West, 2001).
const shrinkage = 0.98

// Belief is a particle filter over a state and the parameters that are not known.
type Belief struct {
	// States and Parameters hold a column per variable and an entry per particle. To predict, advance States by the model.
	States, Parameters trajectory.Batch

	weights, scratch []float64
	least, most      []float64 // the prior's extent, which jitter does not leave
	picks            []int
	random           *rand.Rand
}

// NewBelief returns a filter whose prior is the given particles, equally weighted. It keeps their slices.
func NewBelief(states, parameters trajectory.Batch, random *rand.Rand) *Belief {
	n := len(states.Cols[0])
	b := &Belief{
		States: states, Parameters: parameters, random: random,
		weights: make([]float64, n), scratch: make([]float64, n), picks: make([]int, n),
	}
	simd.Fill(b.weights, 1/float64(n))
	for _, column := range parameters.Cols {
		least, most := simd.MinMax(column)
		b.least, b.most = append(b.least, least), append(b.most, most)
	}
	return b
}

// Observe conditions on a measurement of every state, with independent normal errors of the given deviations.
// It resamples once the effective number of particles falls below half.
func (b *Belief) Observe(measured, std []float64) error {
	logs := b.scratch
	simd.Log(logs, b.weights)
	for k, column := range b.States.Cols {
		for i, x := range column {
			z := (x - measured[k]) / std[k]
			logs[i] -= z * z / 2
		}
	}
	for i, l := range logs {
		if math.IsNaN(l) {
			logs[i] = math.Inf(-1)
		}
	}
	_, best := simd.MinMax(logs)
	if math.IsInf(best, -1) {
		return errors.New("no particle can explain the measurement; widen the prior or the observation noise")
	}
	simd.Affine(logs, logs, 1, -best)
	simd.Exp(b.weights, logs)
	normalise(b.weights)
	if simd.Dot(b.weights, b.weights)*float64(len(b.weights)) > 2 {
		b.resample()
	}
	return nil
}

// Draw fills picks with particles drawn by weight.
func (b *Belief) Draw(picks []int) { systematic(picks, b.weights, b.random.Float64()) }

// Moments returns the weighted mean and deviation of a column of States or Parameters.
func (b *Belief) Moments(column []float64) (mean, std float64) {
	var variance float64
	for i, w := range b.weights {
		if w > 0 {
			mean += w * column[i]
		}
	}
	for i, w := range b.weights {
		if w > 0 {
			variance += w * (column[i] - mean) * (column[i] - mean)
		}
	}
	return mean, math.Sqrt(variance)
}

func (b *Belief) resample() {
	b.Draw(b.picks)
	for _, column := range b.States.Cols {
		b.gather(column)
	}
	for k, column := range b.Parameters.Cols {
		mean, std := b.Moments(column)
		jitter := std * math.Sqrt(1-shrinkage*shrinkage)
		b.gather(column)
		for i, p := range column {
			p = shrinkage*p + (1-shrinkage)*mean + jitter*b.random.NormFloat64()
			column[i] = min(max(p, b.least[k]), b.most[k])
		}
	}
	simd.Fill(b.weights, 1/float64(len(b.weights)))
}

func (b *Belief) gather(column []float64) {
	for i, pick := range b.picks {
		b.scratch[i] = column[pick]
	}
	copy(column, b.scratch)
}
