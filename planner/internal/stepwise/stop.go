package stepwise

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// stopAt returns an end of a state's range if over one step in a hundred ends exactly there, and otherwise nil.
func stopAt(s support.Summary, end float64, runs sample.Runs, state int) *float64 {
	const probeRuns, share = 256, 0.01
	n, there := min(runs.Len(), probeRuns), 0
	rounding := 1e-12 * (math.Abs(s.Lo) + math.Abs(s.Hi))
	for t := range runs.Steps {
		for _, v := range runs.State(t+1, state)[:n] {
			if math.Abs(v-end) <= rounding {
				there++
			}
		}
	}
	const fewest = 3
	rare := there < fewest || float64(there) <= share*float64(sample.Transitions(runs.Set, n))
	if s.Period > 0 || s.Deviation == 0 || rare {
		return nil
	}
	return &end
}

// atStops returns whether a logged step ends at each of an output's stops. Only a recording's steps
// are tested: the noise of an episode may be correlated in time, and its filter cannot skip a step.
func (l *logged) atStops(o *Output) (empty, full vexpr.Node) {
	const rounding = 1e-5 // deviations: more than single precision loses
	empty, full = l.Const(0), l.Const(0)
	j := slices.IndexFunc(l.model.Inputs, func(in Input) bool { return in.Kind == State && in.Variable == o.State })
	if j < 0 || !l.model.Recording {
		return empty, full
	}
	in := &l.model.Inputs[j]
	next := l.Add(l.input(j), l.FMA(l.targets[o.State], l.Const(o.Unit/in.Scale), l.Const(o.Centre/in.Scale)))
	if o.Empty != nil {
		empty = l.Less(next, l.Const((*o.Empty-in.Centre)/in.Scale+rounding))
	}
	if o.Full != nil {
		full = l.Greater(next, l.Const((*o.Full-in.Centre)/in.Scale-rounding))
	}
	return empty, full
}

// informative returns 0 at the steps that a stop cut short, which do not show how far they would have gone,
// and at those over which the reading was held.
func (l *logged) informative(o *Output) vexpr.Node {
	return l.And(l.renewed(o), l.Not(l.Or(l.atStops(o))))
}

// uncensored takes from a residual the part by which the mean passed a stop. That is no noise.
func (l *logged) uncensored(o *Output, residual vexpr.Node) vexpr.Node {
	empty, full := l.atStops(o)
	residual = l.Mul(residual, l.renewed(o))
	residual = l.Select(empty, l.Min(residual, l.Const(0)), residual)
	return l.Select(full, l.Max(residual, l.Const(0)), residual)
}
