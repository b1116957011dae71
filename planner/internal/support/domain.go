package support

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

const (
	// margin is how far past the logged range a value still counts as covered, as a share of that range.
	margin = 0.1
	bins   = 24
)

// Range is where one variable has been logged.
type Range struct {
	Summary
	// Seen has bit b set if a value fell in the b-th of equal parts of [Lo, Hi].
	Seen uint32
}

func newRange(steps int, column func(t int) []float64, period float64) Range {
	r := Range{Summary: Describe(steps, column, period)}
	bin := func(v float64) int { return min(max(int(r.position(v)*bins), 0), bins-1) }
	for t := 0; t < steps && r.Deviation > 0 && r.Seen != 1<<bins-1; t++ {
		values := column(t)
		within := uint32(1<<bins - 1)
		if lo, hi := simd.MinMax(values); period == 0 && lo <= hi {
			within = 2<<bin(hi) - 1<<bin(lo)
		}
		for i := 0; i < len(values) && within&^r.Seen != 0; i++ {
			if !math.IsNaN(values[i]) {
				r.Seen |= 1 << bin(values[i])
			}
		}
	}
	return r
}

// position maps [Lo, Hi] to [0, 1].
func (r *Range) position(v float64) float64 {
	return (Offset(v, (r.Lo+r.Hi)/2, r.Period))/(r.Hi-r.Lo) + 0.5
}

// Covers reports whether v is near logged values: neither well past their range nor in a wide gap between them.
func (r *Range) Covers(v float64) bool {
	if r.Deviation == 0 {
		return math.Abs(Offset(v, r.Mean, r.Period)) <= 1e-6*math.Abs(r.Mean)
	}
	at := r.position(v)
	if !(at >= -margin && at <= 1+margin) {
		return false
	}
	const near = 0b11111 // the value's part, and two on each side
	return uint64(r.Seen)<<2&(near<<min(max(int(at*bins), 0), bins-1)) != 0
}

// Domain is the support of a log.
type Domain struct {
	// States and Controls are taken over all steps, and Starts over the first.
	States, Controls, Starts []Range
	// Radius is how far a pair of state and control may be from the nearest logged one, in standard deviations.
	Radius float64
}

// NewDomain describes runs, given the period of each state.
func NewDomain(runs *trajectory.Set, periods []float64) *Domain {
	states := len(periods)
	d := &Domain{States: make([]Range, states), Starts: make([]Range, states), Controls: make([]Range, len(runs.ControlNames))}
	par.Split(states+len(d.Controls), runs.Len()*runs.Steps, func(k int) {
		if k >= states {
			d.Controls[k-states] = newRange(runs.Steps, func(t int) []float64 { return runs.Control(t, k-states) }, 0)
			return
		}
		column := func(t int) []float64 { return runs.State(t, k) }
		d.States[k], d.Starts[k] = newRange(runs.Steps+1, column, periods[k]), newRange(1, column, periods[k])
	})
	return d
}

// MeasureRadius sets Radius from how far some logged steps lie from the other runs. Runs must be in random order.
func (d *Domain) MeasureRadius(runs *trajectory.Set) {
	const probes, references, least = 24, 4096, 0.75
	n := min(runs.Len(), max(references/runs.Steps/64*64, 64))
	radii := make([]float64, min(probes, n))
	par.Split(len(radii), n*runs.Steps*len(d.States), func(probe int) {
		if runs.Length(probe) == 0 {
			return
		}
		at := probe * runs.Length(probe) / probes
		x, u := Row(runs.States(at), probe), Row(runs.Controls(at), probe)
		nearest, distances := math.Inf(1), make([]float64, n)
		for t := range runs.Steps {
			d.distances(distances, runs, t, x, u)
			distances[probe] = math.Inf(1)
			lo, _ := simd.MinMax(distances)
			nearest = min(nearest, lo)
		}
		if !math.IsInf(nearest, 0) {
			radii[probe] = 1.5 * math.Sqrt(nearest)
		}
	})
	d.Radius = slices.Max(append(radii, least))
}

// Row returns one run's values in a batch.
func Row(b trajectory.Batch, run int) []float64 {
	row := make([]float64, len(b.Cols))
	for k, col := range b.Cols {
		row[k] = col[run]
	}
	return row
}

