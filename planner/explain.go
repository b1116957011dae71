package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/binomial"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/score"
	"example.com/planner/lp"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// admit declines a problem that the fit cannot speak to at all. It returns nil otherwise.
func (m *Model) admit(ctx context.Context, r *Result) *InfeasibleError {
	p := r.Problem
	if fatal := m.checks.Fatal(); fatal != nil {
		return r.decline(fatal.Kind, "").blaming(fatal)
	}
	if m.learned == nil {
		e := r.decline(TooFewRuns, "%d usable runs are too few to learn from; more runs are needed: at least %d", m.usableRuns(), sample.Folds)
		e.RunsNeeded = sample.Folds
		return cmp.Or(m.tooFew(e), e)
	}
	traits := m.learned.Traits()
	if traits.WholePaths && traits.Feedback.Detected {
		return r.decline(Confounded, "%s, which makes the residual estimator understate risk; more runs would not help, but the stepwise estimator would", traits.Feedback)
	}
	if traits.Steps > 0 && p.Horizon > traits.Steps {
		return r.decline(OutsideData, "the system changes from step to step, and the runs show %d steps of the %d; record longer runs, or lower the horizon", traits.Steps, p.Horizon)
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
		e := r.decline(OutsideData, "the start is outside the data's support: %s is %g, and the %s %.6g to %.6g; more runs would help only from near that start",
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

// explain names the cause for which no mixture of the finalists meets the deltas.
func (s *setting) explain(ctx context.Context, why *lp.InfeasibleError, finalists []*rating.Rating) error {
	r := s.result
	if len(finalists) == 0 && r.SetAside.UndefinedCost > 0 && r.SetAside.UndefinedCost+r.SetAside.OutsideBounds == r.Candidates {
		return errUndefinedCost
	}
	e, safest := r.blame(s.task.Problem, why, finalists)
	if refusal := cmp.Or(s.badStart(ctx, r.Problem, new(*e), s.scenarios.Start), s.tooFew(e)); refusal != nil {
		if safest != nil && refusal.Kind == TooFewRuns && safest.Risk[why.Row] >= e.Delta {
			e.Cause += fmt.Sprintf(", and other candidates too, as the safest fails about %.2g of the time", safest.Risk[why.Row])
		}
		return refusal
	}
	if f := cmp.Or(s.checks.Of(BadLog), s.checks.Of(NotIdentified)); f != nil {
		return e.blaming(f)
	}
	if safest == nil {
		return cmp.Or(s.needsFeedback(new(*e), 1), s.poorModel(new(*e)), s.allSetAside(e))
	}
	risk, bound := safest.Risk[why.Row], safest.Bound[why.Row]
	if why.Alone[why.Row] <= e.Delta {
		return e.because(TooRisky, "it can be met alone, but not together with the other constraints; loosen one, or offer candidates that meet them all")
	}
	if s.doubt != nil && safest.Plain[why.Row] < max(e.Delta, bound/2) {
		return e.blaming(s.doubt)
	}
	const nearly = 0.9
	if risk < nearly*e.Delta {
		return s.tooUnsure(e, risk, bound)
	}
	if refusal := cmp.Or(s.poorModel(new(*e)), s.needsFeedback(new(*e), risk)); refusal != nil {
		return refusal
	}
	if 2*safest.Outside > risk {
		return e.because(OutsideData, "%.2g of the safest candidate's replays %s; runs that cover more would help", safest.Outside, safest.Rule)
	}
	return e.tooRisky(risk, s.remedy())
}

var errUndefinedCost = errors.New("the cost is NaN or infinite for every candidate: look in it for a division by zero, or a log or root of a negative number")

// blame returns a refusal that lacks only its cause, and the finalist that comes nearest to meeting the constraint at fault.
func (r *Result) blame(rated *problem.Problem, why *lp.InfeasibleError, finalists []*rating.Rating) (*InfeasibleError, *rating.Rating) {
	e, row := r.decline(TooRisky, ""), why.Row
	if len(finalists) == 0 {
		return e, nil
	}
	e.Constraint, e.Delta, e.SmallestDelta = rated.Constraints[row].Name, rated.Constraints[row].Delta, why.Best[row]
	if math.IsInf(e.SmallestDelta, 0) {
		e.SmallestDelta = why.Alone[row]
	}
	e.SmallestDelta = binomial.RoundUp(e.SmallestDelta)
	return e, slices.MinFunc(finalists, func(a, b *rating.Rating) int { return cmp.Compare(a.Bound[row], b.Bound[row]) })
}

func (e *InfeasibleError) tooRisky(risk float64, remedy string) *InfeasibleError {
	return e.because(TooRisky, "even the safest candidate fails about %.2g of the time; more runs would not help, but %s would", risk, remedy)
}

func (s *setting) remedy() string {
	switch {
	case s.options.ClosedLoop:
		return "stronger controls or an easier task"
	case s.options.Refine:
		return "feedback (--loop closed) or an easier task"
	}
	return "other candidates (--refine), feedback (--loop closed) or an easier task"
}

// tooFew blames the number of independent runs, if no candidate could do with so few. It returns nil otherwise.
func (m *Model) tooFew(e *InfeasibleError) *InfeasibleError {
	confidence, worth := m.options.Confidence, e.Runs.Independent
	if e.Delta == 0 || worth >= binomial.RunsNeeded(e.Delta, confidence) {
		return nil
	}
	e.RunsNeeded = max(binomial.RunsNeeded(e.Delta, confidence), sample.Folds)
	need := fmt.Sprintf("at %g%% confidence this delta takes at least %d runs without a failure", 100*confidence, e.RunsNeeded)
	switch overlap := m.checks.Of(DependentRuns); {
	case overlap != nil:
		return e.because(DependentRuns, "%s, which is worth %d independent runs, and %s; %s", overlap.What, worth, need, overlap.Cure)
	case m.runs.Recordings != nil:
		return e.because(TooFewRuns, "the recording holds %d stretches of the horizon, and %s; record for longer, or set a shorter horizon", worth, need)
	case worth < e.Runs.Distinct:
		return e.because(TooFewRuns, "the log is worth %d runs of the horizon, and %s, so more runs are needed", worth, need)
	}
	return e.because(TooFewRuns, "%d distinct runs are too few; %s, so more runs are needed", worth, need)
}

// tooUnsure blames the margin of a candidate that looks safe enough. Both its parts shrink as 1/√runs, or faster.
func (s *setting) tooUnsure(e *InfeasibleError, risk, bound float64) *InfeasibleError {
	if s.doubt != nil {
		return e.blaming(s.doubt)
	}
	worth, shrink := e.Runs.Independent, (bound-risk)/(e.Delta-risk)
	e.RunsNeeded = max(int(min(math.Ceil(float64(worth)*shrink*shrink), binomial.Never)), worth+1)
	kind := TooFewRuns
	if s.checks.Of(DependentRuns) != nil {
		kind = DependentRuns
	}
	return e.because(kind, "the safest candidate fails about %.2g of the time, but %d independent runs cannot show that at %g%% confidence; "+
		"more runs would help: about %d in all", risk, worth, 100*s.options.Confidence, e.RunsNeeded)
}

// needsFeedback blames the open loop if the logger, which had feedback, failed far less often than the safest plan.
func (s *setting) needsFeedback(e *InfeasibleError, risk float64) *InfeasibleError {
	r := s.result
	if s.options.ClosedLoop || s.options.Candidates != nil && risk == 1 || !r.Feedback.Detected || r.Logger == nil || e.Constraint == "" {
		return nil
	}
	logged := r.Logger.Risk[slices.IndexFunc(r.Problem.Constraints, func(c problem.Constraint) bool { return c.Name == e.Constraint })]
	if logged > risk/2 || r.SetAside.OutsideBounds == r.Candidates {
		return nil
	}
	return e.because(NeedsFeedback, "played blind, the safest plan fails about %.2g of the time, where the logger with its feedback failed %.2g; "+
		"more runs would not help, but --loop closed would", risk, logged)
}

// poorModel blames the model if it cannot predict held-out runs: its bands miss them, its error is nearly as
// large as the states' own spread, or it expects runs to fail under their own controls that did not.
func (s *setting) poorModel(e *InfeasibleError) *InfeasibleError {
	const useless, gloomy = 0.9, 0.3
	test := s.result.Backtest
	if len(test.Bands) == 0 {
		return nil
	}
	poor := test.Failed
	for _, failures := range test.Failures {
		excess := 0.0
		for _, bin := range failures.Bins {
			excess += (bin.Rated*float64(bin.Runs) - float64(bin.Failed)) / float64(test.Runs)
		}
		poor = poor || excess > gloomy
	}
	worst := test.Worst()
	if !poor && (worst.Error < useless || s.result.Feedback.Detected && !s.strayed()) {
		return nil
	}
	return e.because(PoorModel, "the model cannot predict held-out runs: at step %d its error in %s is %.0f%% of that state's spread, "+
		"and its band holds %.0f%% of them where it should hold %.0f%%; see planner predict. Logging what else acts on %[2]s may help, "+
		"or a shorter horizon", worst.Step, worst.State, 100*worst.Error, 100*worst.Coverage, 100*test.Expected)
}

// strayed reports whether even the logged controls were all set aside for leaving the data.
func (s *setting) strayed() bool {
	return s.options.Candidates == nil && !s.options.ClosedLoop && s.result.SetAside.OutsideData == s.result.Candidates
}

func (s *setting) allSetAside(e *InfeasibleError) *InfeasibleError {
	switch aside := s.result.SetAside; {
	case aside.OutsideBounds == s.result.Candidates:
		return e.because(TooRisky, "no candidate keeps to the problem's bounds and rates; --refine makes some that do")
	case 2*aside.Rules[unsureWords] > aside.OutsideData:
		return e.because(NotIdentified, "the log cannot show what these candidates do; runs with more varied controls would help")
	case aside.Rules[support.StateRange.String()] == aside.OutsideData && s.Forecast != nil:
		return e.because(OutsideData, "every candidate was set aside; the forecast may lie outside what was logged, and runs in such conditions would help")
	}
	return e.because(OutsideData, "every candidate was set aside; other candidates would help, or runs that are more like these")
}

// badStart blames the starts, given as a row for each state, if standing still at them breaks the constraint too often.
func (m *Model) badStart(ctx context.Context, p *problem.Problem, e *InfeasibleError, starts []float64) *InfeasibleError {
	still := trajectory.NewSet(p.States, p.Controls, len(starts)/len(p.States), 1)
	still.X = slices.Concat(starts, starts)
	for _, c := range p.Constraints {
		later := func(r problem.Region) bool { return r.Steps != nil && r.Steps[0] > 1 || !score.ReadsOnlyStates(p, r) }
		c.Avoid, c.Stay, c.Reach = slices.DeleteFunc(slices.Clone(c.Avoid), later), slices.DeleteFunc(slices.Clone(c.Stay), later), nil
		first := &problem.Problem{States: p.States, Controls: p.Controls, Angles: p.Angles, Degrees: p.Degrees, Constraints: []problem.Constraint{c}}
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
		return e.because(BadStart, "%s; no runs or candidates would help, but another start would, or `steps` on the region that let a run leave it first", which)
	}
	return nil
}
