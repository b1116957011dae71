package sampling

import (
	"cmp"
	"context"
	"math"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
)

// Objective sets costs[r·b.Len + i] to the cost of sample i in rollout r, for each of the method's Rollouts.
// A cost that is not finite rules its sample out. Tiles are scored from several goroutines at once.
type Objective[T Float] func(ctx context.Context, costs []float64, b Batch[T]) error

// Options say how a search is run.
type Options struct {
	Seed uint64
	// Tile is the most samples in one call of the objective; default 128. Results depend on it, and never on the threads.
	Tile int
	// Serial keeps the search on the calling goroutine, as worker 0, for callers that run many searches at once.
	Serial bool
}

// Health counts what a search has done.
type Health struct {
	Iterations int `json:"iterations"`
	// Rollouts counts the costs taken from the objective.
	Rollouts int64 `json:"rollouts"`
	// Diverged counts samples without a finite score, and Stalled the iterations in which none had one.
	Diverged int64 `json:"diverged"`
	Stalled  int   `json:"stalled"`
	// Replaced counts the plans that failed their check and gave way to a sample.
	Replaced int `json:"replaced"`
	// EffectiveSamples is 1/Σw², summed over the iterations.
	EffectiveSamples float64 `json:"-"`
}

// Add accumulates another search's counts.
func (h *Health) Add(other Health) {
	h.Iterations += other.Iterations
	h.Rollouts += other.Rollouts
	h.Diverged += other.Diverged
	h.Stalled += other.Stalled
	h.Replaced += other.Replaced
	h.EffectiveSamples += other.EffectiveSamples
}

// Search is the loop: draw, score, weigh, update. Once warm it allocates nothing. One goroutine may use it at a time.
type Search[T Float] struct {
	Health Health

	method    Method
	family    Family[T]
	spreading spreading // the family, if it is one
	objective Objective[T]
	seed      uint64
	team      *par.Team
	ctx       context.Context // of the iteration under way
	score     func(worker, tile int)
	measure   func(worker, tile int)

	tiles                []tile[T]
	scores, weights      []float64
	keptScores, keptMass []float64 // the same without the diverged samples
	sums                 []float64
	squares              float64 // Σw²
	plan, average        []float64
	check                check[T]
	thinning             thinning[T]
	card                 *card[T] // if the samples stay on a GPU
}

// NewSearch returns a search that moves the family towards plans of low cost.
func NewSearch[T Float](family Family[T], objective Objective[T], m Method, o Options) (*Search[T], error) {
	m, err := m.Resolved()
	if err != nil {
		return nil, err
	}
	values, sums := family.Size()
	workers := par.Workers()
	if o.Serial {
		workers = 1
	}
	s := &Search[T]{
		method: m, family: family, objective: objective, seed: o.Seed, team: par.NewTeam(workers),
		scores: make([]float64, m.Samples), weights: make([]float64, m.Samples),
		keptScores: make([]float64, m.Samples), keptMass: make([]float64, m.Samples),
		sums: make([]float64, sums), plan: make([]float64, values), average: make([]float64, values),
		check: check[T]{tile: newTile[T](m.Samples, 1+witnesses, values, m.Rollouts, 0)},
	}
	s.spreading, _ = family.(spreading)
	s.tiles = newTiles[T](m.Samples, cmp.Or(max(o.Tile, 0), 128), values, m.Rollouts, sums)
	s.score, s.measure = s.scoreTile, s.measureTile
	if m.thins() {
		s.measure = s.measureThinned
	}
	return s, nil
}

// Improve runs some iterations and returns the plan to apply, which is valid until the next call.
func (s *Search[T]) Improve(ctx context.Context, iterations int) ([]float64, error) {
	clear(s.average)
	for k := range iterations {
		if err := s.iterate(ctx, s.method.StepSize/math.Pow(float64(k+1), s.method.StepDecay)); err != nil {
			return nil, err
		}
		if s.method.Polyak {
			s.family.Mode(s.plan)
			for i, v := range s.plan {
				s.average[i] += (v - s.average[i]) / float64(k+1)
			}
		}
	}
	if s.method.Polyak && iterations > 0 {
		s.family.SetMode(s.average)
	}
	s.family.Mode(s.plan)
	if s.method.Unchecked || iterations == 0 {
		return s.plan, nil
	}
	return s.plan, s.checkPlan(ctx)
}

