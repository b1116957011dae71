// Package sample turns a log into distinct runs in a fixed random order: all of
// them if they fit in memory, and otherwise a uniform sample and a stream of shards.
package sample

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

// Folds is the number of parts into which runs are dealt, for refits that each leave one out.
const Folds = 10

// Runs are distinct runs, each with a key. Keys rise and are spread evenly over
// their range; they fix a run's fold and its random draws.
type Runs struct {
	*trajectory.Set
	Keys []uint64
	// Recordings, if set, are what the runs were cut from, and Origins where each begins in them.
	Recordings *trajectory.Set
	Origins    []support.Moment
}

// Fold returns the fold of a run.
func (r Runs) Fold(run int) int {
	fold, _ := bits.Mul64(r.Keys[run], Folds)
	return int(fold)
}

// FoldEnd returns the first run after a fold.
func (r Runs) FoldEnd(fold int) int {
	return sort.Search(len(r.Keys), func(run int) bool { return r.Fold(run) > fold })
}

// sameWithin is the distance, in standard deviations, within which two runs are one run saved twice.
const sameWithin = 1e-3

// group returns one run of each group of copies, rounded ones included, and the group's size.
func group(runs *trajectory.Set, domain *support.Domain) (kept, sizes []int) {
	type column struct {
		values []float64
		*support.Summary
	}
	var columns []column
	for t := runs.Steps; t >= 0; t-- { // runs differ most at their ends
		for k := range domain.States {
			columns = append(columns, column{runs.State(t, k), &domain.States[k]})
		}
		for k := range domain.Controls[:len(domain.Controls)*min(runs.Steps-t, 1)] {
			columns = append(columns, column{runs.Control(t, k), &domain.Controls[k]})
		}
	}
	columns = slices.DeleteFunc(columns, func(c column) bool { return c.Deviation == 0 })

	// Copies are neighbours along any projection.
	projection, z := make([]float64, runs.Len()), make([]float64, runs.Len())
	weights := rng.New(0, "projection")
	for _, c := range columns {
		simd.Affine(z, c.values, 1/c.Deviation, -c.Mean/c.Deviation)
		for i := range runs.Lengths {
			if math.IsNaN(z[i]) {
				z[i] = 0
			}
		}
		simd.Axpy(projection, weights.NormFloat64(), z)
	}
	order := Indices(runs.Len())
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(projection[a], projection[b]), a-b) })
	window := 3 * sameWithin * math.Sqrt(float64(len(columns)))
	same := func(a, b int) bool {
		differs := func(c column) bool { return math.Abs(c.values[a]-c.values[b]) > sameWithin*c.Deviation }
		return runs.Length(a) == runs.Length(b) && !slices.ContainsFunc(columns, differs)
	}
	first := 0
	for _, run := range order {
		for first < len(kept) && projection[run]-projection[kept[first]] > window {
			first++
		}
		if at := slices.IndexFunc(kept[first:], func(other int) bool { return same(run, other) }); at >= 0 {
			sizes[first+at]++
		} else {
			kept, sizes = append(kept, run), append(sizes, 1)
		}
	}
	return kept, sizes
}

// CopyPairs counts the pairs of runs that are copies of each other.
func CopyPairs(runs *trajectory.Set, domain *support.Domain) (pairs int) {
	_, sizes := group(runs, domain)
	for _, size := range sizes {
		pairs += size * (size - 1) / 2
	}
	return pairs
}

// distinct drops copies and shuffles the rest. The order depends on the values alone,
// and not on their units or origins, so neither does anything computed from it.
func distinct(runs *trajectory.Set, domain *support.Domain, seed uint64) Runs {
	kept, _ := group(runs, domain)
	rng.New(seed, "order").Shuffle(len(kept), func(a, b int) { kept[a], kept[b] = kept[b], kept[a] })
	keys := make([]uint64, len(kept))
	for i := range keys {
		keys[i] = math.MaxUint64 / uint64(len(keys)) * uint64(i)
	}
	return Runs{Set: runs.Select(kept), Keys: keys}
}

// Complete returns the runs that have at least the given number of steps.
func (r Runs) Complete(steps int) []int {
	return slices.DeleteFunc(Indices(r.Len()), func(run int) bool { return r.Length(run) < steps })
}

// Prepare describes runs, and returns the distinct ones. angles holds the declared periods of states.
func Prepare(runs *trajectory.Set, angles map[string]float64, seed uint64) (Runs, *support.Domain) {
	periods := support.Periods(runs, angles)
	domain := support.NewDomain(runs, periods)
	kept := distinct(runs, domain, seed)
	if kept.Len() < runs.Len() { // copies must not weigh on the scales either
		domain = support.NewDomain(kept.Set, periods)
		kept = distinct(kept.Set, domain, seed)
	}
	return kept, domain
}
