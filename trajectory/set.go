// Package trajectory holds runs in memory as plain float64 columns. It is the
// type that every other layer shares.
package trajectory

import (
	"math"
	"slices"

	"example.com/planner/internal/memory"
	"example.com/planner/internal/par"
)

// Batch is one step of many runs: Cols[variable][run].
type Batch struct{ Cols [][]float64 }

// Set holds runs of up to Steps controls and Steps+1 states. A set of candidate
// plans is a Set without states.
type Set struct {
	StateNames, ControlNames []string
	// IDs holds each run's value in the run column.
	IDs []ID
	// Steps is the horizon N.
	Steps int
	// Lengths holds each run's number of controls, or is nil when all have
	// Steps. Values past the end of a short run are NaN.
	Lengths []int
	// X is indexed [(t·len(StateNames) + variable)·Len() + run]; U likewise.
	X, U []float64
}

// NewSet returns zero-filled runs numbered from 0.
func NewSet(states, controls []string, runs, steps int) *Set {
	ids := make([]ID, runs)
	for i := range ids {
		ids[i] = IntID(int64(i))
	}
	return &Set{
		StateNames: states, ControlNames: controls, IDs: ids, Steps: steps,
		X: memory.Zeros[float64]((steps + 1) * len(states) * runs),
		U: memory.Zeros[float64](steps * len(controls) * runs),
	}
}

// Len returns the number of runs.
func (s *Set) Len() int { return len(s.IDs) }

// Length returns the number of controls in a run.
func (s *Set) Length(run int) int {
	if s.Lengths == nil {
		return s.Steps
	}
	return s.Lengths[run]
}

// State returns a view of one state variable at step t = 0..Steps, over all runs.
func (s *Set) State(t, variable int) []float64 {
	return s.column(s.X, t*len(s.StateNames)+variable)
}

// Control returns a view of one control variable at step t < Steps, over all runs.
func (s *Set) Control(t, variable int) []float64 {
	return s.column(s.U, t*len(s.ControlNames)+variable)
}

// States returns a view of all states at step t.
func (s *Set) States(t int) Batch { return batch(s.State, t, len(s.StateNames)) }

// Controls returns a view of all controls at step t.
func (s *Set) Controls(t int) Batch { return batch(s.Control, t, len(s.ControlNames)) }

// Sequence returns a copy of one run's controls, a row per step.
func (s *Set) Sequence(run int) [][]float64 {
	rows := make([][]float64, s.Length(run))
	for t := range rows {
		rows[t] = make([]float64, len(s.ControlNames))
		for k := range rows[t] {
			rows[t][k] = s.Control(t, k)[run]
		}
	}
	return rows
}

// Select returns a copy of the given runs, in the given order.
func (s *Set) Select(runs []int) *Set {
	out := NewSet(s.StateNames, s.ControlNames, len(runs), s.Steps)
	gather(out.IDs, s.IDs, runs)
	if s.Lengths != nil {
		out.Lengths = make([]int, len(runs))
		gather(out.Lengths, s.Lengths, runs)
	}
	states, controls := (s.Steps+1)*len(s.StateNames), s.Steps*len(s.ControlNames)
	par.Split(states+controls, len(runs), func(c int) {
		if c < states {
			gather(out.column(out.X, c), s.column(s.X, c), runs)
		} else {
			gather(out.column(out.U, c-states), s.column(s.U, c-states), runs)
		}
	})
	return out
}

// Head returns a view of the first steps of every run. steps must not exceed Steps.
func (s *Set) Head(steps int) *Set {
	out := *s
	out.Steps = steps
	out.X = s.X[:(steps+1)*len(s.StateNames)*s.Len()]
	out.U = s.U[:steps*len(s.ControlNames)*s.Len()]
	out.Lengths = slices.Clone(s.Lengths)
	for i, n := range out.Lengths {
		out.Lengths[i] = min(n, steps)
	}
	return &out
}

// Plans returns a view of the controls alone.
func (s *Set) Plans() *Set {
	out := *s
	out.StateNames, out.X = nil, nil
	return &out
}

// End marks a run as having only the given number of controls.
func (s *Set) End(run, length int) {
	if s.Lengths == nil {
		s.Lengths = slices.Repeat([]int{s.Steps}, s.Len())
	}
	s.Lengths[run] = length
	for t := length; t < s.Steps; t++ {
		for k := range s.StateNames {
			s.State(t+1, k)[run] = math.NaN()
		}
		for k := range s.ControlNames {
			s.Control(t, k)[run] = math.NaN()
		}
	}
}

// Concat returns a copy of the runs of one or more sets with the same names and Steps.
func Concat(sets ...*Set) *Set {
	total := 0
	for _, s := range sets {
		total += s.Len()
	}
	out := NewSet(sets[0].StateNames, sets[0].ControlNames, total, sets[0].Steps)
	at := 0
	for _, s := range sets {
		copy(out.IDs[at:], s.IDs)
		for c := range (s.Steps + 1) * len(s.StateNames) {
			copy(out.column(out.X, c)[at:], s.column(s.X, c))
		}
		for c := range s.Steps * len(s.ControlNames) {
			copy(out.column(out.U, c)[at:], s.column(s.U, c))
		}
		for i, n := range s.Lengths {
			out.End(at+i, n)
		}
		at += s.Len()
	}
	return out
}

func (s *Set) column(data []float64, c int) []float64 {
	n := s.Len()
	return data[c*n : (c+1)*n : (c+1)*n]
}

func batch(column func(t, variable int) []float64, t, variables int) Batch {
	cols := make([][]float64, variables)
	for k := range cols {
		cols[k] = column(t, k)
	}
	return Batch{Cols: cols}
}

func gather[T any](dst, src []T, at []int) {
	for i, j := range at {
		dst[i] = src[j]
	}
}
