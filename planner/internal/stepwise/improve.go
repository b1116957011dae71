package stepwise

import (
	"context"
	"errors"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/progress"
)

const (
	// A change is kept if it leaves at most this share of a state's held-out squared error.
	mustLeave = 0.8
	// A change is tuned on quickSteps transitions, and the last one is polished on polishSteps.
	quickSteps, polishSteps = 4096, 16384
	mostCurves              = 3
	// tuningEffort is the most parameters² · transitions that all steps of tuning may add up to.
	tuningEffort = 6e9
)

// contest judges changes to a model by their error on held-out windows.
type contest struct {
	// splits has every rotation for a short log, and one for a long log.
	splits []split
	// free says that the error is that of a free run. Under feedback that would favour a biased model.
	free   bool
	best   *entry
	effort float64
}

// entry is a model's form, fitted to each split. The model's own parameters are the mean of those fits.
type entry struct {
	*Model
	points [][]float64
	// squares holds each state's held-out squared error.
	squares []float64
}

// improve returns the model with what held-out error earns it: a kernel part, and a fit to free runs.
func (m *Model) improve(ctx context.Context, runs log, n int) (*Model, log, error) {
	if !m.improvable() {
		return m, runs, nil
	}
	if !m.Recording { // a few impacts would make up most of the squared misses, and the tuning would follow them
		leaps, err := m.leaps(ctx, runs)
		if err != nil || len(leaps) > 0 {
			return m, runs, err
		}
	}
	// Feedback can escape detection where the noise is small. Only a recording, whose
	// model has no correlated noise to stand for that of its sensors, gains enough to risk it.
	c := &contest{effort: tuningEffort, free: m.Recording && !m.Feedback.Detected && !m.Hints.ExactLaw}
	for rotation := range max(rotations*btoi(m.Transitions < quickSteps), 1) {
		s := runs.split(rotation, quickSteps)
		if min(s.fitted.counted(), s.heldOut.counted()) < stepsPerWeight {
			return m, runs, nil
		}
		c.splits = append(c.splits, s)
	}
	improved, err := c.run(ctx, m, runs)
	if improved == nil || err != nil {
		return m, runs, err
	}
	runs, err = improved.logOf(ctx, runs.Runs)
	if err != nil {
		return nil, runs, err
	}
	return improved, runs, improved.settle(ctx, runs, n)
}

// improvable reports whether a model may gain: if it is of a recording, or needed many curved terms. Plain
// misses cannot judge one with hidden parameters or correlated noise, which then make up most of them.
func (m *Model) improvable() bool {
	const manyCurves = 8
	intricate := false
	for _, o := range m.Outputs {
		if len(o.Effects) > 0 || o.correlated() {
			return false
		}
		curved := o.Mean.part(func(t Term) bool { return !m.isLinear(t) })
		intricate = intricate || len(curved.Terms) >= manyCurves && !o.negligible()
	}
	return intricate || m.Recording
}

// run returns the winner, or nil if that is the model as it is.
func (c *contest) run(ctx context.Context, m *Model, runs log) (*Model, error) {
	first, err := c.newEntry(ctx, m)
	if err != nil {
		return nil, err
	}
	c.best = first
	if err := c.score(ctx, first); err != nil {
		return nil, err
	}
	if c.free {
		if err := c.refitFreely(ctx, m); err != nil {
			return nil, err
		}
	}
	for state := range m.Outputs {
		progress.Report(ctx, "fitting the kernel part", state, len(m.Outputs))
		if err := c.addCurves(ctx, state); err != nil {
			return nil, err
		}
	}
	if c.best == first {
		return nil, nil
	}
	if len(c.splits) == 1 {
		c.splits, c.effort = []split{runs.split(0, polishSteps)}, tuningEffort
		err = c.challenge(ctx, *c.best, math.Inf(1))
	}
	if err != nil {
		return nil, err
	}
	// Fits that each did well may have a mean that does not.
	before, after := c.everywhere(m), c.everywhere(c.best.Model)
	err = errors.Join(c.score(ctx, before), c.score(ctx, after))
	if err != nil || ratio(after.squares, before.squares) > 1 {
		return nil, err
	}
	return c.best.Model, nil
}

// everywhere returns an entry with the model's own parameters for each split.
func (c *contest) everywhere(m *Model) *entry {
	return &entry{Model: m, points: slices.Repeat([][]float64{slices.Concat(m.tunable()...)}, len(c.splits))}
}

// refitFreely tunes the terms that the search chose. In a short recording single steps hardly show a slow
// response, so every filter of what drives the plant joins them; and any gain counts, since those terms
// were chosen on the held-out windows too.
func (c *contest) refitFreely(ctx context.Context, m *Model) error {
	if !m.Recording || len(c.splits) == 1 {
		return c.challenge(ctx, *c.best, mustLeave)
	}
	wider := entry{Model: m.clone(), points: make([][]float64, len(c.splits))}
	at := 0
	for k := range wider.Outputs {
		mean := &wider.Outputs[k].Mean
		chosen := len(mean.Terms)
		for _, j := range m.drivers(Filter) {
			*mean = mean.plus(product(linear(j)), 0)
		}
		for i, point := range c.best.points {
			wider.points[i] = slices.Concat(wider.points[i], point[at:at+chosen], mean.Coefs[chosen:])
		}
		at += chosen
	}
	return c.challenge(ctx, wider, 1)
}

// addCurves adds to a state's kernel part while that wins.
func (c *contest) addCurves(ctx context.Context, state int) error {
	if o := &c.best.Outputs[state]; o.Unit == 0 || o.negligible() {
		return nil
	}
	for i := range c.best.placements(state) {
		for range mostCurves {
			before := c.best
			if err := c.tryCurve(ctx, before.placements(state)[i]); err != nil {
				return err
			}
			if c.best == before {
				break
			}
		}
	}
	return nil
}

