package dp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
)

// How far beyond the logged steps the fence stands, in standard deviations. The
// recursion plans within a nearer one, so that its laws seldom touch the real one.
const fenceSlack, plannedSlack = 1.0, 0.5

// postsAtOnce is how many posts are tested between two chances to stop.
const postsAtOnce = 4

// fence is an embedding that has strayed wherever the state and control together are far from
// every logged step. An optimiser would otherwise seek out the places where the model is a guess.
type fence struct {
	replay.Embedding
	// ranges are those of the states and then the controls; distances are in their standard deviations.
	ranges []support.Range
	// posts stand for the logged steps. The first are near the most of them, so that the rest can usually be skipped.
	posts  [][]float64
	radius float64
	// margin, if set, is how far a next state may lie outside its logged range, as a share of that range.
	margin float64
}

func (w *world) newFence() *fence {
	const samples, posts = 8192, 64
	f := &fence{Embedding: w.model, ranges: slices.Concat(w.domain.States, w.domain.Controls)}
	runs, steps := w.runs, slices.Clone(w.everyStep)
	rng.New(0, "fence").Shuffle(len(steps), func(a, b int) { steps[a], steps[b] = steps[b], steps[a] })
	logged := mat.NewDense(min(len(steps), samples), len(f.ranges), nil)
	for i, at := range steps[:height(logged)] {
		for k, v := range append(support.Row(runs.States(at.step), at.run), support.Row(runs.Controls(at.step), at.run)...) {
			if r := f.ranges[k]; r.Deviation > 0 {
				logged.Set(i, k, support.Offset(v, r.Mean, r.Period)/r.Deviation)
			}
		}
	}
	centres, gap := cover(logged, posts)
	f.posts, f.radius = rowViews(centres), gap+fenceSlack
	sortByCoverage(f.posts, rowViews(logged)[:min(height(logged), 256)], gap+plannedSlack)
	return f
}

// sortByCoverage puts next, each time, the post that is within radius of the most points not yet covered.
func sortByCoverage(posts, points [][]float64, radius float64) {
	for ; len(posts) > 0 && len(points) > 0; posts = posts[1:] {
		best, left := 0, points
		for i, post := range posts {
			beyond := slices.DeleteFunc(slices.Clone(points), func(p []float64) bool { return floats.Distance(p, post, 2) <= radius })
			if len(beyond) < len(left) {
				best, left = i, beyond
			}
		}
		posts[0], posts[best], points = posts[best], posts[0], left
	}
}

// around returns the same fence around another embedding.
func (f fence) around(e replay.Embedding) *fence {
	f.Embedding = e
	return &f
}

// Emit implements replay.Embedding.
func (f *fence) Emit(g *vexpr.Graph, x, u []node, luck vexpr.Axes) *replay.Step {
	step, z := f.Embedding.Emit(g, x, u, luck), slices.Concat(x, u)[:len(f.ranges)]
	length := g.Const(0)
	for k, r := range f.ranges {
		if z[k] = replay.Wrap(g, g.Sub(z[k], g.Const(r.Mean)), r.Period); r.Deviation > 0 {
			z[k] = g.Scale(1/r.Deviation, z[k])
			length = g.FMA(z[k], z[k], length)
		}
	}
	outside := g.Const(1)
	for posts := range slices.Chunk(f.posts, postsAtOnce) {
		outside = g.When(outside, func() node {
			nearest := g.Const(math.MaxFloat64) // of |post|² − 2·post·z
			for _, post := range posts {
				sum := g.Const(floats.Dot(post, post))
				for k := range z {
					sum = g.FMA(z[k], g.Const(-2*post[k]), sum)
				}
				nearest = g.Min(nearest, sum)
			}
			return g.Greater(g.Add(nearest, length), g.Const(f.radius*f.radius))
		})
	}
	step.Strayed = g.Or(step.Strayed, g.Truth(outside))
	for k, next := range step.Next {
		if r := f.ranges[k]; f.margin > 0 && r.Period == 0 && r.Deviation > 0 {
			distance := g.Abs(g.Sub(next, g.Const((r.Lo+r.Hi)/2)))
			step.Strayed = g.Or(step.Strayed, g.Greater(distance, g.Const((0.5+f.margin)*(r.Hi-r.Lo))))
		}
	}
	return step
}

// distrust draws the fences in by how doubtful the model's shape is. A model that needed
// many terms is only a local fit, and a search for the cheapest law finds where it ends.
func (w *world) distrust() {
	const plain, rated, planned = 0.3, 0.04, 0.01
	doubt := w.model.Doubt()
	w.embedding.margin, w.midway.margin = rated+(1-doubt)*plain, planned+(1-doubt)*plain
	w.embedding.radius -= doubt * fenceSlack / 2
	w.midway.radius -= doubt * plannedSlack
}
