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
	// propensityCaliper keeps a match from crossing the border between one log's inputs and the other's, where
	// all matches would be off in one direction (Rosenbaum and Rubin, 1985).
	propensityCaliper = 0.1
)

// A step holds (x, u, 1) and the change in x.
type step struct {
	input, change []float64
	// propensity is the chance that a step with this input is of the first log.
	propensity float64
}

type run []*step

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
			r[j] = stepOf(set, i, j*set.Length(i)/n)
		}
		runs = append(runs, r)
	}
	return runs
}

func stepOf(set *trajectory.Set, run, t int) *step {
	s := &step{}
	for k := range set.StateNames {
		x, next := set.State(t, k)[run], set.State(t+1, k)[run]
		s.input = append(s.input, x)
		s.change = append(s.change, next-x)
	}
	for k := range set.ControlNames {
		s.input = append(s.input, set.Control(t, k)[run])
	}
	s.input = append(s.input, 1)
	return s
}

// standardise gives each coordinate mean 0 and deviation 1 over both logs. Constant ones become 1.
func standardise(logs [2][]run) {
	var inputs, changes [][]float64
	for _, s := range slices.Concat(slices.Concat(logs[:]...)...) {
		inputs = append(inputs, s.input)
		changes = append(changes, s.change)
	}
	standardiseColumns(inputs)
	standardiseColumns(changes)
}

func standardiseColumns(rows [][]float64) {
	values := make([]float64, len(rows))
	for k := range rows[0] {
		for i, row := range rows {
			values[i] = row[k]
		}
		mean, deviation := stat.MeanStdDev(values, nil)
		if floats.Min(values) == floats.Max(values) {
			mean, deviation = values[0]-1, 1
		}
		for _, row := range rows {
			row[k] = (row[k] - mean) / deviation
		}
	}
}

func distance(a, b *step) float64 {
	if math.Abs(a.propensity-b.propensity) > propensityCaliper {
		return math.Inf(1)
	}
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
			kept = append(kept, l)
			first[l.first], second[l.second] = true, true
		}
	}
	return kept
}

// match pairs the runs that come closest, and returns the steps at which they are nearly as close.
func match(ctx context.Context, logs [2][]run) (pairs [][2]run, err error) {
	rows, err := par.Map(ctx, len(logs[0]), func(i int) (links []link, _ error) {
		for j, other := range logs[1] {
			links = append(links, link{i, j, nearestSteps(logs[0][i], other)})
		}
		return links, nil
	})
	runs := closest(slices.Concat(rows...), caliper)
	for _, l := range runs[:min(len(runs), mostPairs)] {
		limit := min(max(2*l.distance, caliper/2), caliper)
		pairs = append(pairs, matchSteps(logs[0][l.first], logs[1][l.second], limit))
	}
	return pairs, err
}

// nearestSteps returns the least distance between a step of one run and a step of another.
func nearestSteps(a, b run) float64 {
	least := math.Inf(1)
	for _, first := range a {
		for _, second := range b {
			if d := distance(first, second); d < least {
				least = d
			}
		}
	}
	return least
}

func matchSteps(a, b run, limit float64) (pair [2]run) {
	var links []link
	for i := range a {
		for j := range b {
			links = append(links, link{i, j, distance(a[i], b[j])})
		}
	}
	for _, l := range closest(links, limit) {
		pair[0] = append(pair[0], a[l.first])
		pair[1] = append(pair[1], b[l.second])
	}
	return pair
}
