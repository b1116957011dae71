package methods

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/compare/arx"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

const (
	mostLags = 8
	// backOff multiplies the noise that is planned for. A few draws of the true
	// size leave too thin a margin for a constraint that binds at many steps.
	backOff = 2
)

// linearModel returns what a control engineer would identify from the logs, with a hidden state for each earlier value.
// Held-out runs choose the number of lags. Signals are expected to hold beyond their preview. Without constraints
// the controller solves for the mean path, which for a quadratic cost gives the LQR.
func linearModel(ctx context.Context, logs *trajectory.Set, p *problem.Problem) (*system.System, error) {
	fit, err := arx.FitFromRest(ctx, logs, min(mostLags, logs.Steps))
	if err != nil {
		return nil, err
	}
	d := likeLogs(logs)
	d.Name, d.Task = fmt.Sprintf("a linear model of %d lag(s)", fit.Order), p
	present := slices.Concat(logs.StateNames, logs.ControlNames, logs.ExogenousNames)
	regressors := present // from the earliest row on
	for lag := 1; lag < fit.Order; lag++ {
		earlier := make([]string, len(present))
		for k, name := range present {
			earlier[k] = fmt.Sprintf("%s at lag %d", name, lag)
			d.Next[earlier[k]] = vexpr.Quote(regressors[k])
			if !slices.Contains(d.Controls, name) {
				d.Start[earlier[k]] = vexpr.Quote(name)
			}
		}
		regressors = slices.Concat(earlier, regressors)
		d.Hidden = append(d.Hidden, earlier...)
	}
	for k, state := range logs.StateNames {
		terms := []string{fmt.Sprintf("normal(%v, %v)", fit.Weights.At(k, 0), backOff*fit.Noise[k])}
		for j, name := range regressors {
			terms = append(terms, fmt.Sprintf("(%v) * %s", fit.Weights.At(k, 1+j), vexpr.Quote(name)))
		}
		d.Next[state] = strings.Join(terms, " + ")
	}
	d.States = slices.Concat(logs.StateNames, d.Hidden)
	return system.New(d)
}

// likeLogs returns a definition with the starts and the range of controls of the logs. Its signals stay as they are.
func likeLogs(logs *trajectory.Set) system.Definition {
	d := system.Definition{
		Controls: logs.ControlNames, Bounds: map[string]problem.Interval{},
		Start: map[string]string{}, Next: map[string]string{}, Exogenous: map[string]string{},
	}
	drawLike := func(values []float64) string {
		mean, deviation := stat.PopMeanStdDev(values, nil)
		return fmt.Sprintf("normal(%v, %v)", mean, deviation)
	}
	for k, name := range logs.StateNames {
		d.Start[name] = drawLike(logs.State(0, k))
	}
	for k, name := range logs.ExogenousNames {
		d.Exogenous[name] = fmt.Sprintf("t == 0 ? %s : prev(%s)", drawLike(logs.Exogenous(0, k)), vexpr.Quote(name))
	}
	for k, name := range d.Controls {
		bound := problem.Interval{math.Inf(1), math.Inf(-1)}
		for t := range logs.Steps {
			column := logs.Control(t, k)
			bound = problem.Interval{min(bound[0], floats.Min(column)), max(bound[1], floats.Max(column))}
		}
		d.Bounds[name] = bound
	}
	return d
}
