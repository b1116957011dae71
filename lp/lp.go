// Package lp finds the cheapest mixture of columns under a few linear limits:
//
//	minimise cᵀp subject to A·p ≤ b, p ≥ 0, Σp = 1.
//
// CLP solves small subproblems, and their duals price all other columns in Go,
// so time is close to linear in the columns. Every answer is verified: it meets
// the limits, and its cost meets the lower bound that its duals give.
package lp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// maxMagnitude leaves room for prices, which can be many orders above the costs.
	maxMagnitude = 1e200
	// rowRounding is how far a row may pass its limit, as a share of the terms that cancel in it.
	rowRounding = 1e-11
)

// Problem has one column for each thing that can be mixed.
type Problem struct {
	// Cost is c.
	Cost []float64
	// Rows is A: Rows[i][j] is what column j uses of limit i, such as its risk.
	Rows [][]float64
	// Limits is b.
	Limits []float64
}

// Solution is an optimal vertex.
type Solution struct {
	// Columns lists, in rising order, the columns in use: at most len(Rows)+1.
	Columns []int
	// Weights holds their shares, which are positive and sum to 1.
	Weights []float64
	// Cost is cᵀp.
	Cost float64
	// Rows is A·p. Rounding that would put a row above its limit, at most 1e-10
	// of the row's range, is cut off.
	Rows []float64
	// Duals[i] ≥ 0 is the cost saved by each unit added to Limits[i].
	Duals []float64
	// Threshold is the least of Cost[j] + Σ Duals[i]·Rows[i][j]. Only a new column below it can lower the cost.
	Threshold float64
}

// Mix returns the mean, under the solution's weights, of one value per column.
func (s Solution) Mix(values []float64) float64 {
	sum := 0.0
	for e, j := range s.Columns {
		sum += s.Weights[e] * values[j]
	}
	return sum
}

// Solve returns the cheapest mixture, or an *InfeasibleError. It is safe for concurrent use.
func Solve(ctx context.Context, p Problem) (Solution, error) {
	if err := p.validate(); err != nil {
		return Solution{}, err
	}
	s, err := p.solve(ctx)
	if errors.Is(err, errInfeasible) {
		return Solution{}, p.explain(ctx)
	}
	if err != nil {
		return Solution{}, err
	}
	s.Cost = s.Mix(p.Cost)
	s.Threshold = s.Cost
	for i, row := range p.Rows {
		s.Rows = append(s.Rows, min(s.Mix(row), p.Limits[i]))
		s.Threshold += s.Duals[i] * p.Limits[i]
	}
	return s, nil
}

var errInfeasible = errors.New("infeasible")

// solve finds a first feasible mixture one row at a time, by minimising each
// row under those before it, and then minimises the cost from there.
func (p Problem) solve(ctx context.Context) (Solution, error) {
	if cheapest := p.cheapest(); p.meets(cheapest) {
		return cheapest, nil
	}
	for i, row := range p.Rows {
		if floats.Min(row) > p.Limits[i] {
			return Solution{}, errInfeasible
		}
	}
	s := vertex(floats.MinIdx(p.Rows[0]), 0)
	for i, row := range p.Rows {
		if p.meetsRow(s, i) {
			continue
		}
		var err error
		if s, err = (Problem{row, p.Rows[:i], p.Limits[:i]}).improve(ctx, s); err != nil {
			return s, err
		}
		if !p.meetsRow(s, i) {
			return s, errInfeasible
		}
	}
	return p.improve(ctx, s)
}

// cheapest returns the column of least cost; of equals, the one with the lowest rows.
func (p Problem) cheapest() Solution {
	least, best, bestUse := floats.Min(p.Cost), 0, math.Inf(1)
	for j, c := range p.Cost {
		if c != least {
			continue
		}
		use := 0.0
		for _, row := range p.Rows {
			use += row[j]
		}
		if use < bestUse {
			best, bestUse = j, use
		}
	}
	return vertex(best, len(p.Rows))
}

func vertex(column, rows int) Solution {
	return Solution{Columns: []int{column}, Weights: []float64{1}, Duals: make([]float64, rows)}
}

// excess returns (A·p − b)[i], and the size of the terms that cancel in it.
func (p Problem) excess(s Solution, i int) (excess, size float64) {
	for e, j := range s.Columns {
		term := s.Weights[e] * (p.Rows[i][j] - p.Limits[i])
		excess += term
		size += math.Abs(term)
	}
	return excess, size
}

func (p Problem) meetsRow(s Solution, i int) bool {
	excess, size := p.excess(s, i)
	return excess <= rowRounding*(size+math.Abs(p.Limits[i]))
}

func (p Problem) meets(s Solution) bool {
	for i := range p.Rows {
		if !p.meetsRow(s, i) {
			return false
		}
	}
	return true
}

func (p Problem) validate() error {
	if len(p.Cost) == 0 {
		return errors.New("the linear program has no columns to mix")
	}
	if len(p.Rows) != len(p.Limits) {
		return fmt.Errorf("the linear program has %d rows but %d limits", len(p.Rows), len(p.Limits))
	}
	for i, row := range p.Rows {
		if len(row) != len(p.Cost) {
			return fmt.Errorf("row %d of the linear program has %d columns but the cost has %d", i, len(row), len(p.Cost))
		}
		if err := checkNumbers(fmt.Sprintf("row %d", i), row); err != nil {
			return err
		}
	}
	if err := checkNumbers("the limits", p.Limits); err != nil {
		return err
	}
	return checkNumbers("the cost", p.Cost)
}

func checkNumbers(name string, values []float64) error {
	if j := slices.IndexFunc(values, func(v float64) bool { return !(math.Abs(v) <= maxMagnitude) }); j >= 0 {
		return fmt.Errorf("entry %d of %s of the linear program is %v: it must be a number within ±%g",
			j, name, values[j], maxMagnitude)
	}
	return nil
}
