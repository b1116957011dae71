package stepwise

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"example.com/planner/internal/par"
	"example.com/planner/internal/progress"
	"example.com/planner/internal/vexpr"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

const (
	// significance is the least χ² for which a term is kept: about 2·log(terms tried).
	significance = 16
	// relevance is the least size of a term that is kept, as a share of the residual's.
	relevance = 0.007
	// leastScale is the least noise that the fit assumes, as a share of the increment's spread.
	leastScale = 1e-3

	mostMeanTerms, mostScaleTerms = 32, 14

	// The search starts on firstSteps transitions, and goes on with ten times as many, up to mostSteps or
	// mostValues of states and controls.
	firstSteps, mostSteps, mostValues = 4000, 200_000, 900_000
	firstRuns                         = 128

	// An effort is about a count of multiplications. A search that has used its share stops adding terms.
	fullEffort, sketchEffort = 8e10, 2e9
)

// Sketch is the first stage of the search, on few runs: enough to tell the noise from the rest, but not to replay.
func Sketch(ctx context.Context, runs sample.Runs, domain *support.Domain) (*Model, error) {
	return learn(ctx, runs, domain, firstCount(runs), sketchEffort)
}

func firstCount(runs sample.Runs) int {
	return min(runs.Len(), max(firstSteps/runs.Steps/64*64, min(firstRuns, 2*firstSteps/runs.Steps/32*32), 32))
}

// learn chooses a model's terms from the first runs. The coefficients are provisional until Solve.
func learn(ctx context.Context, runs sample.Runs, domain *support.Domain, most int, effort float64) (*Model, error) {
	m := newModel(runs, domain)
	steps, err := m.newTable(ctx, runs, most)
	if err != nil {
		return nil, err
	}
	learned := slices.Clone(m.Outputs)
	var done atomic.Int64
	err = par.Each(ctx, len(learned), func(_, k int) error {
		if learned[k].Unit == 0 {
			return nil
		}
		s := &search{table: steps, state: k, Output: learned[k], effort: new(effort / float64(len(learned)))}
		err := s.run(ctx, most)
		learned[k] = s.Output
		progress.Report(ctx, "learning the steps", int(done.Add(1)), len(learned))
		return err
	})
	if err != nil {
		return nil, err
	}
	m.Outputs = learned
	return m, nil
}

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
}

func (s *search) pass() pass[float32] { return s.newPass(s.effort) }

