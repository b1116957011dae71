package stepwise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
)

const (
	treeCount = 6
	// localSteps is the most transitions that one forest holds, and localValues that all do, given at least localRuns runs.
	localSteps, localValues, localRuns = 80_000, 320_000, 1024
)

// Local is a second opinion on a model whose shape took many terms to find, and so is only
// approximate. It embeds the leftover noise η in a forest kernel. A record keeps the rank of its η among
// those logged in the same leaf, and a replay takes the η of that rank in the leaf where it is. So a
// bias, a sharp rise in the noise or a heavier tail acts where it was logged, whatever the model made of it.
type Local struct {
	*Model
	// Ranks are the records of the first runs. Where an output has a forest, its noise is the run's tree plus a rank in (0, 1).
	Ranks *replay.Records

	forests [][]tree
}

// Doubt returns the greatest of the outputs' doubts.
func (m *Model) Doubt() float64 {
	return slices.Max(each(m.Outputs, func(o Output) float64 { return o.Doubt }))
}

// needsForest leaves out noise that is correlated in time. It is tied to the state by that alone, which a forest would count twice.
func (o Output) needsForest() bool { return o.Doubt > 0.4 && math.Abs(o.AR+o.MA) < 0.2 }

// Local returns the second opinion, or nil if the model is too plain to need one.
func (m *Model) Local(ctx context.Context, runs sample.Runs, records *replay.Records) (*Local, error) {
	if !slices.ContainsFunc(m.Outputs, Output.needsForest) {
		return nil, nil
	}
	n, states := min(runs.Len(), max(min(localSteps, localValues/len(m.Outputs))/runs.Steps, localRuns)), len(m.Outputs)
	logged := m.newRawPass(runs)
	flat, err := logged.trace(ctx, n, logged.z[:m.present()], false)
	if err != nil {
		return nil, err
	}
	z := slices.Collect(slices.Chunk(flat, runs.Steps*n))
	var present []int32
	for i := range runs.Steps * n {
		if runs.Length(i%n) > i/n {
			present = append(present, int32(i))
		}
	}
	l := &Local{Model: m, Ranks: records.Head(n), forests: make([][]tree, states)}
	grid := newGrid(z, present)
	return l, par.Each(ctx, states, func(_, k int) error {
		if !m.Outputs[k].needsForest() {
			return nil
		}
		noise := make([]float64, runs.Steps*n)
		for t := range runs.Steps {
			copy(noise[t*n:], l.Ranks.Noise[(t*states+k)*n:][:n])
		}
		described, inputs := traitsOf(noise, present), m.likelyInputs(&m.Outputs[k])
		rising := slices.SortedFunc(slices.Values(present), func(a, b int32) int { return cmp.Compare(noise[a], noise[b]) })
		for t := range runs.Steps {
			simd.Uniform(l.Ranks.Noise[(t*states+k)*n:][:n], rng.Key(0, "unlogged steps", k, t), 0)
		}
		var err error
		l.forests[k], err = par.Map(ctx, treeCount, func(number int) (tree, error) {
			// Half of the runs shape the tree, so that its leaves do not only gather chance extremes.
			half := slices.DeleteFunc(slices.Clone(present), func(i int32) bool { return (i%int32(n)>>(number/2)+int32(number))%2 == 0 })
			order := slices.Clone(rising)
			t := grid.grow(half, order, described, inputs, rng.New(0, "tree", k, number))
			t.noise = each(order, func(i int32) float32 { return float32(noise[i]) })
			for _, leaf := range t.leaves {
				for rank, i := range order[leaf.lo:leaf.hi] {
					if step, run := int(i/int32(n)), int(i%int32(n)); run%treeCount == number {
						l.Ranks.Noise[(step*states+k)*n+run] = float64(number) + (float64(rank)+0.5)/float64(leaf.hi-leaf.lo)
					}
				}
			}
			return t, nil
		})
		return err
	})
}

// likelyInputs lists each present input once, and again for each term beyond the base that uses it.
func (m *Model) likelyInputs(o *Output) []int {
	var inputs []int
	for j := range m.present() {
		inputs = append(inputs, j)
		for _, t := range slices.Concat(o.Mean.Terms[len(m.baseTerms()):], o.LogScale.Terms) {
			if t.uses(j) {
				inputs = append(inputs, j)
			}
		}
	}
	return inputs
}

// Emit is the model's, for Ranks in place of its records.
func (l *Local) Emit(g *vexpr.Graph, x, u []vexpr.Node, layout vexpr.Axes) *replay.Step {
	return l.emit(g, x, u, layout, func(f *frame, k int, rank vexpr.Node) vexpr.Node {
		forest := l.forests[k]
		if forest == nil {
			return rank
		}
		return g.Call(func(b *vexpr.Block) error {
			resample(forest, b.Out[0], b.In[0], b.In[1:])
			return nil
		}, 1, append([]vexpr.Node{rank}, f.z[:l.present()]...)...)[0]
	})
}
