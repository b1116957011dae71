package dp

import "example.com/planner/trajectory"

// moment is one step of one run.
type moment struct{ run, step int }

// moments lists every step of every run whose number is a multiple of stride.
func moments(runs *trajectory.Set, stride int) (all []moment) {
	for run := range runs.Len() {
		for t := 0; t < runs.Length(run); t += stride {
			all = append(all, moment{run, t})
		}
	}
	return all
}

func transitions(runs *trajectory.Set) (total int) {
	for run := range runs.Len() {
		total += runs.Length(run)
	}
	return total
}

// cut returns the runs in consecutive pieces of the given number of steps.
func cut(runs *trajectory.Set, steps int) *trajectory.Set {
	steps = min(steps, runs.Steps)
	firsts := moments(runs, steps)
	out := trajectory.NewSet(runs.StateNames, runs.ControlNames, len(firsts), steps)
	for i, first := range firsts {
		length := min(steps, runs.Length(first.run)-first.step)
		for t := range length + 1 {
			for k := range runs.StateNames {
				out.State(t, k)[i] = runs.State(first.step+t, k)[first.run]
			}
			for k := 0; k < len(runs.ControlNames) && t < length; k++ {
				out.Control(t, k)[i] = runs.Control(first.step+t, k)[first.run]
			}
		}
		if length < steps {
			out.End(i, length)
		}
	}
	return out
}
