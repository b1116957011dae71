package audit

import (
	"math"
	"slices"

	"example.com/planner/trajectory"
)

// padded returns runs with room for a horizon, which all of them may have ended before.
func padded(runs *trajectory.Set, horizon int) *trajectory.Set {
	if runs.Steps >= horizon {
		return runs
	}
	pad := func(values []float64, names []string) []float64 {
		return slices.Concat(values, slices.Repeat([]float64{math.NaN()}, (horizon-runs.Steps)*len(names)*runs.Len()))
	}
	out := *runs
	out.Steps, out.Lengths = horizon, make([]int, runs.Len())
	out.X, out.U = pad(runs.X, runs.StateNames), pad(runs.U, runs.ControlNames)
	out.W = pad(runs.W, runs.ExogenousNames)
	for run := range out.Lengths {
		out.Lengths[run] = runs.Length(run)
	}
	return &out
}

// stretch is a horizon of one run, from the given step on.
type stretch struct{ run, from int }

// laterStretches cuts what follows the first horizon of each run into further horizons, and returns them
// as runs of their own. One that its run does not fill holds the last values.
func laterStretches(runs *trajectory.Set, horizon int) ([]stretch, *trajectory.Set) {
	var all []stretch
	for run := range runs.Len() {
		for from := horizon; from < runs.Length(run); from += horizon {
			all = append(all, stretch{run, from})
		}
	}
	set := trajectory.NewSet(runs.StateNames, runs.ControlNames, len(all), horizon)
	set.AddExogenous(runs.ExogenousNames)
	for i, s := range all {
		end := runs.Length(s.run)
		for t := range horizon + 1 {
			for k := range runs.StateNames {
				set.State(t, k)[i] = runs.State(min(s.from+t, end), k)[s.run]
			}
			for k := range runs.ExogenousNames {
				set.Exogenous(t, k)[i] = runs.Exogenous(min(s.from+t, end), k)[s.run]
			}
		}
		for t := range horizon {
			for k := range runs.ControlNames {
				set.Control(t, k)[i] = runs.Control(min(s.from+t, end-1), k)[s.run]
			}
		}
	}
	return all, set
}
