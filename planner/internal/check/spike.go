package check

import (
	"fmt"
	"math"
	"slices"

	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

const (
	// A spike is a lone value that lies spikeWidths times a state's usual range outside it.
	spikeWidths = 10
	// manySpikes may spoil every refit alike, and so show no error.
	manySpikes = 3
)

// spikes finds a sensor's glitches, in the state that has most.
func spikes(runs *trajectory.Set, domain *support.Domain) *Finding {
	var worst []support.Moment
	var what string
	for k, s := range domain.States {
		const nearest = 8 // deviations: any spike is farther
		if s.Period > 0 || max(s.Hi-s.Mean, s.Mean-s.Lo) <= nearest*s.Deviation {
			continue
		}
		lo, hi := usualRange(runs, k)
		if found := spikesOf(runs, k, lo, hi); len(found) > len(worst) {
			worst = found
			first := found[0]
			what = fmt.Sprintf("%s jumps to %.6g at step %d of run %s, though it is nearly always between %.3g and %.3g",
				runs.StateNames[k], runs.State(first.Step, k)[first.Run], first.Step, runs.IDs[first.Run], lo, hi)
		}
	}
	if worst == nil {
		return nil
	}
	f := &Finding{
		Kind: BadLog, What: what,
		Cure: "correct a glitch, or empty its cell and set `resample`; leave out a state that really spikes",
	}
	if len(worst) > 1 {
		f.What += fmt.Sprintf(" (it has %d such values)", len(worst))
	}
	if len(worst) < manySpikes {
		f.Correction = "the refits that leave it out widen the bound"
	}
	return f
}

// usualRange returns where all but a hundredth of a state's values lie.
func usualRange(runs *trajectory.Set, state int) (lo, hi float64) {
	const sampled, tail = 8192, 0.005
	var some []float64
	for t := range runs.Steps + 1 {
		some = append(some, runs.State(t, state)[:min(sampled/runs.Steps+1, runs.Len())]...)
	}
	some = slices.DeleteFunc(some, math.IsNaN)
	slices.Sort(some)
	outer := min(int(math.Ceil(tail*float64(len(some)))), len(some)/2)
	return some[outer], some[len(some)-1-outer]
}

func spikesOf(runs *trajectory.Set, state int, lo, hi float64) (found []support.Moment) {
	beyond := func(t, run int, widths float64) bool {
		if t < 0 || t > runs.Steps {
			return false
		}
		v := runs.State(t, state)[run]
		return max(v-hi, lo-v) > widths*(hi-lo)
	}
	for t := 0; t <= runs.Steps && hi > lo; t++ {
		for run := range runs.Len() {
			if beyond(t, run, spikeWidths) && !beyond(t-1, run, 1) && !beyond(t+1, run, 1) {
				found = append(found, support.Moment{Run: run, Step: t})
			}
		}
	}
	return found
}