func (c *contest) tryCurve(ctx context.Context, at placement) error {
	if c.effort <= 0 {
		return nil
	}
	m, err := c.best.withKernel(ctx, at, c.splits[0])
	if m == nil || err != nil {
		return err
	}
	e, err := c.newEntry(ctx, m)
	if err == nil && c.free { // single steps lead to the right valley more surely
		err = c.tune(ctx, e, false)
	}
	if err != nil {
		return err
	}
	return c.challenge(ctx, *e, mustLeave)
}

// challenge tunes an entry, which becomes the best if it leaves less than a share of the error.
func (c *contest) challenge(ctx context.Context, e entry, share float64) error {
	err := c.tune(ctx, &e, c.free)
	if err == nil && ratio(e.squares, c.best.squares) < share {
		c.best = &e
	}
	return err
}

// newEntry fits a model's means to the single steps of each split.
func (c *contest) newEntry(ctx context.Context, m *Model) (*entry, error) {
	e := &entry{Model: m}
	for _, s := range c.splits {
		fit := m.clone()
		for state := range fit.Outputs {
			if err := fit.solveMean(ctx, state, s.fitted); err != nil {
				return nil, err
			}
		}
		e.points = append(e.points, slices.Concat(fit.tunable()...))
	}
	return e, nil
}

// ratio multiplies the ratios of the states' squared errors.
func ratio(squares, before []float64) float64 {
	product := 1.0
	for k := range squares {
		product *= squares[k] / before[k]
	}
	return product
}

func (c *contest) score(ctx context.Context, e *entry) (err error) {
	e.squares, err = judge(ctx, c.judges(e.Model, c.free), e.points)
	return err
}

func (c *contest) judges(m *Model, free bool) []*misses {
	ones := slices.Repeat([]float64{1}, len(m.Outputs))
	return each(c.splits, func(s split) *misses { return m.newMisses(s.heldOut, free, ones) })
}

// judge adds up each state's squared misses, with each judge at a point of its own. No miss counts as under leastScale.
func judge(ctx context.Context, judges []*misses, points [][]float64) ([]float64, error) {
	all := make([]float64, len(judges[0].traces))
	for i, j := range judges {
		squares, err := j.squares(ctx, points[i])
		if err != nil {
			return nil, err
		}
		simd.Add(all, all, squares)
		simd.Affine(all, all, 1, leastScale*leastScale*float64(j.runs.counted()))
	}
	return all, nil
}

// tune fits an entry to each split in lockstep, and stops where the held-out error is least.
func (c *contest) tune(ctx context.Context, e *entry, free bool) (err error) {
	const mostSteps, patience, worthwhile = 40, 3, 0.97
	const priorSteps = 10 // the first damping weighs as much as so many transitions
	judges := c.judges(e.Model, free)
	if e.squares, err = judge(ctx, judges, e.points); err != nil {
		return err
	}
	weights := each(e.squares, func(squares float64) float64 { return 1 / math.Sqrt(squares) })
	fits, price := make([]*marquardt, len(c.splits)), 0.0
	for i, s := range c.splits {
		fits[i] = &marquardt{e.newMisses(s.fitted, free, weights), e.points[i], priorSteps / float64(e.Transitions)}
		price += float64(len(e.points[i]) * len(e.points[i]) * s.fitted.Len() * s.fitted.Steps)
	}
	for step, idle := 0, 0; step < mostSteps && idle < patience && price < c.effort; step++ {
		c.effort -= price
		for _, fit := range fits {
			if err := fit.step(ctx); err != nil {
				return err
			}
		}
		points := each(fits, func(fit *marquardt) []float64 { return fit.point })
		squares, err := judge(ctx, judges, points)
		if err != nil {
			return err
		}
		share := ratio(squares, e.squares)
		if share < 1 {
			e.points, e.squares = points, squares
		}
		idle++
		if share < worthwhile {
			idle = 0
		}
	}
	e.Model = e.atMean(e.points)
	return nil
}

// atMean returns a copy of the model whose tunable parameters are the mean of some points.
func (m *Model) atMean(points [][]float64) *Model {
	mean, at := m.clone(), 0
	for _, values := range mean.tunable() {
		clear(values)
		for _, point := range points {
			simd.Axpy(values, 1/float64(len(points)), point[at:])
		}
		at += len(values)
	}
	return mean
}

// settle fits the size of the noise to the tuned means, and notes how far those are from a fit to single steps.
func (m *Model) settle(ctx context.Context, runs log, n int) error {
	const rounds = 4
	steps, err := m.newTable(ctx, runs, n)
	if err != nil {
		return err
	}
	for k, o := range m.Outputs {
		if o.Unit == 0 {
			continue
		}
		s := &search{table: steps, state: k, Output: o, n: n, effort: new(fullEffort / float64(len(m.Outputs)))}
		s.LogScale, s.Floor = constant(math.Log(o.Typical)), leastScale
		if s.fit, err = s.fitLevel(ctx, &s.Output); err != nil {
			return err
		}
		if _, err := s.growScale(ctx, rounds, true); err != nil {
			return err
		}
		m.Outputs[k] = s.Output
		if err := m.solveMean(ctx, k, runs); err != nil {
			return err
		}
		s.Correction = slices.Clone(s.Mean.Coefs)
		simd.Sub(s.Correction, s.Correction, m.Outputs[k].Mean.Coefs)
		m.Outputs[k] = s.Output
	}
	return nil
}
