package stepwise

import (
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/vexpr"
)

const (
	// floorShare sets an output's Floor, as a share of its residual's size.
	floorShare  = 0.05
	mostEffects = 4
	// The noise has few parameters, so noiseSteps transitions are enough for them.
	noiseSteps = 20_000
	// suspicious is the z-score at which a richer noise model is tried.
	suspicious = 3
)

// negligible reports whether the noise is too small to be worth modelling.
func (o *Output) negligible() bool { return len(o.LogScale.Terms) == 1 && o.Typical < 1.01*o.Floor }

// minor reports whether the hidden parameters so outweigh the noise that its shape cannot matter.
func (o *Output) minor() bool {
	return o.negligible() || len(o.LogScale.Terms) == 1 && len(o.Effects) > 0 && o.Typical < 6*o.Floor
}

func (s *search) noiseRuns() int {
	return min(s.n, max(noiseSteps/s.runs.Steps, 2*firstCount(s.runs.Runs)))
}

// diagnosis describes the innovations under a noise model.
type diagnosis struct {
	// deviance is −2·log likelihood, up to a constant.
	deviance float64
	// power is their mean square, and meanScore the mean of sizeScore.
	power, meanScore float64
	// correlation is the larger z-score of their correlation at lags 1 and 2.
	correlation float64
}

func (s *search) diagnose(ctx context.Context, o *Output, n int) (diagnosis, error) {
	l := s.pass()
	w := l.newWhitener(o)
	e := w.whiten(l.residual(s.state, o))
	last := w.previous(e)
	lag1, lag2 := l.Mul(e, last), l.Mul(e, w.previous(last))
	perRun, err := l.perRun(ctx, n, []vexpr.Node{
		l.Mul(e, e), w.logVariance(), w.sizeScore(e),
		lag1, l.Mul(lag1, lag1),
		lag2, l.Mul(lag2, lag2),
	})
	sums, count := each(perRun, sum), s.readings(n)
	z := func(j int) float64 { return math.Abs(sums[j]) / math.Sqrt(sums[j+1]+1e-300) }
	return diagnosis{
		deviance:    sums[0] + sums[1],
		power:       sums[0] / count,
		meanScore:   sums[2] / count,
		correlation: max(z(3), z(5)),
	}, err
}

// fitNoise adds hidden parameters and correlation in time, one at a time, while
// the likelihood rises enough. It starts afresh, because what it found beside a poorer mean may have been misfit.
func (s *search) fitNoise(ctx context.Context) (err error) {
	s.Effects, s.Spread, s.AR, s.MA = nil, nil, 0, 0
	if s.model.Hints.Offset {
		s.Effects, s.Spread = []Expansion{constant(1)}, []float64{1}
	}
	s.fit, err = s.fitLevel(ctx, &s.Output)
	if err != nil || s.model.Recording {
		return err
	}
	settled := false
	for round := 0; round < mostEffects+3 && !s.negligible() && (round < 2 || s.affords()); round++ {
		before := *s
		added, err := s.addEffect(ctx)
		if err != nil {
			return err
		}
		// Either may pass for the other, so both start from the same model, and the likelier wins.
		decisive := s.Typical < before.Typical/2
		suspect := s.fit.correlation > suspicious || s.correlated()
		correlated := false
		if suspect && !decisive && !s.minor() && !settled {
			correlated, err = s.try(ctx, before.proposeARMA)
		}
		if err != nil || !added && !correlated {
			return err
		}
		settled = correlated && s.lastPair.near(arma{s.AR, s.MA})
		if correlated {
			s.lastPair = arma{s.AR, s.MA}
		}
	}
	return nil
}

// addEffect adds a hidden parameter if that is significantly likelier, and then improves the shapes of all.
func (s *search) addEffect(ctx context.Context) (bool, error) {
	added, err := s.try(ctx, s.proposeEffect)
	if !added {
		return false, err
	}
	return true, s.reshapeEffects(ctx)
}

// try takes up a proposal, if one is made and it is significantly likelier than the present output.
func (s *search) try(ctx context.Context, propose func(context.Context) (*Output, error)) (bool, error) {
	o, err := propose(ctx)
	if o == nil || err != nil {
		return false, err
	}
	fit, err := s.fitLevel(ctx, o)
	if err != nil || !(fit.deviance < s.fit.deviance-significance*3/4) {
		return false, err
	}
	s.Output, s.fit = *o, fit
	return true, nil
}

func (s *search) reshapeEffects(ctx context.Context) error {
	const mostSteps = 4
	for step := 0; step < mostSteps && len(s.Effects) > 0 && !s.minor(); step++ {
		if better, err := s.try(ctx, s.proposeShapes); err != nil || !better {
			return err
		}
	}
	return nil
}

// fitLevel fits the size of o's noise and the spread of its hidden parameters, by EM.
func (s *search) fitLevel(ctx context.Context, o *Output) (diagnosis, error) {
	l, n := s.pass(), s.noiseRuns()
	w := l.newWhitener(o)
	r := l.Mul(l.residual(s.state, o), w.fresh)
	q, white := len(o.Effects), w.filter(r)
	totals := []vexpr.Node{l.Mul(white, white), l.Mul(r, r), l.keep(l.Mul(w.logScale, w.fresh))}
	sums, err := l.perRun(ctx, n, append(totals, w.normalEquations(white)...))
	if err != nil {
		return diagnosis{}, err
	}
	filtered, raw, logScale, ev := sum(sums[0]), sum(sums[1]), sum(sums[2]), newEvidence([]int{q}, n, sums[3:])
	count := s.readings(n)
	typical := math.Exp(logScale / count)
	o.Floor = max(floorShare*math.Sqrt(raw/count), leastScale)
	least := o.Floor * o.Floor / (typical * typical)
	variance := max(filtered/count, least)
	if q > 0 {
		variance = 1
		p := ev.posterior(o.Spread)
		for range min(1+8*q, 10) {
			var explained float64
			o.Spread, explained = p.improve(variance)
			variance = max((filtered-explained)/count, least)
		}
	}
	o.Typical = typical * math.Sqrt(variance)
	o.LogScale.Coefs = slices.Clone(o.LogScale.Coefs)
	o.LogScale.Coefs[0] += math.Log(variance) / 2
	if len(o.LogScale.Coefs) == 1 {
		o.LogScale.Coefs[0] = math.Log(o.Typical)
	}
	return s.diagnose(ctx, o, n)
}
