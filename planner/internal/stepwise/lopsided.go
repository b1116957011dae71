package stepwise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// lopsiding fits an increment with a lag that rises and falls at different rates, as a heater or a rotor does.
// Without it, the search patches one together from play, sticking and slews. That matches the logged pattern of
// moves, and errs under a law that moves more smoothly or more sharply.
type lopsiding struct {
	// search has a model of its own, whose input lag is the one that is tuned.
	search
	lag int
	// point has the logits of the two rates, and the first value.
	point []float64
}

// findLopsided returns the lags that explain an output of episodes better than the actuators in its mean do.
func (t *table) findLopsided(ctx context.Context, learned []Output, n int) (found []Input, _ error) {
	if t.model.Recording {
		return nil, nil
	}
	for _, control := range t.model.inputsWhere(func(j int) bool { return t.model.Inputs[j].Kind == Control }) {
		isActuator := func(j int) bool {
			in := t.model.undelayed(j)
			return in.Kind.isActuator() && in.Of == control
		}
		k := slices.IndexFunc(learned, func(o Output) bool { return slices.ContainsFunc(o.Mean.inputs(), isActuator) })
		if k < 0 {
			continue
		}
		lag, err := t.newLopsiding(k, control, n).find(ctx, &learned[k])
		if err != nil {
			return nil, err
		}
		if lag != nil {
			found = append(found, *lag)
		}
	}
	return found, nil
}

// addLopsided adds a lag, and one that is slower each way. With those, a linear fit can move the rates, and show
// how sure they are. Each comes a step late too.
func (m *Model) addLopsided(lag Input) {
	const slower = 0.7
	for _, share := range [][2]float64{{1, 1}, {slower, 1}, {1, slower}} {
		j := m.derive(lag.Of, Lopsided, share[0]*lag.Amount)
		m.Inputs[j].Fall, m.Inputs[j].First = share[1]*lag.Fall, lag.First
		m.derive(j, Lag, 1)
	}
}

// isLopsided reports whether an input is such a lag, at once or a step late.
func (m *Model) isLopsided(j int) bool {
	in := &m.Inputs[j]
	return in.Kind == Lopsided || in.Kind == Lag && m.Inputs[in.Of].Kind == Lopsided
}

func (t *table) newLopsiding(state, control, n int) *lopsiding {
	const firstLogit = -1
	own, m := *t, *t.model
	own.model, m.Inputs = &m, slices.Clone(m.Inputs)
	l := &lopsiding{lag: len(m.Inputs), point: []float64{firstLogit, firstLogit, 0}}
	l.search = search{table: &own, state: state, Output: m.Outputs[state], effort: new(float64(sketchEffort))}
	l.n = t.hingingRuns(n)
	m.addLopsided(Input{Of: control})
	l.reset()
	l.Mean = l.Mean.plus(product(linear(l.lag)), 0).plus(product(linear(l.lag+1)), 0)
	return l
}

// find returns the lag, or nil if a learned output is likelier. The first runs place it well enough to show that.
func (l *lopsiding) find(ctx context.Context, learned *Output) (*Input, error) {
	const quickFits, fullFits, farMove, nearMove = 80, 120, 1, 0.2
	if err := l.tune(ctx, min(l.n, firstCount(l.runs.Runs)), quickFits, farMove); err != nil {
		return nil, err
	}
	trial := l.search
	for _, t := range learned.Mean.Terms {
		if !slices.ContainsFunc(t.factors(), l.replaces) {
			trial.Mean = trial.Mean.plus(t, 0)
		}
	}
	if loss, err := trial.lossTo(ctx, learned); err != nil || loss >= 0 {
		return nil, err
	}
	if err := l.tune(ctx, l.n, fullFits, nearMove); err != nil {
		return nil, err
	}
	return &l.model.Inputs[l.lag], nil
}

// replaces reports whether a factor reads a history of the lag's control.
func (l *lopsiding) replaces(f Factor) bool {
	return l.model.Inputs[f.Input].Kind > Time && l.model.source(f.Input) == l.model.source(l.lag)
}

// tune moves the lag to the least squares over n runs, beside the linear terms alone. Curves would hide its errors.
func (l *lopsiding) tune(ctx context.Context, n, fits int, move float64) (err error) {
	squares := func(point []float64) float64 {
		l.moveTo(point)
		p := l.newPass(nil)
		var gram *mat.Dense
		if gram, err = p.gram(ctx, n, p.meanNodes(l.state, &l.Output, l.Mean.Terms)); err != nil {
			return math.Inf(1)
		}
		return solveAll(gram).squares()
	}
	settings, method := &optimize.Settings{FuncEvaluations: fits}, &optimize.NelderMead{SimplexSize: move}
	best, failure := optimize.Minimize(optimize.Problem{Func: squares}, l.point, settings, method)
	if err = cmp.Or(err, failure); err == nil {
		l.point = best.X
		l.moveTo(best.X)
	}
	return err
}

func (l *lopsiding) moveTo(point []float64) {
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	lag := &l.model.Inputs[l.lag]
	lag.Amount, lag.Fall, lag.First = logistic(point[0]), logistic(point[1]), point[2]
}
