package lp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// InfeasibleError says that no mixture meets all limits, and how near one can come.
type InfeasibleError struct {
	// Row is the limit to blame first: one that fails even alone, if there is any.
	Row int
	// Limits is b.
	Limits []float64
	// Alone[i] is the least that row i can be when the other rows are ignored.
	Alone []float64
	// Best[i] is the least that row i can be while the other rows meet their
	// limits, or +Inf if they cannot. Raising Limits[i] to it gives a solution.
	Best []float64
}

func (e *InfeasibleError) Error() string {
	limit := e.Limits[e.Row]
	switch {
	case e.Alone[e.Row] > limit:
		return fmt.Sprintf("no mixture brings row %d down to %g: the least is %g", e.Row, limit, e.Alone[e.Row])
	case math.IsInf(e.Best[e.Row], 1):
		return "no mixture meets the limits together, even if any one of them is dropped"
	}
	return fmt.Sprintf("no mixture brings row %d down to %g while the others hold: the least is %g",
		e.Row, limit, e.Best[e.Row])
}

// Infeasible marks the error as a refusal rather than a fault.
func (e *InfeasibleError) Infeasible() bool { return true }

func (p Problem) explain(ctx context.Context) error {
	e := &InfeasibleError{Limits: slices.Clone(p.Limits), Row: -1}
	shortfall := make([]float64, len(p.Rows))
	for i, row := range p.Rows {
		best := math.Inf(1)
		underOthers := Problem{
			Cost:   row,
			Rows:   slices.Concat(p.Rows[:i], p.Rows[i+1:]),
			Limits: slices.Concat(p.Limits[:i], p.Limits[i+1:]),
		}
		s, err := underOthers.solve(ctx)
		if err == nil {
			best = s.Mix(row)
		} else if !errors.Is(err, errInfeasible) {
			return err
		}
		e.Alone = append(e.Alone, floats.Min(row))
		e.Best = append(e.Best, best)
		shortfall[i] = best - p.Limits[i]
		if e.Row < 0 && e.Alone[i] > p.Limits[i] {
			e.Row = i
		}
	}
	if e.Row < 0 {
		e.Row = floats.MinIdx(shortfall)
	}
	return e
}
