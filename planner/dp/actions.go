package dp

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/embed"
	"example.com/planner/internal/linalg"
	"example.com/planner/problem"
)

const (
	// MaxActions is the most actions that can be given.
	MaxActions = 1024
	// maxLevels is the most recorded values of a control that still make it a switch.
	maxLevels = 16
	// maxRecordedActions is the most distinct recorded actions that are all tried.
	maxRecordedActions = 128
)

// actionSpace is the controls that a policy may use: given or recorded ones, or,
// where the recorded values fill a range, anything in that range.
type actionSpace struct {
	low, high, spread []float64
	// discrete says which controls take only the values in pool.
	discrete []bool
	// pool holds distinct actions. If whole, they are the only ones.
	pool         *mat.Dense
	whole, given bool
}

func newActionSpace(w *world, given [][]float64) (*actionSpace, error) {
	runs, p, rows := w.runs, w.problem, slices.Clone(given)
	for run := 0; given == nil && run < runs.Len(); run++ {
		rows = append(rows, runs.Sequence(run)...)
	}
	slices.SortFunc(rows, slices.Compare)
	rows = slices.CompactFunc(rows, slices.Equal)
	s := &actionSpace{whole: true, given: given != nil}
	for j, name := range p.Controls {
		values := mat.Col(nil, j, fromRows(rows))
		slices.Sort(values)
		bound, distinct := p.Bound(name), len(slices.Compact(slices.Clone(values)))
		low, high := max(values[0], bound[0]), min(values[len(values)-1], bound[1])
		discrete := given != nil || distinct <= maxLevels
		if discrete {
			rows = slices.DeleteFunc(rows, func(u []float64) bool { return u[j] < low || u[j] > high })
		}
		if low > high || len(rows) == 0 {
			return nil, fmt.Errorf("no recorded value of %s is within its bounds %v: widen them, or record such runs", name, bound)
		}
		s.low, s.high, s.discrete = append(s.low, low), append(s.high, high), append(s.discrete, discrete)
		s.spread, s.whole = append(s.spread, min(stat.PopStdDev(values, nil), (high-low)/2)), s.whole && discrete
	}
	s.whole = s.whole && (given != nil || len(rows) <= maxRecordedActions)
	s.pool = embed.Subsample(fromRows(rows), MaxActions, 0)
	return s, nil
}

func checkActions(actions [][]float64, p *problem.Problem) error {
	if actions != nil && len(actions) == 0 || len(actions) > MaxActions {
		return fmt.Errorf("%d actions are given: give from 1 to %d", len(actions), MaxActions)
	}
	for i, u := range actions {
		if len(u) != len(p.Controls) || !finite(u) {
			return fmt.Errorf("action %d is %v: it must be a number for each of %v", i+1, u, p.Controls)
		}
		for j, name := range p.Controls {
			if bound := p.Bound(name); u[j] < bound[0] || u[j] > bound[1] {
				return fmt.Errorf("action %d has %s = %v, outside the problem's bounds %v", i+1, name, u[j], bound)
			}
		}
	}
	return nil
}

// menu returns the actions to try at the coordinates z, where the controls applied were
// tried before. They vary about the affine law that fits those best, as much as those did.
// Some hold a control at 0 instead, since idling is often the cheapest.
func (s *actionSpace) menu(ctx context.Context, z, applied *mat.Dense, count int, r *rand.Rand) (menu, error) {
	n, controls := applied.Dims()
	m := menu{Low: s.low, High: s.high, Gain: matrix{mat.NewDense(width(z), controls, nil)}}
	if s.whole {
		m.Offsets, m.Follows = matrix{s.pool}, matrix{mat.NewDense(height(s.pool), controls, nil)}
		return m, nil
	}
	var affine mat.Dense
	affine.Augment(mat.NewDense(n, 1, slices.Repeat([]float64{1}, n)), z)
	regression, err := newSmoother(ctx, transposed(&affine), width(&affine))
	if err != nil {
		return m, err
	}
	law, err := regression.fit(ctx, applied)
	if err != nil {
		return m, err
	}
	m.Gain.Copy(rowsOf(law, 1, height(law)))
	residuals, unit := mat.DenseCopyOf(applied), make([]float64, controls)
	linalg.MulAdd(residuals, -1, &affine, law, 1)
	for j := range unit {
		unit[j] = mat.Norm(residuals.ColView(j), 2)/math.Sqrt(float64(n)) + 1e-6*s.spread[j] + 1e-300
	}
	for i := range n {
		floats.Div(residuals.RawRowView(i), unit)
	}
	moves, _ := cover(residuals, count)
	var offsets, follows [][]float64
	add := func(move []float64, idle float64) {
		offset, follow := make([]float64, controls), make([]float64, controls)
		recorded := s.pool.RawRowView(r.IntN(height(s.pool)))
		for j := range offset {
			switch {
			case s.discrete[j]:
				offset[j] = recorded[j]
			case r.Float64() >= idle:
				offset[j], follow[j] = law.At(0, j)+unit[j]*move[j], 1
			}
		}
		offsets, follows = append(offsets, offset), append(follows, follow)
	}
	add(make([]float64, controls), 0)
	add(make([]float64, controls), 1)
	for i := range height(moves) {
		add(moves.RawRowView(i), 0)
		if controls > 1 && i%2 == 0 {
			add(moves.RawRowView(r.IntN(height(moves))), 0.5)
		}
	}
	m.Offsets, m.Follows = matrix{fromRows(offsets)}, matrix{fromRows(follows)}
	return m, nil
}

// perturb moves one lane of the controls u at random. Continuous controls move by about size
// times their recorded spread, and the others are replaced with a probability of about size.
func (s *actionSpace) perturb(u [][]float64, lane int, size float64, r *rand.Rand) {
	recorded, replace := s.pool.RawRowView(r.IntN(height(s.pool))), r.Float64() < size
	for j, column := range u {
		if !s.discrete[j] {
			column[lane] = min(max(column[lane]+size*s.spread[j]*r.NormFloat64(), s.low[j]), s.high[j])
		} else if replace {
			column[lane] = recorded[j]
		}
	}
}
