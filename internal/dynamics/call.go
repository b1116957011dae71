package dynamics

import (
	"slices"
	"sync"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/trajectory"
)

// makeSeeds joins two columns of uniform draws, of 23 bits each, into one seed per run.
func makeSeeds(dst []uint64, high, low []float64) []uint64 {
	dst = dst[:0]
	for i := range high {
		dst = append(dst, uint64(high[i]*(1<<23))<<23|uint64(low[i]*(1<<23)))
	}
	return dst
}

var seedBuffers = sync.Pool{New: func() any { return new([]uint64) }}

// call emits a Go function that fills the states from args and the runs' seeds, which are 0 in a nominal model.
func (r *Run) call(args []node, fill func(states trajectory.Batch, args [][]float64, seeds []uint64) error) []node {
	g, states := r.scope.g, len(r.model.States)
	if r.model.Nominal {
		zeros := make([]uint64, simd.TileLanes[float32]()) // the widest tile
		return g.Call(func(b *vexpr.Block) error {
			return fill(trajectory.Batch{Cols: b.Out}, b.In, zeros[:len(b.Out[0])])
		}, states, args...)
	}
	return g.Call(func(b *vexpr.Block) error {
		seeds := seedBuffers.Get().(*[]uint64)
		defer seedBuffers.Put(seeds)
		*seeds = makeSeeds(*seeds, b.In[0], b.In[1])
		return fill(trajectory.Batch{Cols: b.Out}, b.In[2:], *seeds)
	}, states, slices.Concat(r.seed[:], args)...)
}

func (r *Run) callStart(starter Starter) []node {
	return r.call(nil, func(x trajectory.Batch, _ [][]float64, seeds []uint64) error {
		return starter.Start(r.ctx, x, seeds)
	})
}

func (r *Run) callStep(x, drive []node, t node) []node {
	n := len(x)
	return r.call(slices.Concat([]node{t}, x, drive), func(next trajectory.Batch, args [][]float64, seeds []uint64) error {
		states, driven := trajectory.Batch{Cols: args[1 : 1+n]}, trajectory.Batch{Cols: args[1+n:]}
		return r.model.Simulator.Step(r.ctx, next, states, driven, int(args[0][0]), seeds)
	})
}
