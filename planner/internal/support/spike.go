package support

import (
	"math"
	"slices"

	"example.com/planner/trajectory"
)

// Spike is a logged value that lies far outside nearly all others of its state, which run from Lo to Hi.
type Spike struct {
	State, Run, Step int
	Value, Lo, Hi    float64
}

// FindSpike returns the first state's farthest value that is a spike, or nil. Runs must be in random order.
func (d *Domain) FindSpike(runs *trajectory.Set) *Spike {
	const sampled, tail, widths = 8192, 0.005, 10
	for k, r := range d.States {
		var some []float64
		for t := range runs.Steps + 1 {
			some = append(some, runs.State(t, k)[:min(sampled/runs.Steps+1, runs.Len())]...)
		}
		some = slices.Sorted(slices.Values(slices.DeleteFunc(some, math.IsNaN)))
		outer := int(math.Ceil(tail * float64(len(some))))
		if r.Period > 0 || len(some) <= 2*outer {
			continue
		}
		s := &Spike{State: k, Lo: some[outer], Hi: some[len(some)-1-outer]}
		farthest := widths * (s.Hi - s.Lo)
		found := false
		for t := 0; t <= runs.Steps && s.Hi > s.Lo; t++ {
			for run, v := range runs.State(t, k) {
				if beyond := max(v-s.Hi, s.Lo-v); beyond > farthest {
					s.Run, s.Step, s.Value, farthest, found = run, t, v, beyond, true
				}
			}
		}
		if found {
			return s
		}
	}
	return nil
}
