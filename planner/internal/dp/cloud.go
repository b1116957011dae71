package dp

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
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

// newClouds returns an empty cloud for each step.
func (s *solver) newClouds() []cloud {
	clouds, states := make([]cloud, s.Task.Problem.Horizon), min(s.states, s.Pool.Count)
	for t := range clouds {
		c := &clouds[t]
		c.rows = slices.Collect(slices.Chunk(make([]float64, len(s.explorer.traces)*states), states))
		rest := c.rows
		for i, field := range []*[][]float64{&c.carries, &c.hidden, &c.exogenous, &c.features, &c.controls} {
			count := s.explorer.counts[i]
			*field, rest = rest[:count], rest[count:]
		}
	}
	return clouds
}

// gather sets the first states of each cloud to its list of moments of a walk. It traces a tile of lanes at a time.
// A replay that has stopped at its goal begins again: wherever it drifted afterwards, it would have no cost or risk
// to come, and the fit would take that place for a safe one.
func (s *solver) gather(ctx context.Context, clouds []cloud, w walk, moments [][]support.Moment) error {
	type use struct{ step, cloud, state int }
	uses := make([][]use, w.lanes)
	var lanes []int
	for t, list := range moments {
		for i, at := range list {
			if uses[at.Run] == nil {
				lanes = append(lanes, at.Run)
			}
			uses[at.Run] = append(uses[at.Run], use{at.Step, t, i})
		}
	}
	rows, tile := len(s.explorer.traces), simd.TileLanes[float64]()
	scratch := make([][]float64, par.Workers())
	return par.Chunks(ctx, len(lanes), tile, func(worker, lo, hi int) error {
		if scratch[worker] == nil {
			scratch[worker] = make([]float64, s.Task.Problem.Horizon*rows*tile)
		}
		lengths, err := s.trace(ctx, scratch[worker], w.only(lanes[lo:hi]))
		if err != nil {
			return err
		}
		for j, lane := range lanes[lo:hi] {
			for _, u := range uses[lane] {
				from := scratch[worker][u.step%int(lengths[j])*rows*len(lengths)+j:]
				for i, row := range clouds[u.cloud].rows {
					row[u.state] = from[i*len(lengths)]
				}
			}
		}
		return nil
	})
}

// alongLanes returns the moments of some lanes at each of so many steps.
func alongLanes(lanes []int, steps int) [][]support.Moment {
	moments := make([][]support.Moment, steps)
	for t := range moments {
		moments[t] = make([]support.Moment, len(lanes))
		for i, lane := range lanes {
			moments[t][i] = support.Moment{Run: lane, Step: t}
		}
	}
	return moments
}

// explore replaces a share of each cloud by states of disturbed replays of a law, most of them replays that succeed.
func (s *solver) explore(
	ctx context.Context, clouds []cloud, share float64, table []float64, size float64, round int,
) error {
	const (
		failingShare = 8    // one replay in so many is taken from those that fail
		gentlest     = 0.25 // the lanes' disturbances rise from this share of the size to all of it
	)
	random := rng.New(s.Seed, "explore", round)
	lanes := min(2*s.states, s.Pool.Count)
	w := s.newWalk(table, s.Pool, lanes, func(lane, _ int, dst []float64) bool {
		return s.disturb(dst, size*(gentlest+(1-gentlest)*float64(lane)/float64(lanes)), random)
	})
	failed, err := s.failures(ctx, w)
	if err != nil {
		return err
	}
	order, count := random.Perm(lanes), min(s.states, lanes)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(failed[a], failed[b]) })
	kept := slices.Concat(order[:count-count/failingShare], order[lanes-count/failingShare:])
	random.Shuffle(count, func(a, b int) { kept[a], kept[b] = kept[b], kept[a] })
	return s.gather(ctx, clouds, w, alongLanes(kept[:int(share*float64(count))], len(clouds)))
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
	clouds, states := s.newClouds(), min(s.states, s.Pool.Count)
	started := s.newWalk(table, s.Pool, states, asLogged)
	if err := s.gather(ctx, clouds, started, alongLanes(sample.Indices(states), 1)); err != nil {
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
	moments := make([][]support.Moment, steps)
	attempts := s.startsAsLogged()
	for t := 1; t < steps; t++ {
		source := pooled
		if attempts && len(byStep[t]) > min(lanes/2, statesPerPolynomial*s.polynomials()) {
			source = byStep[t]
		}
		moments[t] = make([]support.Moment, states)
		for i := range moments[t] {
			moments[t][i] = source[random.IntN(len(source))]
		}
	}
	return clouds, s.gather(ctx, clouds, s.newWalk(table, s.Logged, lanes, asLogged), moments)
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
