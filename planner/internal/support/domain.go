package support

import (
	"math"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// Domain describes each variable of a log by itself.
type Domain struct {
	// States, Controls and Exogenous are taken over all steps, and Starts over the first.
	States, Controls, Exogenous, Starts []Summary
	// Differences are those between states that move together, such as the ends of a spring.
	Differences []Difference
}

// Difference describes the state First less the state Second.
type Difference struct {
	First, Second int
	Summary
}

// NewDomain describes runs, given the period of each state.
func NewDomain(runs *trajectory.Set, periods []float64) *Domain {
	d := &Domain{
		States:    make([]Summary, len(periods)),
		Starts:    make([]Summary, len(periods)),
		Controls:  make([]Summary, len(runs.ControlNames)),
		Exogenous: make([]Summary, len(runs.ExogenousNames)),
	}
	size := runs.Len() * runs.Steps
	par.Split(len(d.States), size, func(k int) {
		d.States[k] = Describe(runs.Steps+1, Column(runs.State, k), periods[k])
		d.Starts[k] = Describe(1, Column(runs.State, k), periods[k])
	})
	par.Split(len(d.Controls), size, func(k int) { d.Controls[k] = Describe(runs.Steps, Column(runs.Control, k), 0) })
	for k := range d.Exogenous {
		d.Exogenous[k] = Describe(runs.Steps+1, Column(runs.Exogenous, k), 0)
	}
	d.findDifferences(runs)
	return d
}

// Column fixes the variable of a set's State, Control or Exogenous.
func Column(of func(t, variable int) []float64, variable int) func(t int) []float64 {
	return func(t int) []float64 { return of(t, variable) }
}

// Changes returns a function that gives column(t+1) − column(t), the short way round, in memory that it reuses.
func Changes(column func(t int) []float64, period float64) func(t int) []float64 {
	changes := make([]float64, len(column(0)))
	return func(t int) []float64 {
		simd.Sub(changes, column(t+1), column(t))
		for i := 0; period > 0 && i < len(changes); i++ {
			changes[i] = Offset(changes[i], 0, period)
		}
		return changes
	}
}

// Gaps returns a function that gives a difference at a step, over the first n runs, in memory that it reuses.
func (d Difference) Gaps(runs *trajectory.Set, n int) func(t int) []float64 {
	gaps := make([]float64, n)
	return func(t int) []float64 {
		simd.Sub(gaps, runs.State(t, d.First), runs.State(t, d.Second))
		return gaps
	}
}

// findDifferences pairs each state with the earlier one that it follows most closely, if any does.
func (d *Domain) findDifferences(runs *trajectory.Set) {
	const (
		closeness = 0.4  // the most that a difference may spread, as a share of its states
		identical = 1e-6 // and the least
	)
	if len(d.States) < 2 {
		return
	}
	probes := probesOf(runs)
	scratch := make([]float64, len(probes[0]))
	for a, first := range d.States {
		best, least := Difference{First: a, Second: -1}, closeness
		for b, second := range d.States[:a] {
			smaller := min(first.Deviation, second.Deviation)
			if first.Period+second.Period > 0 || max(first.Deviation, second.Deviation) >= (1+closeness)*smaller {
				continue
			}
			simd.Sub(scratch, probes[a], probes[b])
			spread := math.Sqrt(simd.Dot(scratch, scratch)/float64(len(scratch))) / smaller
			if spread < least && spread > identical {
				best.Second, least = b, spread
			}
		}
		if best.Second >= 0 {
			best.Summary = Describe(runs.Steps+1, best.Gaps(runs, runs.Len()), 0)
			d.Differences = append(d.Differences, best)
		}
	}
}

// probesOf returns each state's values over some steps of the first runs, less their mean.
func probesOf(runs *trajectory.Set) [][]float64 {
	const probeRuns, probeSteps = 32, 1024
	probes := make([][]float64, len(runs.StateNames))
	for k := range probes {
		for t := 0; t < runs.Steps; t += runs.Steps/probeSteps + 1 {
			for run, v := range runs.State(t, k)[:min(runs.Len(), probeRuns)] {
				if t <= runs.Length(run) {
					probes[k] = append(probes[k], v)
				}
			}
		}
		simd.Affine(probes[k], probes[k], 1, -simd.Sum(probes[k])/float64(len(probes[k])))
	}
	return probes
}

// Periods returns each state's period, which is 0 unless it is an angle.
func (d *Domain) Periods() []float64 {
	periods := make([]float64, len(d.States))
	for k, state := range d.States {
		periods[k] = state.Period
	}
	return periods
}

// Near reports whether v lies within the logged range, or beyond it by at most the given distance.
func (s Summary) Near(v, distance float64) bool {
	rounding := 1e-6 * math.Abs(v)
	return math.Abs(Offset(v, (s.Lo+s.Hi)/2, s.Period)) <= (s.Hi-s.Lo)/2+distance+rounding
}

// CoversStart reports whether a run may start with the given value of a state. With
// atFirst, that must be near the logged starts, and otherwise near any logged step.
func (d *Domain) CoversStart(state int, v float64, atFirst bool) bool {
	all, first := d.States[state], d.Starts[state]
	if atFirst && !first.Near(v, controlMargin*max(first.Hi-first.Lo, controlMargin*all.Deviation)) {
		return false
	}
	return all.Near(v, controlMargin*(all.Hi-all.Lo))
}

// Row returns one run's values in a batch.
func Row(b trajectory.Batch, run int) []float64 {
	row := make([]float64, len(b.Cols))
	for k, col := range b.Cols {
		row[k] = col[run]
	}
	return row
}
