package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/support"
)

// Scenarios hold all that a plan does not choose, for each of some runs. Under its own controls a scenario gives back
// its run. Every field is a list of rows with Count values each. They are not changed once shared: copy a field first.
type Scenarios struct {
	Count, Steps int
	// Start has a row for each state. Memory is nil unless the model knows of steps before the start.
	Start, Memory []float64
	// Hidden has a row for each hidden parameter, and Noise for each step and state. Both are centred on 0.
	Hidden, Noise []float64
	// Exogenous has a row for each signal at each step from 0 to Steps, or beyond.
	Exogenous []float64
	// Lost is one row: 1 for a scenario that fails whatever the plan, and otherwise 0.
	Lost []float64
	// Leaps are the logged steps whose error was far beyond the usual, though the model may expect much noise there.
	Leaps []support.Moment
}

// States returns the number of states.
func (s *Scenarios) States() int { return len(s.Start) / s.Count }

// Rows returns the rows of one of the scenarios' fields, without copying.
func (s *Scenarios) Rows(field []float64) [][]float64 {
	return slices.Collect(slices.Chunk(field, s.Count))
}

// Select returns the listed scenarios, in that order.
func (s *Scenarios) Select(list []int) *Scenarios {
	return &Scenarios{
		Count: len(list), Steps: s.Steps,
		Start: s.Gather(s.Start, list), Memory: s.Gather(s.Memory, list),
		Hidden: s.Gather(s.Hidden, list), Noise: s.Gather(s.Noise, list),
		Exogenous: s.Gather(s.Exogenous, list), Lost: s.Gather(s.Lost, list),
	}
}

// Gather returns the listed scenarios' part of one field.
func (s *Scenarios) Gather(field []float64, list []int) []float64 {
	if len(field) == 0 {
		return nil
	}
	out := make([]float64, 0, len(field)/s.Count*len(list))
	for row := range slices.Chunk(field, s.Count) {
		for _, i := range list {
			out = append(out, row[i])
		}
	}
	return out
}

// Moved returns the scenarios with some states fixed at the start. The other states and the memory
// move with those as they did in the log, by a linear regression. periods is as in support.Domain.
func (s *Scenarios) Moved(fixed map[int]float64, periods []float64) *Scenarios {
	out := *s
	out.Start, out.Memory = slices.Clone(s.Start), slices.Clone(s.Memory)
	var moves [][]float64
	followers := s.Rows(out.Memory)
	for k, row := range s.Rows(out.Start) {
		value, isFixed := fixed[k]
		if !isFixed {
			if periods[k] == 0 {
				followers = append(followers, row)
			}
			continue
		}
		move := make([]float64, s.Count)
		for i, own := range row {
			move[i] = support.Offset(value, own, periods[k])
		}
		simd.Fill(row, value)
		if stat.PopStdDev(move, nil) > 1e-12*math.Abs(value) {
			moves = append(moves, move)
		}
	}
	follow(followers, moves)
	return &out
}

// follow adds to each row what a regression on the moves expects them to bring.
func follow(rows, moves [][]float64) {
	if len(rows) == 0 || len(moves) == 0 {
		return
	}
	n := len(moves[0])
	standard, centred := mat.NewDense(len(moves), n, nil), mat.NewDense(len(moves), n, nil)
	for k, move := range moves {
		mean, deviation := stat.PopMeanStdDev(move, nil)
		simd.Scale(standard.RawRowView(k), move, 1/deviation)
		simd.Affine(centred.RawRowView(k), move, 1/deviation, -mean/deviation)
	}
	var gram mat.SymDense
	gram.SymOuterK(1, centred)
	for k := range moves {
		gram.SetSym(k, k, gram.At(k, k)+1) // one run's worth of ridge
	}
	var factor mat.Cholesky
	factor.Factorize(&gram)
	for _, row := range rows {
		var moment, slopes mat.VecDense
		moment.MulVec(centred, mat.NewVecDense(n, row))
		_ = factor.SolveVecTo(&slopes, &moment) // the ridge keeps it well conditioned
		for k := range moves {
			simd.Axpy(row, -slopes.AtVec(k), standard.RawRowView(k)) // a move is the opposite of the logged value
		}
	}
}
