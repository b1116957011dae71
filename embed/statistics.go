package embed

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/linalg"
	"example.com/planner/internal/par"
)

// Statistics is all that a least-squares fit needs of its samples. Those of
// separate blocks add up, so data can be streamed or spread over machines. It
// can be saved with encoding/gob, and its zero value stands for no samples.
type Statistics struct {
	// Count is the number of samples.
	Count int
	// Gram is ΦᵀΦ and Moment is ΦᵀY, for features Φ and outputs Y.
	Gram, Moment *mat.Dense
}

// Add takes in another block's statistics. The order of blocks affects the last bits.
func (s *Statistics) Add(other Statistics) {
	switch {
	case other.Count == 0:
	case s.Count == 0:
		s.Gram, s.Moment = mat.DenseCopyOf(other.Gram), mat.DenseCopyOf(other.Moment)
	default:
		s.Gram.Add(s.Gram, other.Gram)
		s.Moment.Add(s.Moment, other.Moment)
	}
	s.Count += other.Count
}

func newStatistics(features, outputs int) Statistics {
	return Statistics{Gram: mat.NewDense(features, features, nil), Moment: mat.NewDense(features, outputs, nil)}
}

// observe adds to the lower triangle of Gram only.
func (s *Statistics) observe(features, outputs *mat.Dense) {
	s.Count += height(features)
	linalg.AddLowerGram(s.Gram, features)
	linalg.MulAdd(s.Moment, 1, features.T(), outputs, 1)
}

// statisticsRows is the height of a block of features; a taller one makes the Gram update cheaper.
const statisticsRows = 512

// gather returns the statistics of n samples, of which fill writes those from lo on.
func gather(
	ctx context.Context, n, features, outputs int, fill func(features, outputs *mat.Dense, lo, hi int),
) (Statistics, error) {
	shards, err := foldShards(ctx, n, features*features, func() *Statistics {
		s := newStatistics(features, outputs)
		return &s
	}, func(s *Statistics, lo, hi int) {
		phi, y := borrow(hi-lo, features), borrow(hi-lo, outputs)
		defer phi.release()
		defer y.release()
		fill(&phi.Dense, &y.Dense, lo, hi)
		s.observe(&phi.Dense, &y.Dense)
	})
	if err != nil {
		return Statistics{}, err
	}
	for _, s := range shards[1:] {
		shards[0].Add(*s)
	}
	linalg.Mirror(shards[0].Gram)
	return *shards[0], nil
}

// foldShards cuts [0, n) into equal shards and folds each, block by block, into
// its own accumulator of about size numbers. The cut depends on n and size alone.
func foldShards[T any](ctx context.Context, n, size int, start func() T, fold func(sum T, lo, hi int)) ([]T, error) {
	const maxShards, budget = 16, 8 << 20
	shards := 1
	if n > tileRows {
		shards = max(2, min(maxShards, budget/size, n/statisticsRows)&^1)
	}
	return par.Map(ctx, shards, func(i int) (T, error) {
		sum := start()
		for lo, end := i*n/shards, (i+1)*n/shards; lo < end && ctx.Err() == nil; lo += statisticsRows {
			fold(sum, lo, min(lo+statisticsRows, end))
		}
		return sum, ctx.Err()
	})
}
