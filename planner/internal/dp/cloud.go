package dp

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// cloud is a sample of the replays that may be under way at one step. Each row has a value for each of them.
type cloud struct {
	// rows holds all the others, in their order here. exogenous is by step ahead and signal.
	rows                                           [][]float64
	carries, hidden, exogenous, features, controls [][]float64
}

// cloudOf gathers some moments of a trace. A replay that has stopped at its goal begins again: wherever it
// drifted afterwards, it would have no cost or risk to come, and the fit would take that place for a safe one.
func (s *solver) cloudOf(from trace, moments []support.Moment) (c cloud) {
	lanes := len(from.failed)
	c.rows = slices.Collect(slices.Chunk(make([]float64, from.rows*len(moments)), len(moments)))
	for i, row := range c.rows {
		for j, at := range moments {
			step := at.Step % int(from.lengths[at.Run])
			row[j] = from.values[(step*from.rows+i)*lanes+at.Run]
		}
	}
	rest := c.rows
	for i, field := range []*[][]float64{&c.carries, &c.hidden, &c.exogenous, &c.features, &c.controls} {
		count := s.explorer.counts[i]
		*field, rest = rest[:count], rest[count:]
	}
	return c
}

func atStep(lanes []int, t int) (moments []support.Moment) {
	for _, lane := range lanes {
		moments = append(moments, support.Moment{Run: lane, Step: t})
	}
	return moments
}

// explore returns clouds from disturbed replays of a law, most of them replays that succeed.
func (s *solver) explore(ctx context.Context, table []float64, size float64, round int) ([]cloud, error) {
	const (
		failingShare = 8    // one replay in so many is taken from those that fail
		gentlest     = 0.25 // the lanes' disturbances rise from this share of the size to all of it
	)
	random := rng.New(s.Seed, "explore", round)
	lanes := min(2*s.states, s.Pool.Count)
	from, err := s.trace(ctx, table, s.Pool, lanes, func(lane, _ int, dst []float64) bool {
		return s.disturb(dst, size*(gentlest+(1-gentlest)*float64(lane)/float64(lanes)), random)
	})
	if err != nil {
		return nil, err
	}
	order, count := random.Perm(lanes), min(s.states, lanes)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(from.failed[a], from.failed[b]) })
	kept := slices.Concat(order[:count-count/failingShare], order[lanes-count/failingShare:])
	random.Shuffle(count, func(a, b int) { kept[a], kept[b] = kept[b], kept[a] })
	clouds := make([]cloud, s.Task.Problem.Horizon)
	for t := range clouds {
		clouds[t] = s.cloudOf(from, atStep(kept, t))
	}
	return clouds, nil
}

// disturb pushes each control by about size units, or with that chance replaces a listed action by another.
func (s *solver) disturb(dst []float64, size float64, random *rand.Rand) (replace bool) {
	clear(dst)
	if s.listed == nil {
		for k := range dst {
			dst[k] = size * s.Unit(k) * random.NormFloat64()
		}
		return false
	}
	if random.Float64() >= size {
		return false
	}
	copy(dst, s.listed[random.IntN(len(s.listed))])
	return true
}

// survey returns clouds of logged steps, for a first law. If the runs are attempts at this task, long
// enough and begun near its starts, each step takes theirs; otherwise all steps are pooled.
func (s *solver) survey(ctx context.Context) ([]cloud, error) {
	const mostRuns = 2048
	runs, steps := s.Runs, s.Task.Problem.Horizon
	random := rng.New(s.Seed, "survey")
	table, lanes := make([]float64, steps*s.law.Row), min(runs.Len(), mostRuns)
	asLogged := func(lane, t int, dst []float64) bool {
		run := lane % runs.Len()
		for k := range dst {
			dst[k] = s.Task.Region.Control(k).Mean
			if t < runs.Length(run) {
				dst[k] = runs.Control(t, k)[run]
			}
		}
		return true
	}
	logged, err := s.trace(ctx, table, s.Logged, lanes, asLogged)
	if err != nil {
		return nil, err
	}
	started, err := s.trace(ctx, table, s.Pool, min(s.states, s.Pool.Count), asLogged)
	if err != nil {
		return nil, err
	}
	var pooled []support.Moment
	byStep := make([][]support.Moment, steps)
	for run := range lanes {
		for t := range min(runs.Length(run), steps) {
			moment := support.Moment{Run: run, Step: t}
			pooled = append(pooled, moment)
			byStep[t] = append(byStep[t], moment)
		}
	}
	clouds := []cloud{s.cloudOf(started, atStep(sample.Indices(len(started.failed)), 0))}
	attempts := s.startsAsLogged()
	for t := 1; t < steps; t++ {
		source := pooled
		if attempts && len(byStep[t]) > min(lanes/2, statesPerPolynomial*s.polynomials()) {
			source = byStep[t]
		}
		moments := make([]support.Moment, len(started.failed))
		for i := range moments {
			moments[i] = source[random.IntN(len(source))]
		}
		clouds = append(clouds, s.cloudOf(logged, moments))
	}
	return clouds, nil
}

// startsAsLogged reports whether the pool's starts lie among the logged ones.
func (s *solver) startsAsLogged() bool {
	logged := s.Logged.Rows(s.Logged.Start)
	for k, row := range s.Pool.Rows(s.Pool.Start) {
		const near = 0.1
		slack := near * s.Task.Region.Axes[k].Unit
		beyond := slices.Min(row) < slices.Min(logged[k])-slack || slices.Max(row) > slices.Max(logged[k])+slack
		if beyond && s.Task.Region.Axes[k].Period == 0 { // an angle has no ends
			return false
		}
	}
	return true
}
