package sampling

import (
	"context"
	"errors"
	"math"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/rng"
)

// CanReside reports whether a resolved method draws and weighs its samples without reading them on the CPU.
func (m Method) CanReside() bool {
	return m.fixedGaussian() && !m.Truncated && m.Jumps.Probability == 0 && m.Likelihood.Weight == 0
}

// Reside keeps the samples on the GPU, for a method that CanReside and a single tile. It is for package mpc, whose
// objective reads them there; in memory, a Batch and the Population are then empty. With one rollout, score takes
// the objective's place: it writes each sample's score both to kept, which is on the GPU too, and to scores.
func (s *Search[T]) Reside(score func(ctx context.Context, kept, scores []T, b Batch[T]) error) (err error) {
	family, ok := s.family.(*gaussian[T])
	if !ok || !s.method.CanReside() || len(s.tiles) != 1 {
		return errors.New("only a single tile of a plain Gaussian can stay on the GPU")
	}
	t := &s.tiles[0]
	memory := make([]T, len(t.Data)+t.Len)
	c := &card[T]{Search: s, family: family, score: score, kept: memory[len(t.Data):], narrow: make([]T, t.Len)}
	if c.mirror, err = vexpr.NewMirror(memory); err != nil {
		return err
	}
	t.Data, s.card = memory[:len(t.Data)], c
	c.given = c.compileMoments(t.weights, func(_ *vexpr.Graph, w, _, _ vexpr.Node) vexpr.Node { return w })
	c.exponential = c.compileMoments(c.kept, func(g *vexpr.Graph, score, best, rate vexpr.Node) vexpr.Node {
		return g.Exp(g.Mul(g.Sub(best, score), rate))
	})
	c.compileFetch()
	return nil
}

// card runs a search's iterations on the GPU.
type card[T Float] struct {
	*Search[T]
	family       *gaussian[T]
	score        func(ctx context.Context, kept, scores []T, b Batch[T]) error
	mirror       *vexpr.Mirror[T]
	kept, narrow []T

	given, exponential offloaded[T]
	shape              [2]T // the best score, and the rate at which exponential weights fall
	moments            []T  // Σwu, Σw and Σw² for each value u of the plan
	weighed            bool // whether Search.weights is up to date

	fetch     offloaded[T]
	witnesses []vexpr.Node
}

type offloaded[T Float] struct {
	*vexpr.Program[T]
	job *vexpr.Job[T]
}

// compileMoments returns a scan with a group for each value of the plan.
// weight gives a sample's weight from its entry in source.
func (c *card[T]) compileMoments(
	source []T, weight func(g *vexpr.Graph, entry, best, rate vexpr.Node) vexpr.Node,
) offloaded[T] {
	g, t := vexpr.NewGraph(), &c.tiles[0]
	u := g.Input(vexpr.PerGroup | vexpr.PerLane)
	entry := g.Input(vexpr.PerLane)
	shape := g.Inputs(2, vexpr.Fixed)
	w := weight(g, entry, shape[0], shape[1])
	totals := []vexpr.Output{g.Total(g.Mul(w, u)), g.Total(w), g.Total(g.Mul(w, w))}
	if c.moments == nil {
		c.moments = make([]T, len(totals)*len(c.plan))
	}
	program := vexpr.Compile[T](g)
	job := program.NewJob(len(c.plan), t.Len, 0)
	job.Bind(u, vexpr.View[T]{Data: t.Data, GroupStride: t.Len})
	job.Bind(entry, vexpr.View[T]{Data: source})
	job.BindAll(shape, vexpr.View[T]{Data: c.shape[:]}, 1)
	job.ReceiveAll(totals, vexpr.View[T]{Data: c.moments, GroupStride: len(totals)}, 1)
	return offloaded[T]{program, job}
}

// compileFetch makes the scan that copies the witnesses into the check's batch, behind the plan.
func (c *card[T]) compileFetch() {
	g := vexpr.NewGraph()
	c.witnesses = g.Inputs(witnesses, vexpr.PerGroup)
	var copies []vexpr.Output
	for _, witness := range c.witnesses {
		copies = append(copies, g.Final(witness))
	}
	c.fetch.Program = vexpr.Compile[T](g)
	c.fetch.job = c.fetch.NewJob(len(c.plan), 1, 0)
	c.fetch.job.ReceiveAll(copies, vexpr.View[T]{Data: c.check.Data[1:], GroupStride: c.check.Len}, 1)
}

func (c *card[T]) iterate(ctx context.Context, step float64) error {
	ctx = c.mirror.Context(ctx)
	if err := c.drawAndScore(ctx); err != nil {
		return err
	}
	c.Health.Iterations++
	c.Health.Rollouts += int64(c.method.Samples * c.method.Rollouts)
	scan := &c.exponential
	c.weighed = !c.setShape()
	if c.weighed {
		scan = &c.given
		informative := c.weigh()
		if !informative {
			return nil
		}
		simd.Convert(c.tiles[0].weights, c.weights)
	}
	if err := scan.Offload(ctx, scan.job); err != nil {
		return err
	}
	mass := float64(c.moments[1])
	if !c.weighed {
		c.squares = float64(c.moments[2]) / (mass * mass)
		c.Health.EffectiveSamples += 1 / c.squares
	}
	inverse := c.family.space.inverse
	for i, centre := range c.family.centre {
		c.sums[i] = (float64(c.moments[3*i])/mass - float64(centre)) * inverse[i%len(inverse)]
	}
	c.update(step)
	return nil
}

func (c *card[T]) drawAndScore(ctx context.Context) error {
	t, draw := &c.tiles[0], c.family.draw
	t.Key = rng.Key(c.seed, "iteration", c.Health.Iterations)
	if err := draw.program.Offload(ctx, draw.aim(t.Batch, 0, t.Len, c.family.centre).job); err != nil {
		return err
	}
	if c.method.Rollouts > 1 {
		return c.evaluate(ctx, c.scores, t)
	}
	err := c.score(ctx, c.kept, c.narrow, t.Batch)
	simd.Convert(c.scores, c.narrow)
	return err
}

// setShape prepares exponential weights, which the GPU computes itself.
// It reports false where they must come from the CPU.
func (c *card[T]) setShape() bool {
	e, ok := c.method.Weighting.(Exponential)
	if !ok || c.method.Rollouts > 1 || !finite(float64(simd.Sum(c.narrow))) {
		return false
	}
	if best, worst := simd.MinMax(c.narrow); best == worst {
		return false
	}
	best, unit := e.Scale.unit(c.weights, c.scores)
	c.shape = [2]T{T(best), T(min(1/(e.Temperature*unit), math.MaxFloat32))}
	return true
}

// fetchWitnesses draws the check's samples by weight.
func (c *card[T]) fetchWitnesses(ctx context.Context) error {
	t := &c.tiles[0]
	if !c.weighed {
		simd.Affine(t.weights, c.narrow, 1, -c.shape[0])
		simd.Scale(t.weights, t.weights, -c.shape[1])
		simd.Exp(t.weights, t.weights)
		simd.Convert(c.weights, t.weights)
		normalise(c.weights)
	}
	systematic(c.check.picks[:], c.weights, 0.5)
	for j, pick := range c.check.picks {
		c.fetch.job.Bind(c.witnesses[j], vexpr.View[T]{Data: t.Data[pick:], GroupStride: t.Len})
	}
	return c.fetch.Offload(c.mirror.Context(ctx), c.fetch.job)
}
