package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/rating"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
)

// An attempt is measured in attemptBatches of batchSize replays.
const attemptBatches = 4

// attempt is one member of a form, and how it fared in the pool.
type attempt struct {
	*form
	weights []float64
	cost    float64
	// risks has one for each constraint or, without any, the share of replays that leave the data.
	risks []float64
}

// try replays some members of a form, all in the same scenarios and under the same draw of the fit's error.
// Those are the given one in a sequence of batches of so many replays.
func (f *form) try(ctx context.Context, number, replays int, members ...[]float64) ([]attempt, error) {
	tables, err := f.tables(ctx, members)
	if err != nil {
		return nil, err
	}
	cases := make([]model.Case, len(tables))
	for i, table := range tables {
		cases[i] = version(number, usualDoubt)
		cases[i].Table = table
	}
	first := number * replays % f.Pool.Count
	tallies, err := f.scan().Tally(ctx, cases, f.Pool, first, first+replays)
	attempts := make([]attempt, len(tallies))
	for i, tally := range tallies {
		a := attempt{form: f, weights: members[i], cost: tally.Cost / float64(replays)}
		for k := range f.Targets {
			a.risks = append(a.risks, tally.Risk(k))
		}
		if a.risks == nil {
			a.risks = []float64{tally.Outside / float64(replays)}
		}
		if math.IsNaN(a.cost) {
			a.cost = math.Inf(1)
		}
		attempts[i] = a
	}
	return attempts, err
}

// version returns one in a sequence that moves the fit each way along each draw of its error, so many times as far.
func version(number int, doubt float64) model.Case {
	if number%2 == 1 {
		doubt = -doubt
	}
	return model.Case{Fold: number / 2 % sample.Folds, Error: doubt}
}

// measure is try for one member, with enough replays to choose by.
func (f *form) measure(ctx context.Context, weights []float64) (attempt, error) {
	mean := attempt{form: f, weights: slices.Clone(weights), risks: make([]float64, max(len(f.Targets), 1))}
	for number := range attemptBatches {
		attempts, err := f.try(ctx, number, batchSize, weights)
		if err != nil {
			return attempt{}, err
		}
		mean.cost += attempts[0].cost / attemptBatches
		simd.Axpy(mean.risks, 1.0/attemptBatches, attempts[0].risks)
	}
	return mean, nil
}

// tables returns what a form's scan reads for each member: a plan, or for each step the base and the weights.
func (f *form) tables(ctx context.Context, members [][]float64) ([][]float64, error) {
	tables := make([][]float64, len(members))
	if f.gates == nil {
		for i, weights := range members {
			tables[i], _ = f.bent(weights)
		}
		return f.Confined(ctx, tables...)
	}
	for i, weights := range members {
		tables[i] = make([]float64, 0, len(f.base)+f.horizon()*len(weights))
		for row := range slices.Chunk(f.base, len(f.Allowed)) {
			tables[i] = append(append(tables[i], row...), weights...)
		}
	}
	return tables, nil
}

func (f *form) scan() *replay.Scan {
	if f.members != nil {
		return f.members
	}
	var l *replay.Law
	if f.gates != nil {
		l = f.law(nil, nil)
		l.Row += len(f.weights)
	}
	f.members = f.Task.NewScan(l)
	return f.members
}

func (s *Setup) target(constraint int) float64 {
	const mayLeave = 0.01 // of the replays may leave the data, if no constraint counts that as failing
	if len(s.Targets) == 0 {
		return mayLeave
	}
	return s.Targets[constraint]
}

// worth is the cost, plus a guess of what it would cost to bring the risks down to their targets.
// scale is about how much the cost can vary.
func (a attempt) worth(scale float64) float64 {
	const perFactor, perRisk = 0.5, 20
	worth := a.cost
	for k, risk := range a.risks {
		excess := max(risk/a.target(k), 1)
		worth += scale * (perFactor*math.Log(excess) + perRisk*risk*risk)
	}
	return worth
}

func bestOf(attempts []attempt, scale float64) attempt {
	return slices.MinFunc(attempts, func(a, b attempt) int { return cmp.Compare(a.worth(scale), b.worth(scale)) })
}

func candidatesOf(ctx context.Context, attempts []attempt) (candidates []rating.Candidate, err error) {
	for _, a := range attempts {
		c, err := a.candidate(ctx, a.weights)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, c)
	}
	return candidates, nil
}
