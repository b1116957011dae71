package stepwise

import (
	"context"
	"slices"
)

// search is the state of learning one output.
type search struct {
	Output
	*table
	state int
	// n is how many runs are in use, and round counts the pools offered so far.
	n, round int
	// fit describes the innovations at the last fit of the noise.
	fit diagnosis
	// lastPair is the correlation in time that was last taken up, if any.
	lastPair arma
	// effort is what is left to spend, of budget.
	effort *float64
	budget float64
	// ranOut says that something was left undone for lack of it.
	ranOut bool
	// deaf keeps the states' increments out of the mean.
	deaf bool
}

func (s *search) pass() pass[float32] { return s.newPass(s.effort) }

// affords reports whether any effort is left, and notes if none is.
func (s *search) affords() bool {
	s.ranOut = s.ranOut || *s.effort <= 0
	return *s.effort > 0
}

func (s *search) run(ctx context.Context, most int) error {
	s.n = firstCount(s.runs.Runs)
	if 3*s.n > 2*most {
		s.n = most
	}
	s.reset()
	if _, err := s.fitMean(ctx, s.firstPool()); err != nil {
		return err
	}
	if err := s.grow(ctx, 8, true); err != nil {
		return err
	}
	for s.n < most && s.affords() {
		s.n *= 10
		if 3*s.n > most {
			s.n = most
		}
		if s.negligible() {
			var err error
			if s.fit, err = s.diagnose(ctx, &s.Output, s.n); err != nil {
				return err
			}
			if s.fit.power < 1.2 {
				break
			}
		}
		if err := s.refit(ctx); err != nil {
			return err
		}
		if err := s.grow(ctx, 4, false); err != nil {
			return err
		}
	}
	if err := s.challengeCorrelation(ctx); err != nil {
		return err
	}
	if err := s.challengeEchoes(ctx); err != nil {
		return err
	}
	if err := s.challengeHistory(ctx); err != nil {
		return err
	}
	if err := s.challengePush(ctx); err != nil {
		return err
	}
	return s.prune(ctx)
}

// reset leaves the base terms, unfitted, and white noise.
func (s *search) reset() {
	base := s.model.baseOf(&s.Output)
	s.Mean, s.Correction = Expansion{Terms: base, Coefs: make([]float64, len(base))}, nil
	s.LogScale, s.Typical, s.Floor = constant(0), 1, leastScale
	s.Effects, s.Spread, s.AR, s.MA = nil, nil, 0, 0
}

// refit brings the terms in use up to date on more runs, or the errors of their coefficients would pass for leads.
func (s *search) refit(ctx context.Context) error {
	_, err := s.fitMean(ctx, s.withEffects(s.firstPool()))
	if err == nil && len(s.LogScale.Terms) > 1 {
		_, err = s.fitScale(ctx, newPool(s.LogScale.Terms))
	}
	return err
}

// fitMemory alternates between the two ways in which the past matters: through the noise, and through the mean.
func (s *search) fitMemory(ctx context.Context) error {
	const mostRounds, worthAnother = 3, 0.02
	for round := 0; ; round++ {
		if err := s.fitNoise(ctx); err != nil || round == mostRounds || round > 0 && !s.affords() {
			return err
		}
		share, err := s.growHistory(ctx)
		if err != nil || share < worthAnother {
			return err
		}
	}
}

// grow alternates between the mean and the noise until neither changes much. The
// mean goes first, because its misfit would pass for noise that varies in size.
func (s *search) grow(ctx context.Context, rounds int, first bool) error {
	if err := s.fitMemory(ctx); err != nil {
		return err
	}
	reserve := *s.effort / 2 // for the size of the noise, and for more runs
	*s.effort -= reserve
	before := s.Mean.Terms
	if err := s.growMean(ctx, rounds, first); err != nil {
		return err
	}
	*s.effort += reserve
	grown := !slices.Equal(before, s.Mean.Terms)
	if grown && s.model.remembers(s.Mean) { // histories that stood in for a curve can go, and others may show
		if err := s.fitMemory(ctx); err != nil {
			return err
		}
	}
	changed, err := s.growScale(ctx, rounds, first)
	if err != nil || !changed {
		return err
	}
	if err := s.fitNoise(ctx); err != nil {
		return err
	}
	if err := s.growMean(ctx, rounds/2, true); err != nil {
		return err
	}
	_, err = s.growScale(ctx, 2, true)
	return err
}
