package opinion

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
)

// leastChance keeps every member's chance away from 0 and 1, where it could learn no more.
const leastChance = 0.001

// chooser extends a family's plans by a Bernoulli draw for each member: 1 if it is active.
// Its Mode ends with the chances.
type chooser struct {
	sampling.Family[float64]
	values, sums int // of the family within
	budget       float64
	chances      []float64
}

func newChooser(gains sampling.Family[float64], share float64) *chooser {
	chances := slices.Repeat([]float64{min(share, 1-leastChance)}, Members)
	c := &chooser{Family: gains, budget: share * Members, chances: chances}
	c.values, c.sums = gains.Size()
	return c
}

func bernoulli(uniform, chance float64) float64 {
	if uniform < chance {
		return 1
	}
	return 0
}

func (c *chooser) Size() (values, sums int) { return c.values + Members, c.sums + Members }

func (c *chooser) Draw(b sampling.Batch[float64]) {
	c.Family.Draw(b.Values(0, c.values))
	for i, chance := range c.chances {
		active := b.Value(c.values + i)
		simd.Uniform(active, rng.Key(b.Key, "active", i), b.First)
		for j, uniform := range active {
			active[j] = bernoulli(uniform, chance)
		}
	}
}

func (c *chooser) Measure(sums []float64, b sampling.Batch[float64], w []float64) {
	c.Family.Measure(sums[:c.sums], b.Values(0, c.values), w)
	for i := range c.chances {
		sums[c.sums+i] = simd.Dot(w, b.Value(c.values+i))
	}
}

// Update takes the gradient step in each logit, and scales the chances back to their budget.
func (c *chooser) Update(sums []float64, step float64) {
	c.Family.Update(sums[:c.sums], step)
	for i, p := range c.chances {
		odds := p / (1 - p) * math.Exp(step*(sums[c.sums+i]-p))
		c.chances[i] = odds / (1 + odds)
	}
	scale := c.budget / simd.Sum(c.chances)
	for i, p := range c.chances {
		c.chances[i] = min(max(p*scale, leastChance), 1-leastChance)
	}
}

func (c *chooser) Mode(dst []float64) {
	c.Family.Mode(dst[:c.values])
	copy(dst[c.values:], c.chances)
}

func (c *chooser) SetMode(plan []float64) {
	c.Family.SetMode(plan[:c.values])
	copy(c.chances, plan[c.values:])
}

// Correct implements sampling.Corrector, if the family within does.
func (c *chooser) Correct(scores []float64, b sampling.Batch[float64]) {
	if corrector, ok := c.Family.(sampling.Corrector[float64]); ok {
		corrector.Correct(scores, b.Values(0, c.values))
	}
}
