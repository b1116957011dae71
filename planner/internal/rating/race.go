package rating

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"example.com/planner/internal/progress"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
)

// These numbers shape the race. They affect its speed and how cheap a mixture it finds, never whether a bound holds.
const (
	// Every plan gets firstReplays. One that might still belong in the mixture gets replayGrowth times as many, and so on.
	firstReplays, replayGrowth = 8, 4
	// Each round spends more replays than the last, best candidates first, so that there are few rounds and little waste.
	firstBudget, budgetGrowth = 4096, 1.5
	// Finalists are taken in batches.
	// The race ends at enoughFinalists if it has a mixture, and at mostFinalists in any case.
	finalBatch, enoughFinalists, mostFinalists = 6, 36, 600
	// streamedBatch is the batch for a log too large for memory, where each batch costs a pass over it.
	streamedBatch = 24
	// A model error is measured on enough replays for failuresAtDelta to fail, within limits.
	failuresAtDelta, fewestErrorReplays, mostErrorReplays = 25, 512, 8192
)

// race spends replays on the candidates that can still lower the cost. The duals of the linear program price
// risk; a candidate goes on only while, at its most favourable, it is cheaper at those prices than the mixture.
type race struct {
	*Judge
	// all has a rating for each candidate, and field those that are not set aside.
	all, field, finalists []*Rating
	// examined counts the finalists, and those whose model error then set them aside.
	examined int
	// multiplicity only grows, up to mostMultiplicity.
	multiplicity, mostMultiplicity int
	// logged and searched are the evidence for the two kinds of candidate.
	logged, searched Evidence
	guesses
}

func (j *Judge) newRace(candidates []Candidate) *race {
	r := &race{Judge: j, multiplicity: 1, mostMultiplicity: math.MaxInt}
	r.logged, r.searched = j.Evidence(false), j.Evidence(true)
	ratings, tallies := make([]Rating, len(candidates)), make([]replay.Tally, len(candidates)*len(j.Readings))
	for i, c := range candidates {
		ratings[i] = Rating{Candidate: c, tallies: tallies[i*len(j.Readings):][:len(j.Readings)]}
		r.all = append(r.all, &ratings[i])
	}
	r.usualError = make([]float64, len(j.Task.Problem.Constraints))
	r.rebound()
	return r
}

// Verdict is the outcome of a race.
type Verdict struct {
	// Ratings has one for each candidate, in their order.
	Ratings []*Rating
	// Multiplicity is the number of candidates among which the confidence was shared.
	Multiplicity int
}

// Race bounds the candidates that could be in the cheapest mixture that meets the task's deltas.
func (j *Judge) Race(ctx context.Context, candidates []Candidate) (Verdict, error) {
	r, limits := j.newRace(candidates), Deltas(j.Task.Problem)
	if err := r.run(ctx, limits, r.mostExamined()); err != nil {
		return Verdict{}, err
	}
	return Verdict{r.all, r.multiplicity}, r.offset(ctx, limits)
}

// Safest bounds the candidates that come nearest to meeting each constraint. It does not look at the deltas,
// so a delta that its finalists can meet is met whenever it is asked for.
func (j *Judge) Safest(ctx context.Context, candidates []Candidate) (Verdict, error) {
	r := j.newRace(candidates)
	r.mostMultiplicity = finalBatch
	for k := range j.Task.Problem.Constraints {
		limits := slices.Repeat([]float64{1}, len(j.Task.Problem.Constraints))
		limits[k] = 0
		if err := r.run(ctx, limits, r.examined+2*finalBatch); err != nil {
			return Verdict{}, err
		}
	}
	return Verdict{r.all, r.multiplicity}, nil
}

