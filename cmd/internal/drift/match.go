package drift

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/trajectory"
)

const (
	sampledRuns  = 600
	sampledSteps = 8000
	// mostPairs keeps the test from resolving the small bias of inexact matches.
	mostPairs = 150
	// caliper is the furthest that matched steps lie apart, in deviations per coordinate.
	caliper = 0.5
)

// A step holds (x, u, 1) and the change in x.
type step struct{ input, change []float64 }

type run []step

// sample draws distinct runs in random order, and evenly spaced steps of each.
func sample(set *trajectory.Set, seed uint64, side int) (runs []run) {
	fingerprints, seen := set.Fingerprints(), map[uint64]bool{}
	perRun := sampledSteps / min(set.Len(), sampledRuns)
	for _, i := range rng.New(seed, "drift", side).Perm(set.Len()) {
		if seen[fingerprints[i]] || set.Length(i) == 0 || len(runs) == sampledRuns {
			continue
		}
		seen[fingerprints[i]] = true
		n := min(set.Length(i), perRun)
		r := make(run, n)
		for j := range r {
			t, s := j*set.Length(i)/n, &r[j]
			for k := range set.StateNames {
				s.input, s.change = append(s.input, set.State(t, k)[i]), append(s.change, set.State(t+1, k)[i]-set.State(t, k)[i])
			}
			for k := range set.ControlNames {
				s.input = append(s.input, set.Control(t, k)[i])
			}
			s.input = append(s.input, 1)
		}
		runs = append(runs, r)
	}
	return runs
}

// standardise gives each coordinate mean 0 and deviation 1 over both logs. Constant ones are left.
func standardise(logs [2][]run) {
	steps := slices.Concat(slices.Concat(logs[:]...)...)
	values := make([]float64, len(steps))
	for _, part := range []func(step) []float64{func(s step) []float64 { return s.input }, func(s step) []float64 { return s.change }} {
		for k := range part(steps[0]) {
			for i, s := range steps {
				values[i] = part(s)[k]
			}
			mean, deviation := stat.MeanStdDev(values, nil)
			if floats.Min(values) == floats.Max(values) {
				mean, deviation = values[0]-1, 1
			}
			for _, s := range steps {
				part(s)[k] = (part(s)[k] - mean) / deviation
			}
		}
	}
}

func distance(a, b step) float64 {
	var sum float64
	for k, v := range a.input {
		sum += (v - b.input[k]) * (v - b.input[k])
	}
	return math.Sqrt(sum / float64(len(a.input)-1))
}

// A link joins an element of the first log to one of the second.
type link struct {
	first, second int
	distance      float64
}

// closest keeps the shortest links within a limit that share no end.
func closest(links []link, limit float64) (kept []link) {
	links = slices.DeleteFunc(links, func(l link) bool { return l.distance > limit })
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(a.distance, b.distance) })
	first, second := map[int]bool{}, map[int]bool{}
	for _, l := range links {
		if !first[l.first] && !second[l.second] {
			kept, first[l.first], second[l.second] = append(kept, l), true, true
		}
	}
	return kept
}

// match pairs the runs that come closest, and returns the steps at which they are nearly as close.
func match(ctx context.Context, logs [2][]run) (pairs [][2]run, err error) {
	rows, err := par.Map(ctx, len(logs[0]), func(i int) (links []link, _ error) {
		for j, other := range logs[1] {
			least := math.Inf(1)
			for _, a := range logs[0][i] {
				for _, b := range other {
					if d := distance(a, b); d < least {
						least = d
					}
				}
			}
			links = append(links, link{i, j, least})
		}
		return links, nil
	})
	runs := closest(slices.Concat(rows...), caliper)
	for _, l := range runs[:min(len(runs), mostPairs)] {
		pairs = append(pairs, matchSteps(logs[0][l.first], logs[1][l.second], min(max(2*l.distance, caliper/2), caliper)))
	}
	return pairs, err
}

func matchSteps(a, b run, limit float64) (pair [2]run) {
	var links []link
	for i := range a {
		for j := range b {
			links = append(links, link{i, j, distance(a[i], b[j])})
		}
	}
	for _, l := range closest(links, limit) {
		pair[0], pair[1] = append(pair[0], a[l.first]), append(pair[1], b[l.second])
	}
	return pair
}
