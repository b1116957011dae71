package mpc

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
)

// scaleProbe finds the size of an unbounded control, whatever its unit, by trying noise on it alone.
type scaleProbe struct {
	*rollouts[float64]
	plans sampling.Batch[float64] // the first is the guess itself
	noise []float64
}

func (s *Setup) newScaleProbe(ctx context.Context) (*scaleProbe, error) {
	const samples = 16
	noisy, seed := *s, rng.Key(s.Seed, "probe")
	noisy.Method.Rollouts = 2 // not the nominal path, on which a regulator has no cost to compare with
	now, err := noisy.firstSituation(ctx, seed)
	p := &scaleProbe{
		rollouts: compileRollouts[float64](noisy.emitRollouts(ctx)).newRollouts(now), noise: make([]float64, samples*s.Knots),
		plans: sampling.Batch[float64]{Data: make([]float64, samples*s.Knots*len(s.space.Start)), Len: samples, Key: seed},
	}
	simd.Normal(p.noise, seed, 0)
	return p, err
}

// scale returns the deviation at which a control first matters, by bisection of its
// exponent, or 1 if it never or always does.
func (p *scaleProbe) scale(ctx context.Context, control int) (float64, error) {
	const widest = 12.0
	lo, hi := -widest, widest
	for range 12 {
		mid := (lo + hi) / 2
		matters, err := p.matters(ctx, control, math.Pow(10, mid))
		if err != nil {
			return 0, err
		}
		if matters {
			hi = mid
		} else {
			lo = mid
		}
	}
	if lo == -widest || hi == widest {
		return 1, nil
	}
	return math.Pow(10, hi), nil
}

// matters reports whether most samples change the guess's cost or its violation by a tenth.
func (p *scaleProbe) matters(ctx context.Context, control int, std float64) (bool, error) {
	space, n := p.setup.space, p.plans.Len
	for t, noise := range slices.Collect(slices.Chunk(p.noise, n)) {
		for k, guess := range space.Start {
			simd.Fill(p.plans.Value(t*len(space.Start)+k), guess)
		}
		values := p.plans.Value(t*len(space.Start) + control)
		for i := 1; i < n; i++ {
			values[i] = min(max(values[i]+std*noise[i], space.Lo[control]), space.Hi[control])
		}
	}
	w, err := p.simulate(ctx, p.plans)
	cost := w.costs[0]
	violation := w.violations[0]
	calm := 0
	for i := range n {
		sameCost := cost == 0 || math.Abs(w.costs[i]-cost) < math.Abs(cost)/10
		sameViolation := math.Abs(w.violations[i]-violation) < max(violation, 1)/10
		if sameCost && sameViolation {
			calm++
		}
	}
	return 2*calm <= n, err
}
