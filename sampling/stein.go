package sampling

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
)

// steinRule holds the constants of the update, with distances in units of the deviations.
type steinRule struct {
	// repulsion scales the kernel's gradient. It acts at every step of a plan, so at 1 it would overpower the cost.
	repulsion float64
	// leastWidth is the floor of the kernel's h.
	leastWidth float64
	// byMass makes each particle count by its weight, and otherwise all count alike.
	byMass bool
}

// publishedStein is the rule of an Unchecked method. guardedStein keeps two kinds of noise out of the plan that is
// applied: the shift of a particle with little weight, and the fling that a narrow kernel gives particles as they meet.
var (
	publishedStein = steinRule{repulsion: 0.1, leastWidth: 1e-9}
	guardedStein   = steinRule{repulsion: 0.03, leastWidth: 1, byMass: true}
)

// leastVote lets a particle without weight still follow the others.
const leastVote = 1e-12

// stein is a set of particles, each the mean of a normal with an equal part of the samples, moved by Stein variational
// gradient descent (Liu and Wang, 2016). Repulsion fades in many dimensions, so each step has a kernel of its own.
type stein[T Float] struct {
	cloud[T]
	steinRule
	samples       int
	particles     [][]float64
	centres       [][]T // particles, for the scans
	masses, votes []float64

	pairs   [][2]int
	kernels []float64 // [pair·steps + t]
	widths  []float64 // [t]
	totals  []float64 // of the kernels, [particle·steps + t]
	scrap   []float64 // one step's squared distances

	gradients, moves []float64 // [particle·size + value]
}

func newStein[T Float](space Space, m Method, seed uint64) *stein[T] {
	f := &stein[T]{
		cloud: newCloud[T](space), steinRule: guardedStein, samples: m.Samples, votes: make([]float64, m.Components),
		particles: scatter(space, m.Components, seed), masses: make([]float64, m.Components),
		widths: make([]float64, space.Steps), totals: make([]float64, m.Components*space.Steps),
		gradients: make([]float64, m.Components*space.Size()), moves: make([]float64, m.Components*space.Size()),
	}
	if m.Unchecked {
		f.steinRule = publishedStein
	}
	for l := range m.Components {
		f.centres = append(f.centres, make([]T, space.Size()))
		for j := range l {
			f.pairs = append(f.pairs, [2]int{j, l})
		}
	}
	f.kernels, f.scrap = make([]float64, len(f.pairs)*space.Steps), make([]float64, len(f.pairs))
	f.publish()
	return f
}

func (f *stein[T]) publish() {
	for l, particle := range f.particles {
		f.space.clamp(particle)
		simd.Convert(f.centres[l], particle)
	}
}

// owned returns the samples of b that belong to particle l.
func (f *stein[T]) owned(b Batch[T], l int) (lo, hi int) {
	n := len(f.particles)
	return max(l*f.samples/n-b.First, 0), min((l+1)*f.samples/n-b.First, b.Len)
}

// Size counts, for each particle, its weighted shift and then its weight.
func (f *stein[T]) Size() (values, sums int) {
	return f.space.Size(), len(f.particles) * (f.space.Size() + 1)
}

func (f *stein[T]) Draw(b Batch[T]) {
	for l, centre := range f.centres {
		if lo, hi := f.owned(b, l); lo < hi {
			f.draw.run(b, lo, hi, centre)
		}
	}
}

func (f *stein[T]) Measure(sums []float64, b Batch[T], w []T) {
	clear(sums)
	size := f.space.Size()
	for l, centre := range f.centres {
		if lo, hi := f.owned(b, l); lo < hi {
			own := sums[l*(size+1):]
			own[size] = f.shift(own[:size], b, lo, hi, w, centre)
		}
	}
}

