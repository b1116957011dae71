package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/binomial"
	"example.com/planner/lp"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
)

// explain names the cause for which no mixture of the finalists meets the deltas.
func (s *setting) explain(ctx context.Context, why *lp.InfeasibleError, finalists []*rating.Rating) error {
	r := s.result
	undefined := r.SetAside.UndefinedCost
	if len(finalists) == 0 && undefined > 0 && undefined+r.SetAside.OutsideBounds == r.Candidates {
		return errUndefinedCost
	}
	e, safest := r.blame(s.task.Problem, why, finalists)
	if refusal := cmp.Or(s.badStart(ctx, r.Problem, new(*e), s.scenarios.Start), s.tooFew(e)); refusal != nil {
		if safest != nil && refusal.Kind == TooFewRuns && safest.Risk[why.Row] >= e.Delta {
			e.Cause += fmt.Sprintf(", and other candidates too, as the safest fails about %.2g of the time",
				safest.Risk[why.Row])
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
		return e.because(TooRisky, "it can be met alone, but not together with the other constraints; "+
			"loosen one, or offer candidates that meet them all")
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
		return e.because(OutsideData, "%.2g of the safest candidate's replays %s; runs that cover more would help",
			safest.Outside, safest.Rule)
	}
	return e.tooRisky(risk, s.remedy())
}

var errUndefinedCost = errors.New("the cost is NaN or infinite for every candidate: " +
	"look in it for a division by zero, or a log or root of a negative number")

// blame returns a refusal that lacks only its cause, and the finalist that comes nearest to meeting the
// constraint at fault.
func (r *Result) blame(
	rated *problem.Problem, why *lp.InfeasibleError, finalists []*rating.Rating,
) (*InfeasibleError, *rating.Rating) {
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
	return e.because(TooRisky, "even the safest candidate fails about %.2g of the time; "+
		"more runs would not help, but %s would", risk, remedy)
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
	need := fmt.Sprintf("at %g%% confidence this delta takes at least %d runs without a failure",
		100*confidence, e.RunsNeeded)
	switch overlap := m.checks.Of(DependentRuns); {
	case overlap != nil:
		return e.because(DependentRuns, "%s, which is worth %d independent runs, and %s; %s",
			overlap.What, worth, need, overlap.Cure)
	case m.runs.Recordings != nil:
		return e.because(TooFewRuns, "the recording holds %d stretches of the horizon, and %s; "+
			"record for longer, or set a shorter horizon", worth, need)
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
	return e.because(kind, "the safest candidate fails about %.2g of the time, "+
		"but %d independent runs cannot show that at %g%% confidence; "+
		"more runs would help: about %d in all", risk, worth, 100*s.options.Confidence, e.RunsNeeded)
}

// needsFeedback blames the open loop if the logger, which had feedback, failed far less often than the safest plan.
func (s *setting) needsFeedback(e *InfeasibleError, risk float64) *InfeasibleError {
	r := s.result
	ownPlansUnrated := s.options.Candidates != nil && risk == 1
	if s.options.ClosedLoop || ownPlansUnrated || !r.Feedback.Detected || r.Logger == nil || e.Constraint == "" {
		return nil
	}
	if !s.options.Refine && s.Forecast != nil { // the logged plans were made for other weather
		return nil
	}
	blamed := func(c problem.Constraint) bool { return c.Name == e.Constraint }
	logged := r.Logger.Risk[slices.IndexFunc(r.Problem.Constraints, blamed)]
	if logged > risk/2 || r.SetAside.OutsideBounds == r.Candidates {
		return nil
	}
	return e.because(NeedsFeedback, "played blind, the safest plan fails about %.2g of the time, "+
		"where the logger with its feedback failed %.2g; "+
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
	return e.because(PoorModel, "the model cannot predict held-out runs: "+
		"at step %d its error in %s is %.0f%% of that state's spread, "+
		"and its band holds %.0f%% of them where it should hold %.0f%%; "+
		"see planner predict. Logging what else acts on %[2]s may help, "+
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
		return e.because(NotIdentified, "the log cannot show what these candidates do; "+
			"runs with more varied controls would help")
	case aside.Rules[support.StateRange.String()] == aside.OutsideData && s.Forecast != nil:
		return e.because(OutsideData, "every candidate was set aside; "+
			"the forecast may lie outside what was logged, and runs in such conditions would help")
	}
	return e.because(OutsideData, "every candidate was set aside; "+
		"other candidates would help, or runs that are more like these")
}
