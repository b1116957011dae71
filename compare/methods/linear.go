package methods

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

const (
	// A linear model reads up to mostLags steps, and more than one only within mostRegressors.
	mostLags, mostRegressors = 8, 64
	// mostRows of a log settle it well enough.
	mostRows = 20_000
	// backOff multiplies the noise that is planned for. A few draws of the true
	// size leave too thin a margin for a constraint that binds at many steps.
	backOff = 2
)

// arx is the least-squares fit of x_t+1 = Σ_j<lags B_j·(z_t−j − mean) + level + noise, where z holds
// the states, the exogenous signals and the controls. The noise is normal, and independent between states.
type arx struct {
	lags            int
	mean            []float64 // of each regressor
	level, variance []float64 // of each state
	slopes          *mat.Dense
	// criterion is the Bayesian information criterion.
	criterion float64
}

// linearModel returns what a control engineer would identify from the logs, with the best number of lags.
func linearModel(logs *trajectory.Set, p *problem.Problem) (*system.System, error) {
	width := len(logs.StateNames) + len(logs.ExogenousNames) + len(logs.ControlNames)
	longest := min(mostLags, max(mostRegressors/width, 1), logs.Steps)
	z, next := regressors(logs, width, longest)
	var best *arx
	for lags := 1; lags <= longest; lags++ {
		fit, err := fitARX(z, next, lags, width)
		if err != nil {
			return nil, err
		}
		if best == nil || fit.criterion < best.criterion {
			best = fit
		}
	}
	return system.New(best.definition(logs, p))
}

// regressors returns a row of z_t, z_t−1, ... and one of x_t+1, for each step.
// Before the start, states and signals were as they are then, and controls were off.
func regressors(logs *trajectory.Set, width, lags int) (z, next *mat.Dense) {
	steps := logs.Steps
	rows := min(logs.Len()*steps, mostRows)
	z, next = mat.NewDense(rows, lags*width, nil), mat.NewDense(rows, len(logs.StateNames), nil)
	for row := range rows {
		run, t := row/steps, row%steps
		for lag := range lags {
			columns := signalsAt(logs, max(t-lag, 0))
			if lag > t {
				columns = columns[:width-len(logs.ControlNames)]
			}
			for k, column := range columns {
				z.Set(row, lag*width+k, column[run])
			}
		}
		for k := range logs.StateNames {
			next.Set(row, k, logs.State(t+1, k)[run])
		}
	}
	return z, next
}

// signalsAt returns the columns of z_t.
func signalsAt(logs *trajectory.Set, t int) [][]float64 {
	columns := logs.States(t).Cols
	for k := range logs.ExogenousNames {
		columns = append(columns, logs.Exogenous(t, k))
	}
	return append(columns, logs.Controls(t).Cols...)
}

// standardised returns the first columns of a matrix with mean 0 and deviation 1, or 0 where they are constant.
func standardised(m *mat.Dense, columns int) (standard *mat.Dense, means, units []float64) {
	const rounding = 1e-12
	rows, _ := m.Dims()
	standard = mat.NewDense(rows, columns, nil)
	for k := range columns {
		column := mat.Col(nil, k, m)
		mean, unit := stat.PopMeanStdDev(column, nil)
		if unit <= rounding*math.Abs(mean) {
			unit = math.Inf(1)
		}
		floats.AddConst(-mean, column)
		floats.Scale(1/unit, column)
		standard.SetCol(k, column)
		means, units = append(means, mean), append(units, unit)
	}
	return standard, means, units
}

func fitARX(z, next *mat.Dense, lags, width int) (*arx, error) {
	const ridge = 1e-10 // of the rows: enough for columns that repeat each other
	rows, states := next.Dims()
	n, columns := float64(rows), lags*width
	standard, means, units := standardised(z, columns)
	var gram mat.SymDense
	gram.SymOuterK(1, standard.T())
	for j := range columns {
		gram.SetSym(j, j, gram.At(j, j)+ridge*n)
	}
	var factor mat.Cholesky
	if !factor.Factorize(&gram) {
		return nil, errors.New("the log is too ill-conditioned for least squares")
	}
	fit := &arx{lags: lags, mean: means, slopes: new(mat.Dense), criterion: float64(columns*states) * math.Log(n)}
	var moments, misses mat.Dense
	moments.Mul(standard.T(), next)
	if err := factor.SolveTo(fit.slopes, &moments); err != nil {
		return nil, err
	}
	misses.Mul(standard, fit.slopes)
	misses.Sub(next, &misses)
	for k := range states {
		level, variance := stat.PopMeanVariance(mat.Col(nil, k, &misses), nil)
		fit.level, fit.variance = append(fit.level, level), append(fit.variance, variance)
		exact := ridge*stat.PopVariance(mat.Col(nil, k, next), nil) + math.SmallestNonzeroFloat64
		fit.criterion += n * math.Log(variance+exact)
	}
	fit.slopes.Apply(func(j, _ int, slope float64) float64 { return slope / units[j] }, fit.slopes)
	return fit, nil
}

// definition writes the fit as a system, with a hidden state for each earlier value.
// Signals are expected to stay as they are.
func (a *arx) definition(logs *trajectory.Set, p *problem.Problem) system.Definition {
	d := system.Definition{
		Name: fmt.Sprintf("a linear model of %d lag(s)", a.lags), Controls: logs.ControlNames, Task: p,
		Start: map[string]string{}, Next: map[string]string{}, Exogenous: map[string]string{},
		Bounds: map[string]problem.Interval{},
	}
	names := slices.Concat(logs.StateNames, logs.ExogenousNames, logs.ControlNames)
	width := len(names)
	for k, column := range signalsAt(logs, 0)[:width-len(d.Controls)] {
		mean, deviation := stat.PopMeanStdDev(column, nil)
		if first := fmt.Sprintf("normal(%v, %v)", mean, deviation); k < len(logs.StateNames) {
			d.Start[names[k]] = first
		} else {
			d.Exogenous[names[k]] = fmt.Sprintf("t == 0 ? %s : prev(%s)", first, vexpr.Quote(names[k]))
		}
	}
	for k, name := range d.Controls {
		bound := problem.Interval{math.Inf(1), math.Inf(-1)}
		for t := range logs.Steps {
			column := logs.Control(t, k)
			bound = problem.Interval{min(bound[0], floats.Min(column)), max(bound[1], floats.Max(column))}
		}
		d.Bounds[name] = bound
	}
	for j := width; j < a.lags*width; j++ {
		name := fmt.Sprintf("%s at lag %d", names[j%width], j/width)
		names, d.Hidden = append(names, name), append(d.Hidden, name)
		d.Next[name], d.Start[name] = vexpr.Quote(names[j-width]), vexpr.Quote(names[j%width])
		if slices.Contains(d.Controls, names[j%width]) {
			d.Start[name] = "0"
		}
	}
	for k, state := range logs.StateNames {
		terms := []string{fmt.Sprintf("normal(%v, %v)", a.level[k], backOff*math.Sqrt(a.variance[k]))}
		for j, name := range names {
			terms = append(terms, fmt.Sprintf("(%v) * (%s - (%v))", a.slopes.At(j, k), vexpr.Quote(name), a.mean[j]))
		}
		d.Next[state] = strings.Join(terms, " + ")
	}
	d.States = slices.Concat(logs.StateNames, d.Hidden)
	return d
}
