package replay

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/support"
)

// joltSizes are in deviations of a normal variable with the same median size. Heavy tails reach them too, but anywhere.
var joltSizes = []float64{5.5, 10, 20}

// Jolts returns the steps that may have been accidents, for each of the sizes that any reach.
func Jolts(s *model.Scenarios) (ways [][]support.Moment) {
	deviations := deviationsOf(s)
	for _, size := range joltSizes {
		jolts := firstBeyond(s, deviations, size)
		if len(jolts) == 0 {
			break
		}
		ways = append(ways, jolts)
	}
	return ways
}

// deviationsOf returns that of each state's noise, from its median size. A model's noise is of
// about unit size, or less where it is only rounding, so none is under 1.
func deviationsOf(s *model.Scenarios) []float64 {
	const sampled, medianSize = 1024, 0.6745
	rows, states := s.Rows(s.Noise), s.States()
	deviations := slices.Repeat([]float64{1}, states)
	for k := range deviations {
		var sizes []float64
		for t := range s.Steps {
			for _, v := range rows[t*states+k][:min(sampled/s.Steps+1, s.Count)] {
				if v != 0 {
					sizes = append(sizes, math.Abs(v))
				}
			}
		}
		slices.Sort(sizes)
		if len(sizes) > 0 {
			deviations[k] = max(sizes[len(sizes)/2]/medianSize, 1)
		}
	}
	return deviations
}

// firstBeyond returns the first step of each scenario at which the noise passes so many deviations.
func firstBeyond(s *model.Scenarios, deviations []float64, size float64) (jolts []support.Moment) {
	jolted := map[int]bool{}
	for i, row := range s.Rows(s.Noise) {
		limit := size * deviations[i%len(deviations)]
		if lo, hi := simd.MinMax(row); max(-lo, hi) <= limit {
			continue
		}
		for run, v := range row {
			if math.Abs(v) > limit && !jolted[run] {
				jolted[run] = true
				jolts = append(jolts, support.Moment{Run: run, Step: i / len(deviations)})
			}
		}
	}
	return jolts
}

// Without returns the scenarios with those that had a jolt given the noise and hidden parameters of others.
func Without(s *model.Scenarios, jolts []support.Moment) *model.Scenarios {
	jolted := make([]bool, s.Count)
	for _, at := range jolts {
		jolted[at.Run] = true
	}
	donors := make([]int, s.Count)
	for run := range donors {
		donors[run] = run
		for tried := 0; jolted[donors[run]] && tried < s.Count; tried++ {
			donors[run] = (donors[run] + 1) % s.Count
		}
	}
	out := *s
	out.Hidden, out.Noise = s.Gather(s.Hidden, donors), s.Gather(s.Noise, donors)
	return &out
}
