package support

import (
	"fmt"
	"math"
	"slices"

	"example.com/planner/trajectory"
)

// Spikes are a state's lone values that lie far outside nearly all its others, as a sensor's glitches do.
type Spikes struct {
	count int
	// The first is value, in a run at a step. Nearly all values lie from lo to hi.
	state         string
	run           trajectory.ID
	step          int
	value, lo, hi float64
}

// Many reports whether there are so many that every refit may be spoiled alike, and so show no error.
func (s *Spikes) Many() bool { return s != nil && s.count >= 3 }

func (s *Spikes) String() string {
	others := ""
	if s.count > 1 {
		others = fmt.Sprintf(" (it has %d such values)", s.count)
	}
	return fmt.Sprintf("%s jumps to %.6g at step %d of run %s, though it is nearly always between %.3g and %.3g%s, which can spoil the fit; "+
		"correct a glitch, or empty its cell and set `resample`; leave out a state that really spikes", s.state, s.value, s.step, s.run, s.lo, s.hi, others)
}

// FindSpikes returns those of the state that has most, or nil. Runs must be in random order.
func (d *Domain) FindSpikes(runs *trajectory.Set) (most *Spikes) {
	for k, r := range d.States {
		if r.Period > 0 || max(r.Hi-r.Mean, r.Mean-r.Lo) <= 8*r.Deviation { // any spike is farther
			continue
		}
		if s := spikesOf(runs, k); s.count > 0 && (most == nil || s.count > most.count) {
			most = s
		}
	}
	return most
}

func spikesOf(runs *trajectory.Set, state int) *Spikes {
	const sampled, tail, spikeWidths = 8192, 0.005, 10
	var some []float64
	for t := range runs.Steps + 1 {
		some = append(some, runs.State(t, state)[:min(sampled/runs.Steps+1, runs.Len())]...)
	}
	some = slices.DeleteFunc(some, math.IsNaN)
	slices.Sort(some)
	outer := min(int(math.Ceil(tail*float64(len(some)))), len(some)/2)
	s := &Spikes{state: runs.StateNames[state], lo: some[outer], hi: some[len(some)-1-outer]}
	beyond := func(t, run int, widths float64) bool {
		if t < 0 || t > runs.Steps {
			return false
		}
		v := runs.State(t, state)[run]
		return max(v-s.hi, s.lo-v) > widths*(s.hi-s.lo)
	}
	for t := 0; t <= runs.Steps && s.hi > s.lo; t++ {
		for run, v := range runs.State(t, state) {
			if beyond(t, run, spikeWidths) && !beyond(t-1, run, 1) && !beyond(t+1, run, 1) {
				if s.count++; s.count == 1 {
					s.run, s.step, s.value = runs.IDs[run], t, v
				}
			}
		}
	}
	return s
}
