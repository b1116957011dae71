package system

import (
	"context"
	"iter"
	"math/rand/v2"

	"example.com/planner/device"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/trajectory"
)

// Runs names a batch: the runs First to First+Count-1 of a seed.
type Runs struct {
	Seed         uint64
	First, Count int
}

// Rand returns the generator of the batch's i-th run, for a controller's own draws.
func (r Runs) Rand(i int) *rand.Rand { return rng.New(r.Seed, "controller", r.First+i) }

// newSet returns room for the runs, named by their numbers.
func (r Runs) newSet(states, controls []string, steps int) *trajectory.Set {
	set := trajectory.NewSet(states, controls, r.Count, steps)
	for i := range set.IDs {
		set.IDs[i] = trajectory.IntID(int64(r.First + i))
	}
	return set
}

// The limits of a batch. On a GPU each is at least one round trip, so it holds more runs.
const (
	batchValues  = 1 << 21
	cpuBatchRuns = 1 << 10
	gpuBatchRuns = 1 << 15
)

// inBatches cuts runs into batches of a size that does not depend on the number of threads,
// and yields what build makes of each, in order. It builds a few ahead, in parallel.
func inBatches[T any](
	ctx context.Context, all Runs, valuesPerRun int, build func(context.Context, Runs) (T, error),
) iter.Seq2[T, error] {
	most := cpuBatchRuns
	if device.From(ctx) == device.GPU {
		most = gpuBatchRuns
	}
	size := min(max(batchValues/valuesPerRun, 1), most)
	batches := func(yield func(Runs, error) bool) {
		for done := 0; done < all.Count; done += size {
			if !yield(Runs{all.Seed, all.First + done, min(size, all.Count-done)}, nil) {
				return
			}
		}
	}
	return par.Ordered(ctx, func(context.Context) iter.Seq2[Runs, error] { return batches }, par.Workers(), build)
}

func (s *System) valuesPerRun(steps int) int {
	return (steps + 1) * (len(s.States) + len(s.Signals()) + len(s.Controls))
}
