package stepwise

import "context"

// search is the state of learning one output.
type search struct {
	Output
	*table
	state int
	// n is how many runs are in use, and round counts the pools offered so far.
	n, round int
	// fit describes the innovations at the last fit of the noise.
	fit diagnosis
	// effort is what is left to spend.
	effort *float64
	// deaf keeps the states' increments out of the mean.
	deaf bool
}

func (s *search) pass() pass[float32] { return s.newPass(s.effort) }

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
	for s.n < most && *s.effort > 0 {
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
	if err := s.challengeEchoes(ctx); err != nil {
		return err
	}
	if err := s.challengeHistory(ctx); err != nil {
		return err
	}
	return s.prune(ctx)
}

// reset leaves the base terms, unfitted, and white noise.
func (s *search) reset() {
	base := s.model.baseTerms()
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
		if err := s.fitNoise(ctx); err != nil || round == mostRounds {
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
	if err := s.growMean(ctx, rounds, first); err != nil {
		return err
	}
	*s.effort += reserve
	if s.model.remembers(s.Mean) { // histories that stood in for a curve can go, and others may show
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
