package planner

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/check"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// setting is one problem on one model: all that proposers and the judge need.
type setting struct {
	*Model
	conditions
	result *Result
	// task has the result's problem, unrolled.
	// logged has the runs' own scenarios for it, and scenarios those from its start.
	task              *replay.Task
	logged, scenarios *model.Scenarios
	// own has the runs' scenarios over their own steps, with the lost ones marked.
	own *model.Scenarios
	// doubt is the finding behind the judge's further readings, if any.
	doubt *Finding
	judge *rating.Judge
}

// newSetting declines a problem that the fit cannot speak to at all.
func (m *Model) newSetting(ctx context.Context, r *Result) (*setting, error) {
	p := r.Problem
	if refusal := m.admit(ctx, r); refusal != nil {
		return nil, refusal
	}
	s := &setting{Model: m, result: r}
	s.conditions = conditions{Forecast: m.options.Forecast, Region: m.region, Seed: m.options.Seed}
	s.Start.Fixed = fixedOf(p)
	if m.options.History != nil {
		s.Start.History, _ = m.narrowHistory(m.options.History) // resolve has checked it
	}
	if err := s.readEndings(ctx); err != nil {
		return nil, err
	}
	s.task = s.conditions.task(m.doubted(), unrolled(p, m.periods(p)), m.runs)
	s.logged = s.task.Signalled(replay.Extended(s.own, m.runs, s.task.Problem.Horizon, replay.Fresh), s.unlogged())
	return s, nil
}

// doubted returns the model to rate on. Its error grows away from the dense data wherever replays go as no
// logged run did: those of a search, and those of any plan when feedback held the logged runs to other paths.
func (m *Model) doubted() model.Model {
	traits := m.learned.Traits()
	if !m.options.Refine && !m.options.ClosedLoop && !traits.Feedback.Detected {
		return m.learned
	}
	return model.Extrapolating(m.learned, func() *support.Core { return m.region.NewCore(m.runs.Set, !traits.Markov) })
}

// unlogged returns the part of the forecast that the log has nothing to set against.
func (s *setting) unlogged() *trajectory.Set {
	if s.Forecast == nil {
		return nil
	}
	isLogged := func(name string) bool { return slices.Contains(s.runs.ExogenousNames, name) }
	names := slices.DeleteFunc(slices.Clone(s.Forecast.ExogenousNames), isLogged)
	part, _ := sample.Narrow(s.Forecast, "", sample.Columns{Exogenous: names})
	return part
}

// independent returns how many independent runs of the horizon those in memory are worth.
func (s *setting) independent(fragmented bool) int {
	horizon, steps := s.result.Problem.Horizon, 0
	for run := range s.runs.Len() {
		if length := s.runs.Length(run); s.runs.IsCut(run) || length == s.runs.Steps || fragmented {
			steps += min(length, horizon)
		} else { // it ended for a reason, and so shows all that there is
			steps += horizon
		}
	}
	distinct := s.checks.Distinct * float64(sample.Transitions(s.runs.Set, s.runs.Len()))
	if s.checks.Distinct == 1 {
		distinct = math.Inf(1)
	}
	return max(int(min(float64(steps), distinct))/horizon, 1)
}

// scaleUp turns a count among the runs in memory into one among all runs.
func (m *Model) scaleUp(count int) int {
	if m.stream == nil {
		return count
	}
	return int(math.Round(float64(count) * float64(m.census.Distinct) / float64(m.runs.Len())))
}

// backtest tests the model on the logged runs, and notes how they fared themselves.
func (s *setting) backtest(ctx context.Context) error {
	p, task := s.result.Problem, *s.task
	task.Problem = p
	var scores *score.Scores
	if p.Horizon <= s.runs.Steps {
		asLogged := *s.runs.Head(p.Horizon)
		asLogged.ExogenousNames, asLogged.W = p.Exogenous, s.logged.Exogenous
		var err error
		scores, err = score.Runs(ctx, p, &asLogged)
		if err != nil {
			return err
		}
		s.result.Logger = loggerOf(scores, &asLogged)
	} else {
		task.Problem = p.Clone()
		task.Problem.Horizon = s.runs.Steps
	}
	test, err := rating.NewBacktest(ctx, task, s.runs, s.domain, s.logged, scores)
	if err != nil {
		return err
	}
	s.result.Backtest = test
	if glitch := s.checks.Of(BadLog); test.Failed && glitch != nil {
		return s.result.decline(BadLog, "").blaming(glitch)
	}
	if test.Failed {
		return s.poorModel(s.result.decline(PoorModel, ""))
	}
	return nil
}

// appoint tests the model, and prepares the judge.
func (s *setting) appoint(ctx context.Context) error {
	if err := s.backtest(ctx); err != nil {
		return err
	}
	judge, doubts, err := s.newJudge(ctx, s.task)
	if err != nil {
		return err
	}
	s.judge, s.scenarios = judge, judge.Readings[0]
	for _, f := range doubts {
		if f != nil {
			s.doubt = f
			s.result.Findings = append(s.result.Findings, *f)
		}
	}
	s.useRest()
	return nil
}

// newJudge returns one with a reading for each way in which the future may differ from the log, and the
// findings behind them, or nil for a check that found nothing.
func (s *setting) newJudge(ctx context.Context, task *replay.Task) (*rating.Judge, []*Finding, error) {
	fresh, err := s.situate(ctx, task, s.own, s.runs, replay.Fresh)
	if err != nil {
		return nil, nil, err
	}
	steps := s.checks.Distinct * float64(sample.Transitions(s.runs.Set, s.runs.Len()))
	judge := &rating.Judge{
		Task: task, Readings: []*model.Scenarios{fresh}, Confidence: s.options.Confidence,
		Runs: s.result.Runs.Independent, Steps: int(steps), Repeats: 1 / s.checks.Distinct,
	}
	if s.rival != nil {
		judge.Rival = new(*task)
		judge.Rival.Model = s.rival
	}
	dependence, shifts := check.Dependence(s.runs, s.own, s.options.Confidence, strictest(s.result.Problem))
	for _, shift := range shifts {
		judge.Readings = append(judge.Readings, shift.Apply(fresh))
	}
	brevity := check.Brevity(s.runs, s.result.Problem)
	if brevity != nil {
		lasting, err := s.situate(ctx, task, s.own, s.runs, replay.Lasting)
		if err != nil {
			return nil, nil, err
		}
		judge.Readings = append(judge.Readings, lasting)
	}
	return judge, []*Finding{dependence, brevity}, nil
}

// useRest lets the judge replay finalists over the whole of a streamed log, where each shard can be read by itself.
func (s *setting) useRest() {
	if s.stream == nil {
		return
	}
	if len(s.judge.Readings) > 1 || s.result.Problem.Ongoing || len(s.Region.Hazards) > 0 {
		s.judge.Runs = s.judge.Runs * s.runs.Len() / s.census.Distinct
		s.result.Runs.Independent = s.judge.Runs
		s.result.note("the risks rest on the %d runs held in memory, not on the whole log", s.runs.Len())
		return
	}
	s.judge.Rest = s.tallyShards
}

// strictest returns the least delta of a problem, or 1 if it has none.
func strictest(p *problem.Problem) float64 {
	return slices.Min(append(rating.Deltas(p), 1))
}
