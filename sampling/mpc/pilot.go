package mpc

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
)

const (
	// A pilot's search takes half steps: freeIterations without the constraints, and safeIterations with them.
	freeIterations, safeIterations = 24, 48
	// pilotStarts are tried where the start is random.
	pilotStarts = 3
	// The penalty is penaltyPerPremium times what the pilot paid to meet the constraints. Where only the noise
	// makes them bind, it is leastPenalty interquartile ranges of the costs.
	penaltyPerPremium, leastPenalty = 5, 1.5
	// narrowing is the factor on the first deviations of a search that starts from the pilot's plan.
	narrowing = 0.25
)

// widenings are the factors on the deviations with which a pilot looks, in turn, for a way to meet the constraints.
var widenings = []float64{1, 2, 4}

// A pilot solves the whole task on the model's nominal path, with and without its constraints. The difference
// in cost is what meeting them takes. A penalty far above that makes a sampler chase each iteration's unluckiest
// noise paths at any cost, and one below it makes it give up.
type pilot struct {
	Setup
	program *rolloutProgram[float64]
	std     []float64
	now     *situation
}

// piloted is a plan and its outcome on the nominal path.
type piloted struct {
	plan            []float64
	cost, violation float64
}

// wantsPilot reports whether the first plan and the penalty are left to be found,
// and a pilot can see all that they must serve.
func (s *Setup) wantsPilot() bool {
	given := s.Penalty > 0 || s.Settings.Crash > 0 || s.FirstPlan != nil
	return !given && len(s.Problem.Constraints) > 0 && s.wholeTask() && s.Model.Simulator == nil
}

// fly sets the first plan and the penalty.
// It reports false, and sets nothing, if it finds no way to meet the constraints.
func (s *Setup) fly(ctx context.Context) (found bool, err error) {
	p, err := s.newPilot(ctx)
	if err != nil {
		return false, err
	}
	var plan, firstStart []float64
	penalty := 0.0
	for i := range pilotStarts {
		if p.now, err = p.firstSituation(ctx, rng.Key(s.Seed, "pilot", i)); err != nil {
			return false, err
		}
		if slices.Equal(p.now.starts, firstStart) {
			break
		}
		safe, price, err := p.price(ctx)
		if err != nil || safe == nil {
			return false, err
		}
		if i == 0 {
			plan, firstStart = safe, p.now.starts
		}
		penalty = max(penalty, price)
	}
	s.Penalty, s.space.Start = penalty, plan
	for k, widest := range s.space.MaxStd {
		if widest > 0 {
			s.space.Std[k] *= narrowing
		}
	}
	return true, nil
}

// newPilot samples at least as widely as the default, so that the penalty does not fall with a narrow given deviation.
func (s *Setup) newPilot(ctx context.Context) (p *pilot, err error) {
	p = &pilot{Setup: *s, std: slices.Clone(s.space.Std)}
	for k, std := range p.std {
		if usual := boundedStd(s.space.Lo[k], s.space.Hi[k]); std > 0 && !math.IsInf(usual, 0) {
			p.std[k] = max(std, usual)
		}
	}
	p.Method, err = sampling.Method{StepSize: 0.5}.Resolved()
	p.program = compileRollouts[float64](p.emitRollouts(ctx))
	return p, err
}

// price returns a plan that meets the constraints from the pilot's start, or nil, and the penalty that suits it.
func (p *pilot) price(ctx context.Context) (plan []float64, penalty float64, err error) {
	p.widen(1)
	plans, err := p.trialBatch()
	if err != nil {
		return nil, 0, err
	}
	costs, err := tryBatch(ctx, p.program, plans, p.now)
	costs = finiteSorted(costs)
	if err != nil || len(costs) == 0 {
		return nil, 0, err
	}
	free, err := p.search(ctx, 0, freeIterations)
	if err != nil {
		return nil, 0, err
	}
	for _, factor := range widenings {
		p.widen(factor)
		safe, err := p.search(ctx, penaltyPerSpread*costUnit(costs), safeIterations)
		if err != nil {
			return nil, 0, err
		}
		if premium := safe.cost - free.cost; safe.violation == 0 && !notFinite(premium) {
			return safe.plan, max(penaltyPerPremium*premium, leastPenalty*costUnit(costs)), nil
		}
	}
	return nil, 0, nil
}

func (p *pilot) widen(factor float64) {
	p.space.Std = floats.ScaleTo(make([]float64, len(p.std)), factor, p.std)
	p.space.MaxStd = floats.ScaleTo(make([]float64, len(p.std)), widestStd*factor, p.std)
}

func (p *pilot) search(ctx context.Context, penalty float64, iterations int) (piloted, error) {
	p.Penalty = penalty
	search, err := p.program.newSearch(rng.Key(p.Seed, "pilot"), false, p.now)
	if err != nil {
		return piloted{}, err
	}
	plan, err := search.Improve(ctx, iterations)
	if err != nil {
		return piloted{}, err
	}
	w, err := p.program.newRollouts(p.now).simulate(ctx, sampling.Batch[float64]{Data: plan, Len: 1})
	return piloted{plan, w.costs[0], w.violations[0]}, err
}