// Population returns views of the last iteration's samples, one Batch at a time, with their scores.
func (s *Search[T]) Population(yield func(b Batch[T], scores []float64) bool) {
	for i := range s.tiles {
		if t := &s.tiles[i]; !yield(t.Batch, s.scores[t.First:][:t.Len]) {
			return
		}
	}
}

func (s *Search[T]) iterate(ctx context.Context, step float64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.card != nil {
		return s.card.iterate(ctx, step)
	}
	s.ctx = ctx
	s.team.Each(len(s.tiles), s.score)
	for i := range s.tiles {
		if err := s.tiles[i].err; err != nil {
			return err
		}
	}
	s.Health.Iterations++
	s.Health.Rollouts += int64(s.method.Samples * s.method.Rollouts)
	if !s.weigh() {
		return nil
	}
	measured := s.tiles
	if s.method.thins() {
		measured = s.thinOut()
	}
	s.team.Each(len(measured), s.measure)
	clear(s.sums)
	for i := range measured {
		simd.Add(s.sums, s.sums, measured[i].sums)
	}
	s.update(step)
	return nil
}

// update moves the family by the sums, and lets its deviations follow.
func (s *Search[T]) update(step float64) {
	s.family.Update(s.sums, step)
	if s.spreading != nil {
		s.spreading.adaptSpread(s.sums, pathGain(s.squares), step)
	}
}

func (s *Search[T]) scoreTile(worker, i int) {
	t := &s.tiles[i]
	t.Worker, t.Key = worker, rng.Key(s.seed, "iteration", s.Health.Iterations)
	s.family.Draw(t.Batch)
	addJumps(t.Batch, s.method.Jumps)
	scores := s.scores[t.First:][:t.Len]
	t.err = s.evaluate(s.ctx, scores, t)
	if corrector, ok := s.family.(Corrector[T]); ok {
		corrector.Correct(scores, t.Batch)
	}
}

// evaluate sets scores to the risk of each sample's costs.
func (s *Search[T]) evaluate(ctx context.Context, scores []float64, t *tile[T]) error {
	if s.method.Rollouts == 1 {
		return s.objective(ctx, scores, t.Batch)
	}
	if err := s.objective(ctx, t.costs, t.Batch); err != nil {
		return err
	}
	for i := range scores {
		total := 0.0
		for r := range t.rollouts {
			t.rollouts[r] = t.costs[r*t.Len+i]
			total += t.rollouts[r]
		}
		scores[i] = math.NaN()
		if finite(total) {
			scores[i] = s.method.Risk.Of(t.rollouts)
		}
	}
	return nil
}

// weigh sets the weights, and says whether the scores tell any samples apart. If they do
// not, an update would only follow the noise and the clamping, and drift.
func (s *Search[T]) weigh() bool {
	scores, weights := s.scores, s.weights
	if !finite(simd.Sum(scores)) {
		scores = s.keptScores[:0]
		for _, score := range s.scores {
			if finite(score) {
				scores = append(scores, score)
			}
		}
		weights = s.keptMass[:len(scores)]
		s.Health.Diverged += int64(len(s.scores) - len(scores))
		defer s.spread(weights)
	}
	if len(scores) == 0 {
		s.Health.Stalled++
		return false
	}
	best, worst := simd.MinMax(scores)
	if best < worst {
		s.method.Weighting.Weigh(weights, scores)
	} else {
		simd.Fill(weights, 1/float64(len(weights)))
	}
	s.squares = simd.Dot(weights, weights)
	s.Health.EffectiveSamples += 1 / s.squares
	return best < worst || len(scores) < len(s.scores)
}

// spread returns the weights of the samples with finite scores to their places.
func (s *Search[T]) spread(kept []float64) {
	for i, score := range s.scores {
		s.weights[i] = 0
		if finite(score) {
			s.weights[i], kept = kept[0], kept[1:]
		}
	}
}

func (s *Search[T]) measureTile(worker, i int) {
	t := &s.tiles[i]
	t.Worker = worker
	for j, w := range s.weights[t.First:][:t.Len] {
		// Adding and taking away 1 flushes weights whose products would be subnormal, and slow.
		t.weights[j] = T(w + 1 - 1)
	}
	s.family.Measure(t.sums, t.Batch, t.weights)
}
