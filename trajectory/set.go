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
	// ExogenousNames lists the signals that nobody controls.
	ExogenousNames []string
	// IDs holds each run's value in the run column.
	IDs []ID
	// Steps is the number of controls in the longest run.
	Steps int
	// Lengths holds each run's number of controls, or is nil when all have
	// Steps. Values past the end of a short run are NaN.
	Lengths []int
	// X is indexed [(t·len(StateNames) + variable)·Len() + run]; U likewise.
	X, U []float64
	// W holds the exogenous signals. Like X, it has Steps+1 rows.
	W []float64
	// Groups names each run's group, or is nil. Runs of one group are not independent.
	Groups []ID
	// Order holds for each run a key that sorts the runs as they were logged. nil means the order of the set.
	Order []float64
	// Cut is true where a run ends because the logging stopped, and not the plant. nil means nowhere.
	Cut []bool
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

// AddExogenous gives the set zero-filled exogenous signals, in place of any that it has.
func (s *Set) AddExogenous(names []string) {
	s.ExogenousNames, s.W = names, nil
	if len(names) > 0 {
		s.W = memory.Zeros[float64]((s.Steps + 1) * len(names) * s.Len())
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

// IsCut reports whether a run ends because the logging stopped.
func (s *Set) IsCut(run int) bool { return s.Cut != nil && s.Cut[run] }

// State returns a view of one state variable at step t = 0..Steps, over all runs.
func (s *Set) State(t, variable int) []float64 {
	return s.column(s.X, t*len(s.StateNames)+variable)
}

// Control returns a view of one control variable at step t < Steps, over all runs.
func (s *Set) Control(t, variable int) []float64 {
	return s.column(s.U, t*len(s.ControlNames)+variable)
}

// Exogenous returns a view of one exogenous signal at step t = 0..Steps, over all runs.
func (s *Set) Exogenous(t, variable int) []float64 {
	return s.column(s.W, t*len(s.ExogenousNames)+variable)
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
	out.AddExogenous(s.ExogenousNames)
	gather(out.IDs, s.IDs, runs)
	out.Lengths, out.Groups = picked(s.Lengths, runs), picked(s.Groups, runs)
	out.Order, out.Cut = picked(s.Order, runs), picked(s.Cut, runs)
	for i, rows := range s.rows() {
		from, to := s.values()[i], out.values()[i]
		par.Split(rows, len(runs), func(c int) { gather(out.column(to, c), s.column(from, c), runs) })
	}
	return out
}

// Head returns a view of the first steps of every run. steps must not exceed Steps.
func (s *Set) Head(steps int) *Set {
	out := *s
	out.Steps = steps
	out.X = s.X[:(steps+1)*len(s.StateNames)*s.Len()]
	out.U = s.U[:steps*len(s.ControlNames)*s.Len()]
	out.W = s.W[:(steps+1)*len(s.ExogenousNames)*s.Len()]
	out.Lengths = slices.Clone(s.Lengths)
	for i, n := range out.Lengths {
		out.Lengths[i] = min(n, steps)
	}
	return &out
}

// Plans returns a view of the runs without their states.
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
		for k := range s.ExogenousNames {
			s.Exogenous(t+1, k)[run] = math.NaN()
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
	out.AddExogenous(sets[0].ExogenousNames)
	at := 0
	for _, s := range sets {
		copy(out.IDs[at:], s.IDs)
		for i, rows := range s.rows() {
			from, to := s.values()[i], out.values()[i]
			for c := range rows {
				copy(out.column(to, c)[at:], s.column(from, c))
			}
		}
		for i, n := range s.Lengths {
			out.End(at+i, n)
		}
		at += s.Len()
	}
	out.Groups = joined(sets, func(s *Set) []ID { return s.Groups }, func(run int) ID { return out.IDs[run] })
	out.Order = joined(sets, func(s *Set) []float64 { return s.Order }, func(run int) float64 { return float64(run) })
	out.Cut = joined(sets, func(s *Set) []bool { return s.Cut }, func(int) bool { return false })
	return out
}

// joined concatenates an optional field of each run. Where only some sets have it, the others' runs take a default.
func joined[T any](sets []*Set, field func(*Set) []T, byDefault func(run int) T) (all []T) {
	if !slices.ContainsFunc(sets, func(s *Set) bool { return field(s) != nil }) {
		return nil
	}
	for _, s := range sets {
		all = append(all, field(s)...)
		for range s.Len() - len(field(s)) {
			all = append(all, byDefault(len(all)))
		}
	}
	return all
}

// rows returns how many columns of runs X, U and W each hold.
func (s *Set) rows() [3]int {
	return [3]int{
		(s.Steps + 1) * len(s.StateNames),
		s.Steps * len(s.ControlNames),
		(s.Steps + 1) * len(s.ExogenousNames),
	}
}

func (s *Set) values() [3][]float64 { return [3][]float64{s.X, s.U, s.W} }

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

// picked gathers an optional field of each run.
func picked[T any](field []T, runs []int) []T {
	if field == nil {
		return nil
	}
	out := make([]T, len(runs))
	gather(out, field, runs)
	return out
}