// Update moves particle l by Σⱼ vⱼkⱼₗ (Gⱼ + 2c(θₗ - θⱼ)/h) / Σⱼ vⱼkⱼₗ in units of the deviations.
// Gⱼ is the weighted mean shift of j's own samples, or 0 if they have no weight; vⱼ is its vote.
func (f *stein[T]) Update(sums []float64, step float64) {
	size, steps, n := f.space.Size(), f.space.Steps, f.space.Width()
	clear(f.gradients)
	for l := range f.particles {
		own := sums[l*(size+1):]
		f.masses[l] = own[size]
		if f.masses[l] > 0 {
			simd.Scale(f.gradients[l*size:][:size], own[:size], 1/f.masses[l])
		}
		f.votes[l] = 1
		if f.byMass {
			f.votes[l] = f.masses[l] + leastVote
		}
		simd.Scale(f.moves[l*size:][:size], f.gradients[l*size:][:size], f.votes[l])
		simd.Fill(f.totals[l*steps:][:steps], f.votes[l])
	}
	f.setKernels()
	for p, pair := range f.pairs {
		j, l := pair[0], pair[1]
		for t, kernel := range f.kernels[p*steps:][:steps] {
			ofJ, ofL := kernel*f.votes[j], kernel*f.votes[l]
			f.totals[j*steps+t] += ofL
			f.totals[l*steps+t] += ofJ
			gain := 2 * f.repulsion / f.widths[t]
			for k, inverse := range f.space.inverse {
				i := t*n + k
				push := gain * (f.particles[l][i] - f.particles[j][i]) * inverse
				f.moves[l*size+i] += ofJ * (f.gradients[j*size+i] + push)
				f.moves[j*size+i] += ofL * (f.gradients[l*size+i] - push)
			}
		}
	}
	for l, particle := range f.particles {
		for t, total := range f.totals[l*steps:][:steps] {
			for k, std := range f.space.Std {
				particle[t*n+k] += step / total * std * f.moves[l*size+t*n+k]
			}
		}
	}
	f.publish()
}

// setKernels sets k = exp(-d²/h) for each pair and step, with h the square of the median of d, over log L.
func (f *stein[T]) setKernels() {
	if len(f.pairs) == 0 {
		return
	}
	steps := f.space.Steps
	n := f.space.Width()
	logCount := math.Log(float64(len(f.particles)))
	for t := range steps {
		for p, pair := range f.pairs {
			a := f.particles[pair[0]][t*n:]
			b := f.particles[pair[1]][t*n:]
			squared := 0.0
			for k, inverse := range f.space.inverse {
				d := (a[k] - b[k]) * inverse
				squared += d * d
			}
			f.kernels[p*steps+t], f.scrap[p] = squared, squared
		}
		slices.Sort(f.scrap)
		median := (math.Sqrt(f.scrap[(len(f.scrap)-1)/2]) + math.Sqrt(f.scrap[len(f.scrap)/2])) / 2
		f.widths[t] = max(median*median/logCount, f.leastWidth)
		for p := range f.pairs {
			f.kernels[p*steps+t] /= -f.widths[t]
		}
	}
	simd.Exp(f.kernels, f.kernels)
}

// adaptSpread follows the sum of the particles' weighted shifts.
func (f *stein[T]) adaptSpread(sums []float64, gain, step float64) {
	if f.spread.idle {
		return
	}
	size := f.space.Size()
	for i := range size {
		shift := 0.0
		for l := range f.particles {
			shift += sums[l*(size+1)+i]
		}
		f.spread.extend(i, shift, gain)
	}
	f.spread.adapt(f.particles[heaviest(f.masses)], step)
}

func (f *stein[T]) Mode(dst []float64) { copy(dst, f.particles[heaviest(f.masses)]) }

func (f *stein[T]) SetMode(plan []float64) {
	copy(f.particles[heaviest(f.masses)], plan)
	f.publish()
}

func (f *stein[T]) Shift() {
	f.spread.shift()
	for _, particle := range f.particles {
		f.space.shiftPlan(particle)
	}
	f.publish()
}
