package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/phrase"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Learned reports whether the log gave a model of the dynamics. One that has too few runs or a fatal fault does not.
func (m *Model) Learned() bool { return m.learned != nil }

// admit declines a problem that the fit cannot speak to at all. It returns nil otherwise.
func (m *Model) admit(ctx context.Context, r *Result) *InfeasibleError {
	p := r.Problem
	if fatal := m.checks.Fatal(); fatal != nil {
		return r.decline(fatal.Kind, "").blaming(fatal)
	}
	if m.learned == nil {
		e := r.decline(TooFewRuns, "the log has %s, too few to learn from; more runs are needed: at least %d",
			phrase.Count(m.usableRuns(), "usable run"), sample.Folds)
		e.RunsNeeded = sample.Folds
		return cmp.Or(m.tooFew(e), e)
	}
	traits := m.learned.Traits()
	if traits.WholePaths && traits.Feedback.Detected {
		return r.decline(Confounded, "%s, which makes the residual estimator understate risk; "+
			"more runs would not help, but the stepwise estimator would", traits.Feedback)
	}
	if traits.Steps > 0 && p.Horizon > traits.Steps {
		return r.decline(OutsideData, "the system changes from step to step, and the runs show %d steps of the %d; "+
			"record longer runs, or lower the horizon", traits.Steps, p.Horizon)
	}
	// A plant with a memory is known only from starts like the logged ones, unless a history shows what it remembers.
	atFirst := !traits.Markov && m.runs.Recordings == nil && m.options.History == nil
	for k, name := range p.States {
		value, fixed := p.Start[name]
		if !fixed || m.domain.CoversStart(k, value, atFirst) {
			continue
		}
		logged, where := m.domain.States[k], "runs cover"
		if atFirst {
			logged, where = m.domain.Starts[k], "runs start at"
		}
		e := r.decline(OutsideData, "the start is outside the data's support: %s is %g, and the %s %.6g to %.6g; "+
			"more runs would help only from near that start",
			name, value, where, logged.Lo, logged.Hi)
		return cmp.Or(m.badStart(ctx, p, e, m.scenarios.Moved(fixedOf(p), m.domain.Periods()).Start), e)
	}
	return nil
}

func fixedOf(p *problem.Problem) map[int]float64 {
	fixed := map[int]float64{}
	for name, value := range p.Start {
		fixed[slices.Index(p.States, name)] = value
	}
	return fixed
}

// badStart blames the starts, given as a row for each state, if standing still at them breaks the constraint too often.
func (m *Model) badStart(
	ctx context.Context, p *problem.Problem, e *InfeasibleError, starts []float64,
) *InfeasibleError {
	still := trajectory.NewSet(p.States, p.Controls, len(starts)/len(p.States), 1)
	still.X = slices.Concat(starts, starts)
	for _, c := range p.Constraints {
		later := func(r problem.Region) bool { return r.Steps != nil && r.Steps[0] > 1 || !score.ReadsOnlyStates(p, r) }
		c.Avoid = slices.DeleteFunc(slices.Clone(c.Avoid), later)
		c.Stay = slices.DeleteFunc(slices.Clone(c.Stay), later)
		c.Reach = nil
		first := &problem.Problem{States: p.States, Controls: p.Controls, Angles: p.Angles, Degrees: p.Degrees}
		first.Constraints = []problem.Constraint{c}
		scores, err := score.Runs(ctx, first, still)
		if err != nil {
			return nil
		}
		share := simd.Sum(scores.Fails[0]) / float64(still.Len())
		if share <= c.Delta || 2*share < e.SmallestDelta {
			continue
		}
		e.Constraint, e.Delta = c.Name, c.Delta
		which := "the start already breaks it"
		if share < 1 {
			which = fmt.Sprintf("%.0f%% of the starts already break it", 100*share)
		}
		return e.because(BadStart, "%s; no runs or candidates would help, but another start would, "+
			"or `steps` on the region that let a run leave it first", which)
	}
	return nil
}
