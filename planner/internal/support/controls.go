package support

import (
	"math"
	"slices"

	"example.com/planner/trajectory"
)

// Controls is where a log's controls have been. An end of a range at which many values lie exactly is a limit that
// was kept, such as an actuator's. The system may well stop answering there, so nothing past it is covered.
type Controls struct {
	ranges           []Range
	floors, ceilings []float64
}

// NewControls finds the limits that some runs kept.
func NewControls(runs *trajectory.Set, ranges []Range) Controls {
	c := Controls{ranges: ranges}
	for k, r := range ranges {
		rounding := 1e-6 * max(math.Abs(r.Lo), math.Abs(r.Hi))
		floor, ceiling := math.Inf(-1), math.Inf(1)
		if isLimit(runs, k, r.Lo) {
			floor = r.Lo - rounding
		}
		if isLimit(runs, k, r.Hi) {
			ceiling = r.Hi + rounding
		}
		c.floors, c.ceilings = append(c.floors, floor), append(c.ceilings, ceiling)
	}
	return c
}

// isLimit reports whether a control has exactly the given value in more runs than rounding would explain.
func isLimit(runs *trajectory.Set, control int, value float64) bool {
	const fewest, share = 3, 0.01
	met, count := make([]bool, runs.Len()), 0
	for t := range runs.Steps {
		for run, v := range runs.Control(t, control) {
			if v == value && !met[run] {
				met[run], count = true, count+1
			}
		}
	}
	return count >= fewest && float64(count) >= share*float64(runs.Len())
}

// Cover reports whether every control of a plan, laid out [step][control], is covered.
func (c Controls) Cover(plan []float64) bool {
	for step := range slices.Chunk(plan, len(c.ranges)) {
		for k, v := range step {
			if v < c.floors[k] || v > c.ceilings[k] || !c.ranges[k].Covers(v) {
				return false
			}
		}
	}
	return true
}