func (s *search) run(ctx context.Context, most int) error {
	if s.n = firstCount(s.runs); 3*s.n > 2*most {
		s.n = most
	}
	s.Mean = Expansion{Terms: s.model.baseTerms()}
	s.Mean.Coefs = make([]float64, len(s.Mean.Terms))
	if _, err := s.fitMean(ctx, s.firstPool()); err != nil {
		return err
	}
	if err := s.grow(ctx, 8, true); err != nil {
		return err
	}
	for s.n < most && *s.effort > 0 {
		if s.n *= 10; 3*s.n > most {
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
	return s.prune(ctx)
}

// refit brings the terms in use up to date on more runs, or the errors of their coefficients would pass for leads.
func (s *search) refit(ctx context.Context) error {
	_, err := s.fitMean(ctx, s.withMemory(s.firstPool()))
	if err == nil && len(s.LogScale.Terms) > 1 {
		_, err = s.fitScale(ctx, newPool(s.LogScale.Terms))
	}
	return err
}

// withMemory adds to a pool what the screen does not look at: the terms of the effects, the time and the earlier steps.
func (s *search) withMemory(p *pool) *pool {
	for _, effect := range s.Effects {
		p.add(effect.Terms...)
	}
	for j, in := range s.model.Inputs {
		if in.Kind >= Time {
			p.add(product(linear(j)))
		}
	}
	return p
}

// prune drops the terms that an exact mean surely lacks. A state that only sums another up, as a position
// does, keeps one or two. Terms that the logs cannot tell apart share their weight, or are unsure, and stay.
func (s *search) prune(ctx context.Context) error {
	const unfelt = 0.01 * leastScale
	if !s.exact() {
		return nil
	}
	l := s.pass()
	gram, err := l.gram(ctx, firstCount(s.runs), l.meanNodes(s.state, &s.Output, s.Mean.Terms))
	if err != nil {
		return err
	}
	fit := solveAll(gram)
	for k := 1; k < len(fit.in); k++ {
		fit.in[k] = math.Abs(fit.coefficient(k)) > unfelt || fit.variance(k) > leastScale*leastScale
	}
	s.Mean = fit.expansion(s.Mean.Terms)
	return nil
}

// exact reports whether the mean leaves too little for any further term to be relevant.
func (s *search) exact() bool {
	return s.negligible() && len(s.Effects) == 0 && s.fit.power < (relevance/floorShare)*(relevance/floorShare)
}

// firstPool offers the terms in use and all products of two base terms, if they are few.
func (s *search) firstPool() *pool {
	p := newPool(s.Mean.Terms)
	if base := s.model.baseTerms()[1:]; len(base) <= 10 {
		for i, a := range base {
			for _, b := range base[:i+1] {
				p.add(a.times(b.Factors[0]))
			}
		}
	}
	return p
}

// grow alternates between the mean and the noise until neither changes much. The
// mean goes first, because its misfit would pass for noise that varies in size.
func (s *search) grow(ctx context.Context, rounds int, first bool) error {
	if err := s.fitNoise(ctx); err != nil {
		return err
	}
	reserve := *s.effort / 2 // for the size of the noise, and for more runs
	*s.effort -= reserve
	if err := s.growMean(ctx, rounds, first); err != nil {
		return err
	}
	*s.effort += reserve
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

// noisy is the screening score that chance alone seldom reaches.
const noisy = 30

// growMean adds terms for some rounds. If thorough, it goes on while rounds pay, since the screen misses terms that
// resemble those in use. Otherwise it follows only leads that stand out, after one round to refine an intricate mean.
func (s *search) growMean(ctx context.Context, rounds int, thorough bool) error {
	base, misses := len(s.model.baseTerms()), 0
	for round := 0; round < rounds && *s.effort > 0 && !(thorough && s.exact()); round++ {
		l := s.pass()
		w := l.newWhitener(&s.Output)
		leads, err := l.screen(ctx, s.n, s.Mean, w.whiten(l.residual(s.state, &s.Output)), w.weight)
		if err != nil {
			return err
		}
		promising := len(leads) > 0 && leads[0].score > noisy
		if added := len(s.Mean.Terms) - base; !promising && (added == 0 || !thorough && (round > 0 || added < 3)) {
			return nil
		}
		// A faint lead in a plain model, which only many runs could show, needs no more than a polynomial.
		strong := promising && leads[0].score > 8*noisy
		followed := 2*btoi(thorough || len(s.Mean.Terms) > base+2) + btoi(strong)
		gain, err := s.fitMean(ctx, s.withMemory(s.offer(s.Mean, leads, followed)))
		if err != nil {
			return err
		}
		if gain.share > 0.03 {
			if err := s.fitNoise(ctx); err != nil {
				return err
			}
		}
		// Knots move between rounds, so a strong lead gets a second chance.
		if misses += btoi(!gain.matters); misses > btoi(promising && !s.minor()) || !thorough && gain.share < 0.004 && !strong {
			break
		}
	}
	return nil
}

func (s *search) offer(e Expansion, leads []lead, count int) *pool {
	p := newPool(e.Terms)
	p.follow(s.model, leads, count, s.round)
	p.refine(e.Terms, s.round)
	s.round++
	return p
}

// gain is what a round did to the sum of squares.
type gain struct {
	share   float64
	matters bool
}

// meanNodes returns the whitened terms of a mean and, last, their target.
func (l *logged) meanNodes(k int, o *Output, terms []Term) []vexpr.Node {
	return each(append(l.terms(terms), l.targets[k]), l.newWhitener(o).whiten)
}

// meanRule keeps the terms that are both significant and relevant, in a regression on whitened steps of some runs.
func (s *search) meanRule(runs, forced int, weights []float64) subsetRule {
	n, least := float64(transitions(s.runs, runs)), relevance/floorShare*s.Floor/s.Typical
	return subsetRule{weights: weights, forced: forced, most: forced + min(mostMeanTerms, int(n)/20), price: func(squares float64) float64 {
		return max(significance*squares/max(n-float64(forced), 1), n*least*least)
	}}
}

// fitMean chooses the mean from a pool that starts with its present terms.
func (s *search) fitMean(ctx context.Context, p *pool) (gain, error) {
	l := s.pass()
	product := l.gram
	if sumOfSquares := float64(s.n*s.runs.Steps) / (s.Typical * s.Typical); s.Floor > leastScale && len(s.LogScale.Terms) == 1 && roughness*sumOfSquares < significance/4 {
		product = l.roughGram
	}
	gram, err := product(ctx, s.n, l.meanNodes(s.state, &s.Output, p.terms))
	if err != nil {
		return gain{}, err
	}
	n, rule := float64(transitions(s.runs, s.n)), s.meanRule(s.n, len(s.model.baseTerms()), s.model.weights(p.terms, s.Mean.Terms))
	present := len(s.Mean.Terms)
	before := squaresOf(gram, s.Mean.Coefs)
	best := newRegression(gram).choose(rule, present, p.bundles)
	s.Mean = best.expansion(p.terms)
	saved := before - best.squares()
	return gain{share: saved / max(before, n), matters: saved > 1.5*rule.price(best.squares())}, nil
}
