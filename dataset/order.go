package dataset

import (
	"cmp"
	"math"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/table"
)

// noteBeginnings records when each run began, and what the canonical table says of it.
func (r *reader) noteBeginnings(f *frame, _ *census) error {
	for i := range f.runs {
		own := &f.runs[i]
		if r.logged != table.None {
			own.began = f.columns[r.logged][own.Lo]
		} else if r.time != table.None {
			own.began = f.columns[r.time][own.Lo]
		}
		own.cut = own.cut || r.cut != table.None && isTrue(f.columns[r.cut][own.Lo])
	}
	return nil
}

// hasAbsoluteClock reports whether the runs' first times tell when they were logged: they are dates, or
// lie far enough apart for most of the runs to have followed one another.
func (r *reader) hasAbsoluteClock() bool {
	c := r.census
	spread, longest := c.latest-c.earliest, float64(c.longest())*c.timeStep()
	if r.logged != table.None {
		return isFinite(spread)
	}
	isDated := r.isClock(r.time) && c.earliest > day
	areInTurn := spread > longest/2 && spread+longest > float64(c.rows)*c.timeStep()/2
	return !c.timeOfDay && spread > 0 && (isDated || areInTurn)
}

// loggedOrder returns Set.Order for the runs of a frame, which has some runs before it.
func (r *reader) loggedOrder(f *frame, before int) []float64 {
	if !r.hasAbsoluteClock() && !r.census.hasText {
		return nil
	}
	keys, ranked := make([]float64, len(f.runs)), table.Span(0, len(f.runs))
	switch {
	case r.hasAbsoluteClock():
		for i, own := range f.runs {
			keys[i] = own.began
		}
		return keys
	case areNumbered(f.runs):
		slices.SortStableFunc(ranked, func(a, b int) int {
			return naming.Compare(f.runs[a].id.String(), f.runs[b].id.String())
		})
	case !math.IsNaN(f.runs[0].arrival):
		slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(f.runs[a].arrival, f.runs[b].arrival) })
	}
	if slices.IsSorted(ranked) && r.whole != nil {
		return nil
	}
	for rank, i := range ranked {
		keys[i] = float64(before + rank)
	}
	return keys
}

// areNumbered reports whether the names of runs differ only in their numbers.
func areNumbered(runs []run) bool {
	pattern := naming.WithoutNumbers(runs[0].id.String())
	return !slices.ContainsFunc(runs, func(own run) bool { return naming.WithoutNumbers(own.id.String()) != pattern })
}
