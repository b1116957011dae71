package stepwise

import (
	"slices"

	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

const (
	// A model is judged on windows of up to windowSteps.
	windowSteps = 128
	// rotations is the number of ways to hold out some folds: each takes every fifth.
	rotations = 5
)

// split is windows to fit, and others that share no step with them.
type split struct{ fitted, heldOut log }

// split holds out the folds of a rotation. Each side has about so many transitions at most.
func (l log) split(rotation, transitions int) split {
	var fitted, heldOut []int
	for _, run := range l.InLoggedOrder() { // so that the windows are spread evenly over time
		if l.Fold(run)%rotations == rotation {
			heldOut = append(heldOut, run)
		} else {
			fitted = append(fitted, run)
		}
	}
	return split{l.windows(fitted, transitions), l.windows(heldOut, transitions)}
}

// windows returns the first steps of some of the listed runs. A stretch goes on
// into the next ones while they are listed, and its first steps fill the echoes of the curves.
func (l log) windows(list []int, transitions int) log {
	out, source, steps := log{}, l.Set, min(l.Steps, windowSteps)
	origin := func(run int) support.Moment { return support.Moment{Run: run} }
	if l.Recordings != nil {
		out.warmup, source, steps = mostEchoes, l.Recordings, windowSteps
		origin = func(run int) support.Moment { return l.Origins[run] }
	}
	listed := map[support.Moment]int{}
	for _, run := range list {
		listed[origin(run)] = l.Length(run)
	}
	chosen := make([]int, min(len(list), transitions/steps))
	out.Set = trajectory.NewSet(l.StateNames, l.ControlNames, len(chosen), steps)
	out.AddExogenous(l.ExogenousNames)
	for i := range chosen {
		chosen[i] = list[(2*i+1)*len(list)/(2*len(chosen))] // the middle of each share: the first stretch has no past
		start := origin(chosen[i])
		sample.CopyStretch(out.Set, i, source, start)
		end := start
		for listed[end] > 0 && end.Step-start.Step < steps {
			end.Step += listed[end]
		}
		if length := end.Step - start.Step; length < out.Length(i) {
			out.End(i, length)
		}
	}
	out.past = (&model.Scenarios{Count: l.Len()}).Gather(l.past, chosen)
	return out
}

// counted returns the number of transitions past the warm-up.
func (l log) counted() (count int) {
	for run := range l.Len() {
		count += max(l.Length(run)-l.warmup, 0)
	}
	return count
}

// padded returns windows with a blank memory for the inputs that the model has gained since they were cut.
func (m *Model) padded(runs log) log {
	if runs.past != nil {
		runs.past = slices.Concat(runs.past, make([]float64, m.remembered()*runs.Len()-len(runs.past)))
	}
	return runs
}
