package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/support"
)

// leapSize is in multiples of the noise's usual size. Noise that varies smoothly seldom goes so far.
const leapSize = 20

// leaps returns the greatest error of each run in which that is a leap. The noise does not show
// them, once the fit has taken a place of rare accidents for one of large noise.
func (m *Model) leaps(ctx context.Context, runs log) ([]support.Moment, error) {
	var leaps []support.Moment
	for k := range m.Outputs {
		if o := &m.Outputs[k]; o.Unit == 0 || len(o.LogScale.Terms) <= 1 {
			continue
		}
		found, err := m.leapsOf(ctx, k, runs)
		if err != nil {
			return nil, err
		}
		leaps = append(leaps, found...)
	}
	slices.SortStableFunc(leaps, func(a, b support.Moment) int { return a.Run - b.Run })
	return slices.CompactFunc(leaps, func(a, b support.Moment) bool { return a.Run == b.Run }), nil
}

// leapsOf finds the leaps of one state. The usual size is the geometric mean of the fitted one, over all steps.
func (m *Model) leapsOf(ctx context.Context, state int, runs log) (leaps []support.Moment, err error) {
	l, o, n := m.newRawPass(runs), &m.Outputs[state], runs.Len()
	size := l.Abs(l.uncensored(o, l.residual(state, o)))
	greatest, step := l.Carry(l.Const(0)), l.Carry(l.Const(0))
	l.Next(step, l.Select(l.Greater(size, greatest), l.Step(), step))
	l.Next(greatest, l.Max(size, greatest))
	logScale, steps := l.Carry(l.Const(0)), l.Carry(l.Const(0))
	l.Next(logScale, l.Add(logScale, l.keep(l.newWhitener(o).logScale)))
	l.Next(steps, l.Add(steps, l.present))

	outputs := each([]vexpr.Node{greatest, step, logScale, steps}, l.Final)
	values := make([]float64, len(outputs)*n)
	err = l.scan(ctx, l.split(n), func(job *vexpr.Job[float64], _, first int) {
		job.ReceiveAll(outputs, vexpr.View[float64]{Data: values[first:]}, n)
	})
	if err != nil {
		return nil, err
	}
	rows := slices.Collect(slices.Chunk(values, n))
	usual := math.Exp(floats.Sum(rows[2]) / floats.Sum(rows[3]))
	for run, size := range rows[0] {
		if size > leapSize*usual {
			leaps = append(leaps, support.Moment{Run: run, Step: int(rows[1][run])})
		}
	}
	return leaps, nil
}
