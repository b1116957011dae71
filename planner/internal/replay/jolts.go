package replay

import (
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/support"
)

// JoltSizes are in deviations of a normal variable with the same median size. Heavy tails reach them too, but anywhere.
// The least is needed where the model has taken some of an accident for a place of large noise.
var JoltSizes = []float64{5.5, 10, 20}

// Jolts returns the first step of each scenario at which the noise passes one of the JoltSizes.
func Jolts(s *model.Scenarios, joltSize float64) (jolts []support.Moment) {
	const sampled, medianSize = 1024, 0.6745
	rows, states := s.Rows(s.Noise), s.States()
	limits := make([]float64, states)
	for k := range limits {
		var sizes []float64
		for t := range s.Steps {
			for _, v := range rows[t*states+k][:min(sampled/s.Steps+1, s.Count)] {
				if v != 0 {
					sizes = append(sizes, math.Abs(v))
				}
			}
		}
		slices.Sort(sizes)
		limits[k] = joltSize // a model's noise is of about unit size, or less where it is only rounding
		if len(sizes) > 0 {
			limits[k] *= max(sizes[len(sizes)/2]/medianSize, 1)
		}
	}
	jolted := map[int]bool{}
	for i, row := range rows {
		if lo, hi := simd.MinMax(row); max(-lo, hi) <= limits[i%states] {
			continue
		}
		for run, v := range row {
			if math.Abs(v) > limits[i%states] && !jolted[run] {
				jolted[run], jolts = true, append(jolts, support.Moment{Run: run, Step: i / states})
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
