package refine

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/sampling"
)

const (
	// A sample is replayed with the hardRecords that fail most often near the plan, and with easyRecords that stand for the rest.
	hardRecords, easyRecords = 64, 32
	// probes are the plans that find the hard records, under luck that is amplified so that near misses show.
	probes, probeLuck = 12, 1.25
	// slack is the share of its reach from which a path is pulled back.
	slack = 0.95
	// firstStep is the sampler's first deviation, as a share of the logged plans'.
	firstStep          = 0.2
	iterationsPerRound = 8
)

var sampler = sampling.Method{
	Weighting: sampling.Tsallis{Fraction: 0.3, R: 1.8}, Samples: 64,
	Covariance: sampling.Natural, StepSize: 0.07, VarianceFloor: 0.003, Unchecked: true,
}

// striding moves the mean all the way to the good samples, while the covariance, which takes far more of them to learn, follows slowly.
type striding struct{ sampling.Family[float64] }

func (f striding) Update(sums []float64, step float64) {
	size, _ := f.Size()
	before, after := make([]float64, size), make([]float64, size)
	f.Mode(before)
	f.Family.Update(sums, step)
	f.Mode(after)
	simd.Sub(after, after, before)
	simd.Axpy(before, 1/step, after)
	f.SetMode(before)
}

// climb is one local search. Its sampler keeps what it has learned of the landscape from round to round.
type climb struct {
	*Search
	origin     []float64
	directions *directions
	family     sampling.Family[float64]
	loop       *sampling.Search[float64]
	// latest is the plan at the sampler's mode.
	latest *column

	// The rest is fixed for a round. share is the part of the pool that the hard records are.
	hard, easy *replay.Bank
	share      float64
}

func (s *Search) newClimb(ctx context.Context, from *column, index int) (c *climb, err error) {
	c = &climb{Search: s, origin: from.plan, latest: from}
	if c.directions, err = s.directionsAt(ctx, from); err != nil {
		return nil, err
	}
	space := sampling.Space{Steps: 1, Std: slices.Repeat([]float64{firstStep}, len(c.directions.axes))}
	if c.family, err = sampling.NewFamily[float64](space, sampler, 0); err != nil {
		return nil, err
	}
	c.family = striding{c.family}
	// Each batch is one job, which the scan spreads over the cores.
	c.loop, err = sampling.NewSearch(c.family, c.objective, sampler, sampling.Options{Seed: rng.Key(s.Seed, "climb", index), Serial: true})
	return c, err
}

func (c *climb) planAt(z []float64) []float64 {
	return c.controls.confine(c.directions.moved(c.origin, z))
}

func (c *climb) plansOf(b sampling.Batch[float64]) [][]float64 {
	plans, z := make([][]float64, b.Len), make([]float64, len(c.directions.axes))
	for i := range plans {
		b.Plan(z, i)
		plans[i] = c.planAt(z)
	}
	return plans
}

// draw returns plans from the sampler's present distribution.
func (c *climb) draw(n int, purpose string) [][]float64 {
	b := sampling.Batch[float64]{Data: make([]float64, n*len(c.directions.axes)), Len: n, Key: rng.Key(c.Seed, purpose, c.loop.Health.Iterations)}
	c.family.Draw(b)
	return c.plansOf(b)
}

// round searches at the present prices, with the given luck, and rates the plan that it ends at.
func (c *climb) round(ctx context.Context, pool *replay.Bank) error {
	if err := c.stratify(ctx, pool); err != nil {
		return err
	}
	z, err := c.loop.Improve(ctx, iterationsPerRound)
	if err != nil {
		return err
	}
	rated, err := c.rate(ctx, c.planAt(z))
	if err != nil {
		return err
	}
	if rated[0].defined() {
		c.latest = rated[0]
	}
	return c.admit(ctx, rated)
}

// stratify splits the pool. Few records ever fail near a safe plan, so replaying those tells nearly as much as replaying all.
func (c *climb) stratify(ctx context.Context, pool *replay.Bank) error {
	fails, err := c.Scan.Failures(ctx, c.cases(c.draw(probes, "probes")), amplified(pool, probeLuck), pool.Runs)
	if err != nil {
		return err
	}
	hardness, constraints := make([]float64, pool.Runs), c.Scan.Problem.Constraints
	for row := range probes * len(constraints) {
		simd.Axpy(hardness, 1/constraints[row%len(constraints)].Delta, fails[row*pool.Runs:][:pool.Runs])
	}
	order, random := count(pool.Runs), rng.New(c.Seed, "strata", c.loop.Health.Iterations)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(hardness[b], hardness[a]) })
	rest := order[hardRecords:]
	easy := make([]int, easyRecords)
	for i := range easy {
		easy[i] = rest[(i*len(rest)+random.IntN(len(rest)))/easyRecords]
	}
	c.hard, c.easy, c.share = pick(pool.Records, order[:hardRecords]), pick(pool.Records, easy), hardRecords/float64(pool.Runs)
	return nil
}

// objective is pessimistic: the fit is moved both ways along a draw of its error, and the worse outcome counts.
func (c *climb) objective(ctx context.Context, values []float64, b sampling.Batch[float64]) error {
	plans := c.plansOf(b)
	moved, size := slices.Repeat(c.cases(plans), 2), c.doubt()*distuv.UnitNormal.Quantile(c.Confidence)
	for i := range plans {
		up, down := &moved[i], &moved[len(plans)+i]
		up.Error, up.Fold, down.Error, down.Fold = size, int(b.Key%sample.Folds), -size, int(b.Key%sample.Folds)
	}
	hard, err := c.Scan.Tally(ctx, moved, c.hard, 0, hardRecords)
	if err != nil {
		return err
	}
	easy, err := c.Scan.Tally(ctx, c.cases(plans), c.easy, 0, easyRecords)
	if err != nil {
		return err
	}
	paths, err := c.calmPaths(ctx, c.cases(plans))
	if err != nil {
		return err
	}
	pooled := func(up, down, rest float64) float64 {
		return c.share*max(up, down)/hardRecords + (1-c.share)*rest/easyRecords
	}
	risks := make([]float64, len(c.prices))
	for i, plan := range plans {
		up, down := hard[i], hard[len(plans)+i]
		for k := range risks {
			risks[k] = pooled(up.Fails[k], down.Fails[k], easy[i].Fails[k])
		}
		values[i] = c.value(pooled(up.Cost, down.Cost, easy[i].Cost), risks, c.latest.tether.strain(paths[i].Mean, plan, slack*c.Reach))
	}
	return nil
}
