package stepwise

import (
	"context"
	"slices"
)

// A history stays if it lowers the deviance of a step by leastMemory, which is about the share of the
// variance that it alone explains. One that lowers it by plainMemory needs no closer look.
const leastMemory, plainMemory = 0.04, 1

// challengeHistory fits an episode's state anew with curves and hidden parameters alone, and keeps that fit unless it
// is clearly less likely. A history can stand in for either, and then misleads every replay under other controls.
// Where some history is needed, a dead time or the steps between two readings may be all of it, so the rest is
// challenged again beside those.
func (s *search) challengeHistory(ctx context.Context) error {
	if err := s.challengeTerms(ctx, s.model.followsPast, nil); err != nil {
		return err
	}
	between := s.sinceRenewal()
	if between == nil && !slices.ContainsFunc(s.Mean.Terms, s.model.isDelay) {
		return nil
	}
	return s.challengeTerms(ctx, func(t Term) bool { return s.model.followsPast(t) && !s.model.isDelay(t) }, between)
}

// challengeTerms drops the suspect terms, if curves, hidden parameters and some plainer inputs do about as well.
func (s *search) challengeTerms(ctx context.Context, suspect func(Term) bool, plainer []int) error {
	const rounds = 4
	if s.model.Recording || !slices.ContainsFunc(s.Mean.Terms, suspect) {
		return nil
	}
	plain := *s
	plain.effort = new(max(*s.effort, sketchEffort/float64(len(s.model.Outputs))))
	trusted := func(t Term) bool { return !suspect(t) }
	plain.Mean, plain.LogScale = s.Mean.part(trusted), s.LogScale.part(trusted)
	plain.Effects, plain.Spread = nil, nil
	if err := plain.chooseAmong(ctx, plainer); err != nil {
		return err
	}
	loss, err := plain.lossTo(ctx, &s.Output)
	if err != nil || loss > plainMemory {
		return err
	}
	if err := plain.growMean(ctx, rounds, true); err != nil {
		return err
	}
	if loss, err = plain.lossTo(ctx, &s.Output); err != nil || loss > leastMemory {
		return err
	}
	*s = plain
	_, err = s.growScale(ctx, rounds, true)
	return err
}

// chooseAmong adds those of some inputs that matter. Small ones show only once the noise is known, and so it repeats.
func (s *search) chooseAmong(ctx context.Context, inputs []int) error {
	const rounds = 3
	if inputs == nil {
		return nil
	}
	for range rounds {
		if _, err := s.fitMean(ctx, s.historyPool(inputs)); err != nil {
			return err
		}
		if err := s.fitNoise(ctx); err != nil {
			return err
		}
	}
	return nil
}

// challengeCorrelation chooses the histories anew under white noise, and keeps that fit if it is as likely. A slow
// correlation stands in for a slow hidden state until that is found. Filters that undo the correlation then
// keep it alive, and the model has modes that cancel in the log but not in a steady state.
func (s *search) challengeCorrelation(ctx context.Context) error {
	const slow = 0.5
	if s.AR < slow || !slices.ContainsFunc(s.Mean.Terms, s.model.followsPast) || !s.affords() {
		return nil
	}
	white := *s
	white.Effects, white.Spread, white.AR, white.MA = nil, nil, 0, 0
	if s.model.Hints.Offset {
		white.Effects, white.Spread = s.Effects, s.Spread
	}
	if _, err := white.growHistory(ctx); err != nil {
		return err
	}
	loss, err := white.lossTo(ctx, &s.Output)
	spared := len(s.Mean.Terms) - len(white.Mean.Terms)
	if err == nil && loss*s.readings(s.noiseRuns()) <= significance*float64(spared) {
		*s = white
	}
	return err
}

// challengeEchoes searches anew without the states' past increments, and keeps that fit unless it is clearly less
// likely. An increment can carry a hidden parameter from step to step, and a moving average of the noise
// then cancels it. Such a model fits the log, but its errors pile up in a replay.
func (s *search) challengeEchoes(ctx context.Context) error {
	const rounds, cancels = 4, -0.5
	echoes := func(t Term) bool {
		return slices.ContainsFunc(t.factors(), func(f Factor) bool { return s.model.isEcho(f.Input) })
	}
	if s.model.Recording || s.MA > cancels || !slices.ContainsFunc(s.Mean.Terms, echoes) {
		return nil
	}
	plain := *s
	plain.deaf, plain.effort = true, new(s.budget)
	plain.Mean = s.Mean.part(func(t Term) bool { return !echoes(t) && s.model.isLinear(t) && !isTransient(t) })
	plain.LogScale = s.LogScale.part(func(t Term) bool { return t.Degree == 0 })
	plain.Effects, plain.Spread, plain.AR, plain.MA = nil, nil, 0, 0
	if err := plain.refit(ctx); err != nil {
		return err
	}
	if err := plain.grow(ctx, rounds, true); err != nil {
		return err
	}
	loss, err := plain.lossTo(ctx, &s.Output)
	if err == nil && loss <= leastMemory {
		*s = plain
	}
	return err
}

func (m *Model) isEcho(input int) bool { return m.source(input).Kind == Increment }

// lossTo refits the mean and the noise, and returns by how much the deviance of a step exceeds that of another fit.
func (s *search) lossTo(ctx context.Context, other *Output) (float64, error) {
	if err := s.refit(ctx); err != nil {
		return 0, err
	}
	if err := s.fitNoise(ctx); err != nil {
		return 0, err
	}
	theirs, err := s.diagnose(ctx, other, s.noiseRuns())
	return (s.fit.deviance - theirs.deviance) / s.readings(s.noiseRuns()), err
}

// followsPast reports whether a term reads a history that the controls can move, which a first reading is not.
func (m *Model) followsPast(t Term) bool {
	return slices.ContainsFunc(t.factors(), func(f Factor) bool {
		in := &m.Inputs[f.Input]
		return in.Kind > Time && !in.isFirstReading()
	})
}

// isDelay reports whether a term is an earlier control or exogenous signal by itself.
func (m *Model) isDelay(t Term) bool {
	j := t.Factors[0].Input
	return t.Degree == 1 && m.undelayed(j).Kind == Lag && m.source(j).Kind != Increment && m.source(j).Kind != Kernel
}

func (in *Input) isFirstReading() bool { return in.Kind == Filter && in.Amount == 0 }
