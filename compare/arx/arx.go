// Package arx is the plain linear model that predictions and controllers are set beside. Each row of states is
// regressed, by least squares, on a constant and on the last few rows of states, controls and exogenous signals.
package arx

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
	"example.com/planner/trajectory"
)

var orders = []int{1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 30}

const (
	// An order above 1 has at most mostRegressors, and a fit reads runs until it has mostRows.
	mostRegressors, mostRows = 128, 100_000
	// ridge, as a share of each regressor's sum of squares, copes with those that are constant or alike.
	ridge = 1e-12
)

// Model is a fitted ARX model.
type Model struct {
	// Order is how many rows it looks back.
	Order int
	// Weights has a row for each state: the constant, and then the rows from the earliest on.
	Weights *mat.Dense
	// Noise is the root mean square of each state's error in one step.
	Noise []float64
}

// series is a run, row by row: its states, its controls and its exogenous signals.
type series struct {
	values        []float64
	states, width int
	// lead counts the first rows, which were made up and are not to be predicted.
	lead int
}

func seriesOf(set *trajectory.Set, run int) series {
	states, controls := len(set.StateNames), len(set.ControlNames)
	s := series{states: states, width: states + controls + len(set.ExogenousNames)}
	s.values = make([]float64, (set.Length(run)+1)*s.width)
	for t := range s.rows() {
		row := s.values[t*s.width:]
		for k := range set.StateNames {
			row[k] = set.State(t, k)[run]
		}
		for k := 0; k < controls && t < set.Length(run); k++ {
			row[states+k] = set.Control(t, k)[run]
		}
		for k := range set.ExogenousNames {
			row[states+controls+k] = set.Exogenous(t, k)[run]
		}
	}
	return s
}

// fromRest returns the series after some rows in which all was as at its start, with the controls off.
func (s series) fromRest(rows, controls int) series {
	rest := slices.Clone(s.values[:s.width])
	clear(rest[s.states:][:controls])
	s.values = append(slices.Repeat(rest, rows), s.values...)
	s.lead = rows
	return s
}

func (s series) rows() int { return len(s.values) / s.width }

func (s series) slice(from, to int) series {
	s.values = s.values[from*s.width : to*s.width]
	return s
}

// Fit takes the order, up to warmup, that has the least free-run error on the last quarter of the log.
func Fit(ctx context.Context, log *trajectory.Set, warmup int) (*Model, error) {
	return choose(ctx, log, warmup, 0)
}

// FitFromRest is Fit for a model that must work from a run's first row on. Before
// that, states and signals are taken to have been as they are then, and controls to have been 0.
func FitFromRest(ctx context.Context, log *trajectory.Set, mostOrder int) (*Model, error) {
	return choose(ctx, log, mostOrder, mostOrder-1)
}

func choose(ctx context.Context, log *trajectory.Set, warmup, lead int) (*Model, error) {
	var all []series
	for run, rows := 0, 0; run < log.Len() && rows < mostRows; run++ {
		all = append(all, seriesOf(log, run).fromRest(lead, len(log.ControlNames)))
		rows += all[run].rows()
	}
	early, late := lastQuarter(all)
	best, least := orders[0], math.Inf(1)
	for _, order := range orders {
		if order > warmup || order*all[0].width > mostRegressors {
			break
		}
		m, err := fit(ctx, early, order)
		if err != nil {
			return nil, err
		}
		if loss := m.loss(late, warmup); loss < least {
			best, least = order, loss
		}
	}
	return fit(ctx, all, best)
}

// lastQuarter parts the last quarter of the runs from the rest or, if they are few, that of each run.
func lastQuarter(all []series) (early, late []series) {
	if len(all) >= 4 {
		return all[:len(all)*3/4], all[len(all)*3/4:]
	}
	for _, s := range all {
		cut := s.rows() * 3 / 4
		early = append(early, s.slice(0, cut))
		late = append(late, s.slice(cut, s.rows()))
	}
	return early, late
}

func fit(ctx context.Context, runs []series, order int) (*Model, error) {
	const blockRows = 256
	width, states := runs[0].width, runs[0].states
	n := 1 + order*width
	gram := mat.NewDense(n+states, n+states, nil)
	block := make([]float64, 0, blockRows*(n+states))
	flush := func() {
		if len(block) > 0 {
			linalg.AddGram(gram, mat.NewDense(len(block)/(n+states), n+states, block))
		}
		block = block[:0]
	}
	for _, s := range runs {
		for t := max(order, s.lead+1); t < s.rows(); t++ {
			block = append(block, 1)
			block = append(block, s.values[(t-order)*width:t*width+states]...)
			if len(block) == cap(block) {
				flush()
			}
		}
	}
	flush()
	for j := range n {
		gram.Set(j, j, gram.At(j, j)*(1+ridge)+math.SmallestNonzeroFloat32)
	}
	factor, err := linalg.Factor(ctx, mat.DenseCopyOf(gram.Slice(0, n, 0, n)), 0)
	if err != nil {
		return nil, err
	}
	weights := mat.DenseCopyOf(gram.Slice(0, n, n, n+states))
	factor.SolveL(weights)
	noise := make([]float64, states)
	for k := range noise {
		explained := mat.Dot(weights.ColView(k), weights.ColView(k))
		noise[k] = math.Sqrt(max(gram.At(n+k, n+k)-explained, 0) / gram.At(0, 0))
	}
	factor.SolveLT(weights)
	return &Model{order, mat.DenseCopyOf(weights.T()), noise}, nil
}

// simulate returns a run with the model's states from row warmup on.
func (m *Model) simulate(s series, warmup int) series {
	s.values = slices.Clone(s.values)
	for t := warmup; t < s.rows(); t++ {
		for k := range s.states {
			weights := m.Weights.RawRowView(k)
			s.values[t*s.width+k] = weights[0] + floats.Dot(weights[1:], s.slice(t-m.Order, t).values)
		}
	}
	return s
}

// loss adds up the logarithms of the states' squared errors, so that their units do not matter.
func (m *Model) loss(runs []series, warmup int) (loss float64) {
	squares := make([]float64, runs[0].states)
	for _, s := range runs {
		for at, v := range m.simulate(s, warmup).values {
			if k := at % s.width; k < s.states {
				squares[k] += (v - s.values[at]) * (v - s.values[at])
			}
		}
	}
	for _, sum := range squares {
		loss += math.Log(sum + math.SmallestNonzeroFloat32)
	}
	return loss
}

// Predict returns runs like the log's with the model's states from row warmup on, which is at least the order.
func (m *Model) Predict(on *trajectory.Set, warmup int) *trajectory.Set {
	out := *on
	out.X = slices.Clone(on.X)
	for run := range on.Len() {
		s := m.simulate(seriesOf(on, run), warmup)
		for t := warmup; t < s.rows(); t++ {
			for k := range s.states {
				out.State(t, k)[run] = s.values[t*s.width+k]
			}
		}
	}
	return &out
}
