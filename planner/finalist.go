package planner

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/replay"
)

const (
	// meanReplays give the path that must stay near the data, and localRuns are searched for a plan's neighbours.
	meanReplays, localRuns = 32, 8192
	// unknownRisk is a model error so large that the logs say nothing about a plan.
	unknownRisk = 0.6
)

// finish gives candidates that have had every replay their bounds, or sets them aside.
func (r *race) finish(ctx context.Context, candidates []*candidate) error {
	f, confidence := &r.fit, r.options.Confidence
	steps := make([]int, r.result.Problem.Horizon)
	for t := range steps {
		steps[t] = t
	}
	paths, err := r.scan.Forecasts(ctx, casesOf(candidates), r.bank, min(meanReplays, r.bank.Runs), steps, f.Domain.Periods())
	if err != nil {
		return err
	}
	var supported []*candidate
	for i, c := range candidates {
		if f.Domain.CoversPath(f.Runs.Set, paths[i].Mean, c.Plan) {
			supported = append(supported, c)
		} else {
			c.unfit = &r.result.SetAside.OutsideData
		}
	}
	if len(supported) == 0 {
		return nil
	}
	r.examined += len(supported)
	cases, n := casesOf(supported), min(r.bank.Runs, localRuns)
	modelErrors, err := r.scan.ModelError(ctx, cases, r.bank, confidence)
	if err != nil {
		return err
	}
	fails, err := r.scan.Failures(ctx, cases, r.bank, n)
	if err != nil {
		return err
	}
	constraints := len(r.usualError)
	err = par.Each(ctx, len(supported), func(_, i int) error {
		c := supported[i]
		c.modelError, c.local, c.bound = modelErrors[i], make([]float64, constraints), make([]float64, constraints)
		nearest := f.Domain.Nearest(f.Runs.Set, n, c.Start, c.Plan)
		for k := range c.local {
			c.local[k] = replay.LocalUpper(fails[(i*constraints+k)*n:][:n], nearest, confidence, f.Wary)
		}
		return nil
	})
	if err == nil && r.mapper != nil {
		err = r.tallyAll(ctx, supported)
	}
	if err == nil && r.local != nil {
		err = r.localOpinion(ctx, supported)
	}
	if err == nil && r.wider != nil {
		err = r.widerOpinion(ctx, supported)
	}
	if err != nil {
		return err
	}
	for _, c := range supported {
		for k := range c.modelError {
			if c.modelError[k] > unknownRisk {
				c.unfit = &r.result.SetAside.OutsideData
			}
		}
	}
	r.finalists = append(r.finalists, slices.DeleteFunc(supported, func(c *candidate) bool { return c.unfit != nil })...)
	r.rebound()
	return nil
}

// tallyAll replaces the candidates' tallies over the sample by those over the whole log.
func (r *race) tallyAll(ctx context.Context, candidates []*candidate) error {
	sums, err := r.mapper.Map(ctx, &Task{task{Embedding: r.fit.embedding, Problem: r.result.Problem, Cases: casesOf(candidates)}})
	if err != nil {
		return err
	}
	for i, c := range candidates {
		c.tally = sums.sums.Tallies[i]
		r.judge(c)
	}
	return nil
}

// rebound sets every finalist's bounds from the present number of rivals.
func (r *race) rebound() {
	r.z = distuv.UnitNormal.Quantile(1 - (1-r.options.Confidence)/float64(r.rivals))
	errors := make([]float64, len(r.finalists))
	for k := 0; k < len(r.usualError) && len(errors) > 0; k++ {
		for i, c := range r.finalists {
			c.bound[k], errors[i] = r.boundOf(c, k, 1), c.modelError[k]
		}
		slices.Sort(errors)
		r.usualError[k] = errors[(len(errors)-1)/4]
	}
	r.tabulate()
}

// boundOf returns a finalist's bound on one constraint, with the given share of its sampling margin.
func (r *race) boundOf(c *candidate, constraint int, share float64) float64 {
	risk := c.risk(constraint)
	modelError := math.Hypot(c.modelError[constraint], r.shape*min(risk, 1-risk))
	sampling := replay.Upper(c.tally.Fails[constraint], c.tally.Runs, r.options.Confidence, r.rivals, 0) - risk
	bound := max(risk+math.Hypot(share*sampling, modelError), c.local[constraint])
	return min(bound*r.result.Backtests[constraint].Factor, 1)
}

// countRivals counts the candidates that luck in the replays could have put in the mixture. One that is d
// standard errors short of the bar counts erfc(d/3): more than its chance to change places with an entry, since
// an entry's own luck makes the others look far off. The entries together count 1. It reports whether the count grew.
func (r *race) countRivals(p prices) bool {
	count, all := float64(1-len(p.Columns)), float64(r.fit.Census.Distinct)
	for _, c := range r.field {
		if c.tally.Runs < r.bank.Runs {
			continue
		}
		spread := 0.0
		for k, price := range p.Duals {
			spread += price * math.Sqrt((c.risk(k)*(1-c.risk(k))+0.5/all)/all)
		}
		if spread > 0 {
			count += math.Erfc(max(r.value(c, p, 0)-p.bar, 0) / spread / 3)
		}
	}
	if int(math.Round(count)) <= r.rivals {
		return false
	}
	r.rivals = int(math.Round(count))
	r.rebound()
	return true
}