func (r *race) run(ctx context.Context, limits []float64, mostExamined int) error {
	if r.field == nil {
		if err := r.advance(ctx, r.all); err != nil {
			return err
		}
		r.field = r.all
	}
	for budget := float64(firstBudget); ; {
		r.field = standing(r.field)
		if len(r.field) == 0 {
			return nil
		}
		p, err := r.price(ctx, r.field, limits)
		if err != nil {
			return err
		}
		early, ready := r.contenders(p)
		if len(early) > 0 {
			err = r.advance(ctx, affordable(early, budget))
			budget *= budgetGrowth
		} else {
			var done bool
			done, err = r.conclude(ctx, ready, p, limits, mostExamined)
			if done {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}

// contenders returns the candidates that may still matter, most promising first: those that
// lack some replays, and those that lack only a bound.
func (r *race) contenders(p prices) (early, ready []*Rating) {
	type ranked struct {
		*Rating
		value float64
	}
	var open []ranked
	for _, c := range r.field {
		if c.Bound == nil && r.value(c, p, -optimism) <= p.bar {
			open = append(open, ranked{c, r.value(c, p, caution)})
		}
	}
	slices.SortStableFunc(open, func(a, b ranked) int { return cmp.Compare(a.value, b.value) })
	for _, c := range open {
		if c.Replays < r.scenarios() {
			early = append(early, c.Rating)
		} else {
			ready = append(ready, c.Rating)
		}
	}
	return early, ready
}

// affordable returns the first candidates, until advancing them takes about so many replays.
func affordable(ratings []*Rating, replays float64) []*Rating {
	for i, c := range ratings {
		replays -= float64(c.Replays * replayGrowth)
		if replays < 0 {
			return ratings[:i+1]
		}
	}
	return ratings
}

// advance takes each candidate to its next number of replays.
func (r *race) advance(ctx context.Context, ratings []*Rating) error {
	stages := map[int][]*Rating{}
	for _, c := range ratings {
		stages[c.Replays] = append(stages[c.Replays], c)
	}
	for _, done := range slices.Sorted(maps.Keys(stages)) {
		const reportEvery = 1 << 14
		for at := 0; at < len(stages[done]); at += reportEvery {
			progress.Report(ctx, "replaying candidates", at, len(stages[done]))
			if err := r.advanceFrom(ctx, stages[done][at:min(at+reportEvery, len(stages[done]))], done); err != nil {
				return err
			}
		}
	}
	return nil
}

// advanceFrom advances candidates that have all had the same number of replays.
func (r *race) advanceFrom(ctx context.Context, ratings []*Rating, done int) error {
	all := r.scenarios()
	if done == 0 && (all < 4*firstReplays || len(r.all) <= enoughFinalists) {
		return r.replay(ctx, ratings, 0, all)
	}
	if done == 0 {
		screen := func(scan *replay.Scan, cases []model.Case, in *model.Scenarios) ([]replay.Tally, error) {
			return scan.Screen(ctx, cases, in, firstReplays)
		}
		return r.tally(ratings, true, screen)
	}
	next := done * replayGrowth
	if 3*next > 2*all {
		next = all
	}
	if done == firstReplays { // those were in scenarios of each candidate's own
		done = 0
	}
	return r.replay(ctx, ratings, done, next)
}

// conclude takes a step once every contender has had all its replays. It reports whether the race is over.
func (r *race) conclude(
	ctx context.Context, ready []*Rating, p prices, limits []float64, mostExamined int,
) (bool, error) {
	if count := min(r.contending(p), r.mostMultiplicity); count > r.multiplicity {
		r.multiplicity = count
		r.rebound()
		return false, nil
	}
	if len(ready) == 0 || r.examined >= mostExamined {
		return true, nil
	}
	batch, enough := max(finalBatch, len(r.finalists)/2), enoughFinalists
	if r.Rest != nil {
		batch, enough = streamedBatch, 1
	}
	if len(r.finalists) >= enough {
		among, err := r.price(ctx, r.finalists, limits)
		if err != nil || among.feasible {
			return true, err
		}
	}
	return false, r.finish(ctx, ready[:min(len(ready), batch)], limits)
}

// mostExamined is mostFinalists, or fewer for a model that is slow to replay.
func (r *race) mostExamined() int {
	if r.Rest != nil {
		return 3 * streamedBatch
	}
	const budget = 1 << 28 // replays × steps × coefficients
	each := min(r.scenarios(), fewestErrorReplays) * len(r.Readings) * r.Task.Problem.Horizon * r.Task.Model.Traits().Size
	return min(max(budget/each, enoughFinalists), mostFinalists)
}

// mostSearched is the most that all the candidates of one search count toward the multiplicity.
const mostSearched = 2

// contending counts the candidates that chance could have put in the mixture. Its entries together count 1.
// What a search made are steps on one way, which fail in much the same scenarios, and so count as few.
func (r *race) contending(p prices) int {
	var logged, searched float64
	for _, c := range r.field {
		if c.Replays < r.scenarios() {
			continue
		}
		if c.ID == nil {
			searched += r.chanceOfPlace(c, p)
		} else {
			logged += r.chanceOfPlace(c, p)
		}
	}
	return int(math.Round(float64(1-len(p.Columns)) + logged + min(searched, mostSearched+float64(len(p.Columns)-1))))
}

// chanceOfPlace is what one candidate counts. Where risk has no price, all that tie in cost count in full.
func (r *race) chanceOfPlace(c *Rating, p prices) float64 {
	short, spread, runs := r.value(c, p, 0)-p.bar, 0.0, float64(r.Runs)
	if short <= 0 {
		return 1
	}
	for k, price := range p.Duals {
		spread += price * math.Sqrt((c.Risk[k]*(1-c.Risk[k])+0.5/runs)/runs)
	}
	return math.Erfc(short / spread / contention)
}

// finish gives candidates that have had every replay their bounds, or sets them aside.
func (r *race) finish(ctx context.Context, ratings []*Rating, limits []float64) error {
	r.examined += len(ratings)
	replays := float64(fewestErrorReplays)
	for _, limit := range limits {
		replays = max(replays, failuresAtDelta/limit)
	}
	if len(limits) > 0 {
		if err := r.measureErrors(ctx, ratings, int(min(replays, mostErrorReplays, float64(r.scenarios())))); err != nil {
			return err
		}
	}
	if err := r.tallyRest(ctx, standing(ratings)); err != nil {
		return err
	}
	r.finalists = append(r.finalists, standing(ratings)...)
	r.rebound()
	return nil
}

// tallyRest replaces the tallies over the sample by those over the whole log.
func (r *race) tallyRest(ctx context.Context, ratings []*Rating) error {
	if r.Rest == nil || len(ratings) == 0 {
		return nil
	}
	tallies, err := r.Rest(ctx, ratings)
	for i, tally := range tallies {
		ratings[i].tallies[0] = tally
		ratings[i].summarise()
	}
	return err
}

// evidenceFor returns what a candidate's bounds rest on, apart from its risks and model errors.
func (r *race) evidenceFor(c *Rating) Evidence {
	e := r.logged
	if c.ID == nil {
		e = r.searched
	}
	e.Multiplicity, e.Runs = r.multiplicity, min(r.Runs, c.Replays)
	return e
}

// setBounds bounds a finalist's risks. offsets, if set, has Evidence.Offset for each constraint.
func (r *race) setBounds(c *Rating, offsets []float64) {
	c.Bound, c.Plain = make([]float64, len(c.Risk)), make([]float64, len(c.Risk))
	e := r.evidenceFor(c)
	for k := range c.Bound {
		if offsets != nil {
			e.Offset = offsets[k]
		}
		for reading, tally := range c.tallies {
			e.Risk, e.ModelError = tally.Risk(k), c.modelErrors[reading][k]
			c.Bound[k] = max(c.Bound[k], Bound(e))
			if reading == 0 {
				c.Plain[k] = c.Bound[k]
			}
		}
	}
}

// rebound sets every finalist's bounds from the present multiplicity.
func (r *race) rebound() {
	for _, c := range r.finalists {
		r.setBounds(c, nil)
	}
	r.updateGuesses()
}
