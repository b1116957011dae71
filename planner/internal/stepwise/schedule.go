package stepwise

import (
	"slices"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
)

// Schedule says that a reading is held, as an analyser's is. It is renewed only over the steps First + n·Every.
type Schedule struct{ First, Every int }

// scheduleOf returns the schedule that a state keeps in all episodes, or nil if it has none.
func scheduleOf(runs sample.Runs, state int) *Schedule {
	const fewestRuns, fewestRenewals = 8, 3
	if runs.Recordings != nil || runs.Len() < fewestRuns {
		return nil
	}
	var renewals []int
	for t := range runs.Steps {
		if !changes(runs, state, t) {
			continue
		}
		renewals = append(renewals, t)
		n := len(renewals)
		if n > 1 && (t-renewals[n-2] == 1 || t-renewals[n-2] != renewals[1]-renewals[0]) {
			return nil
		}
	}
	if len(renewals) < fewestRenewals || keepsTime(runs, renewals[0]+1) {
		return nil
	}
	return &Schedule{First: renewals[0], Every: renewals[1] - renewals[0]}
}

// changes reports whether a state changes over a step in any run.
func changes(runs sample.Runs, state, step int) bool {
	before, after := runs.State(step, state), runs.State(step+1, state)
	for run := range runs.Len() {
		if step < runs.Length(run) && before[run] != after[run] {
			return true
		}
	}
	return false
}

// keepsTime reports whether a control that varies is the same in all runs at a step between renewals.
// The schedule may then be the logger's own.
func keepsTime(runs sample.Runs, step int) bool {
	for k := range runs.ControlNames {
		column := support.Column(runs.Control, k)
		then := support.Describe(1, func(int) []float64 { return column(step) }, 0)
		if then.Deviation == 0 && support.Describe(runs.Steps, column, 0).Deviation > 0 {
			return true
		}
	}
	return false
}

// readings counts the steps of the first n runs over which the state's reading was renewed.
func (s *search) readings(n int) float64 {
	if s.Schedule == nil {
		return float64(sample.Transitions(s.runs.Set, n))
	}
	count := 0
	for run := range n {
		count += (max(s.runs.Length(run)-s.Schedule.First, 0) + s.Schedule.Every - 1) / s.Schedule.Every
	}
	return float64(count)
}

// sinceRenewal returns the inputs that tell what went on while the state's reading was held, or nil if it is not.
func (s *search) sinceRenewal() []int {
	if s.Schedule == nil {
		return nil
	}
	return slices.DeleteFunc(s.model.histories(s.state), func(j int) bool {
		in := &s.model.Inputs[j]
		earlier := in.Kind == Increment || in.Kind == Lag && !s.model.isLateActuator(j)
		return !earlier || int(in.Amount) >= s.Schedule.Every
	})
}

// renewed returns whether an output's reading may change over this step. A history counts toward the schedule.
func (f *frame) renewed(o *Output) vexpr.Node {
	if o.Schedule == nil {
		return f.Const(1)
	}
	step := f.Step()
	if f.past != nil {
		j := slices.IndexFunc(f.model.Inputs, func(in Input) bool { return in.Kind == Time })
		clock := &f.model.Inputs[j]
		step = f.Add(step, f.Round(f.Scale(clock.Scale, f.Sub(f.past(j), f.Const(clock.Lo)))))
	}
	since, every := f.Sub(step, f.Const(float64(o.Schedule.First))), float64(o.Schedule.Every)
	return f.Eq(since, f.Scale(every, f.Round(f.Scale(1/every, since))))
}