// distances sets dst to the squared distance from (x, u) to step t of the first runs.
func (d *Domain) distances(dst []float64, runs *trajectory.Set, t int, x, u []float64) {
	clear(dst)
	for k := range d.States {
		d.States[k].AddDistances(dst, runs.State(t, k), x[k])
	}
	for k := range d.Controls {
		d.Controls[k].AddDistances(dst, runs.Control(t, k), u[k])
	}
}

// AddDistances adds to dst the squared distance of each value from v, in standard deviations. For a variable
// that is rarely but widely off its usual value, such as a contact force, the unit is a twelfth of its range.
func (r *Range) AddDistances(dst, values []float64, v float64) {
	if r.Deviation == 0 {
		return
	}
	var scratch [256]float64
	unit := max(r.Deviation, (r.Hi-r.Lo)/12)
	for at := 0; at < len(dst); at += len(scratch) {
		gaps := scratch[:min(len(scratch), len(dst)-at)]
		simd.Affine(gaps, values[at:], 1/unit, -v/unit)
		if r.Period > 0 {
			for i, gap := range gaps {
				gaps[i] = Offset(gap, 0, r.Period/unit)
			}
		}
		simd.FMA(dst[at:at+len(gaps)], gaps, gaps, dst[at:])
	}
}

// Uncovered returns the first state of a start that is not covered, or −1. With
// atFirst, the start must also be near the logged starts.
func (d *Domain) Uncovered(start []float64, atFirst bool) int {
	for k, v := range start {
		first := &d.Starts[k]
		slack := margin * max(first.Hi-first.Lo, 0.1*d.States[k].Deviation)
		if !d.States[k].Covers(v) || atFirst && math.Abs(Offset(v, (first.Lo+first.Hi)/2, first.Period)) > (first.Hi-first.Lo)/2+slack+1e-6*math.Abs(v) {
			return k
		}
	}
	return -1
}

// CoversPath reports whether each step of a path, laid out [step][state], and of
// its plan lies within Radius of some logged step.
func (d *Domain) CoversPath(runs *trajectory.Set, path, plan []float64) bool {
	states, controls := len(d.States), len(d.Controls)
	distances := make([]float64, runs.Len())
	near := func(t, logged, n int) bool {
		d.distances(distances[:n], runs, logged, path[t*states:], plan[t*controls:])
		nearest, _ := simd.MinMax(distances[:n])
		return nearest <= d.Radius*d.Radius
	}
	for t := range len(plan) / controls {
		found := near(t, t%runs.Steps, min(runs.Len(), 256)) // the likeliest place first
		for offset := 0; !found && offset < runs.Steps; offset++ {
			found = near(t, (t+offset)%runs.Steps, runs.Len())
		}
		if !found {
			return false
		}
	}
	return true
}

// Nearest returns the first n runs in order of their distance from a start and a plan.
func (d *Domain) Nearest(runs *trajectory.Set, n int, start, plan []float64) []int {
	distances := make([]float64, n)
	for k := range d.States {
		d.States[k].AddDistances(distances, runs.State(0, k), start[k])
	}
	logged := make([]float64, n)
	for at, v := range plan {
		t, k := at/len(d.Controls), at%len(d.Controls)
		copy(logged, runs.Control(t, k))
		for i, length := range runs.Lengths[:min(n, len(runs.Lengths))] {
			if length <= t { // a short run is as near as its logged part
				logged[i] = v
			}
		}
		d.Controls[k].AddDistances(distances, logged, v)
	}
	// The leading bits of a positive float sort as it does; the rest carry the run.
	keys := make([]uint64, n)
	for i, distance := range distances {
		if length := runs.Length(i); length > 0 {
			distance /= float64(min(length, len(plan)/len(d.Controls)))
		}
		keys[i] = math.Float64bits(distance)>>32<<32 | uint64(i)
	}
	slices.Sort(keys)
	order := make([]int, n)
	for i, key := range keys {
		order[i] = int(uint32(key))
	}
	return order
}

// Periods returns each state's period, which is 0 unless it is an angle.
func (d *Domain) Periods() []float64 {
	periods := make([]float64, len(d.States))
	for k, r := range d.States {
		periods[k] = r.Period
	}
	return periods
}
