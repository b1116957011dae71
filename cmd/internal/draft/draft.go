// Package draft writes a first problem for a log: one that runs as it is, and says what to edit.
package draft

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/planner/dataset"
	"example.com/planner/internal/binomial"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// Confidence is the level at which a log is said to support a delta. It is solve's default.
const Confidence = 0.99

// Draft is a guessed reading of a log.
type Draft struct {
	Profile *dataset.Profile
	Roles   dataset.Roles
	Schema  dataset.Schema
	// resampling says why Schema.Resample is set.
	resampling string
	// Fault is why the log cannot be read by the schema, if it cannot. Then cure is a step at which it can be
	// resampled, or 0.
	Fault error
	cure  float64
}

// Guess reads a log's roles, clock and horizon off its profile.
func Guess(ctx context.Context, log *dataset.Log, profile *dataset.Profile) (*Draft, error) {
	d := &Draft{Profile: profile, Roles: profile.Roles()}
	if profile.Horizon() == 0 {
		return nil, fmt.Errorf("%s: most runs have one row, so there is no step; "+
			"a log needs a row for each step of each run, and a column named run", profile.Name)
	}
	if len(d.Roles.States) == 0 || len(d.Roles.Controls) == 0 {
		return nil, fmt.Errorf("%s: fewer than two columns of numbers vary within runs, "+
			"and a problem needs a state and a control; see what `planner inspect` reads", profile.Name)
	}
	if n := max(len(d.Roles.States), len(d.Roles.Controls)); n > problem.MaxVariables {
		return nil, fmt.Errorf("%s: it has %d columns that could be states or controls, and the limit is %d; "+
			"export fewer", profile.Name, n, problem.MaxVariables)
	}
	d.Schema = dataset.Schema{
		States: d.Roles.States, Controls: d.Roles.Controls, Angles: d.Roles.Angles, Degrees: d.Roles.Degrees,
		Columns: profile.Bookkeeping(),
	}
	d.chooseStep()
	if d.Schema.Resample.Size > 0 {
		var err error
		if d.Profile, err = log.Inspect(ctx, d.Schema); err != nil {
			return nil, err
		}
	}
	d.Schema.Horizon = horizon(d.Profile)
	return d, nil
}

const (
	// lostRow is the gap, in usual intervals, from which a row was lost rather than late.
	lostRow = 1.9
	// slowSignal is the interval, in those of the clock, from which a signal has a rate of its own.
	slowSignal = (1 + lostRow) / 2
)

// chooseStep resamples a log that has no step of its own, at that of its slowest signal, so that every step has a
// sample of each. It never does so to fill gaps.
func (d *Draft) chooseStep() {
	p, clock := d.Profile, d.Profile.Time
	if p.Step != nil || clock == nil {
		return
	}
	slowest := clock.Interval
	for _, c := range p.Columns {
		if p.Asynchronous && (slices.Contains(d.Roles.States, c.Name) || slices.Contains(d.Roles.Controls, c.Name)) {
			slowest = max(slowest, c.Interval)
		}
	}
	mostlyUneven := 2*clock.Gaps > p.Rows
	switch {
	case slowest > slowSignal*clock.Interval || p.Asynchronous && mostlyUneven:
		d.resampling = "Signals are logged at their own times, so runs are put on the step of the slowest"
	case clock.Gaps > 0 && clock.Most < lostRow*clock.Interval:
		d.resampling = fmt.Sprintf("Rows lie %.4g to %.4g apart, so runs are put on their usual step",
			clock.Least, clock.Most)
	default:
		return
	}
	d.Schema.Resample.Size = roundStep(slowest, clock, p.Rows)
}

// roundStep shortens a step that is round but for the clock's arithmetic, or only the middle of uneven ones.
func roundStep(step float64, clock *dataset.Clock, rows int) float64 {
	const (
		jitteryOneIn  = 10 // a clock with an uneven step in more than one row of so many
		jitteryDigits = 2
		steadyDigits  = 9
	)
	if jitteryOneIn*clock.Gaps > rows {
		return rounded(step, jitteryDigits)
	}
	return rounded(step, steadyDigits)
}

// Sample returns runs to draft the goal from. If the log cannot be read as drafted, it sets Fault and reads what it
// can: on its usual step, or else in pieces between its outages.
func (d *Draft) Sample(ctx context.Context, log *dataset.Log) (*trajectory.Set, error) {
	runs, err := log.Sample(ctx, d.Profile, d.Schema)
	clock := cmp.Or(d.Profile.Time, d.Profile.Step)
	d.Fault = err
	if err == nil || clock == nil {
		return runs, err
	}
	s := d.Schema
	s.Resample.Size = cmp.Or(s.Resample.Size, roundStep(clock.Interval, clock, d.Profile.Rows))
	runs, err = log.Sample(ctx, d.Profile, s)
	if err == nil {
		d.cure = s.Resample.Size
		d.Profile, err = log.Inspect(ctx, s) // the runs' lengths now count the lost rows
		if err == nil {
			d.Schema.Horizon = horizon(d.Profile)
		}
		return runs, err
	}
	s.Horizon = 1
	if runs, err = log.Sample(ctx, d.Profile, s); err != nil {
		return nil, d.Fault
	}
	return runs, nil
}

const (
	// room is how many times the least delta a draft allows: the bound also pays for the model, and for the choice
	// among plans.
	room = 2.5
	// mostDelta is the highest that is drafted.
	mostDelta = 0.5
)

// isRecording reports whether a log has too few runs to bound the risk of any plan as long as they are, so that only
// shorter stretches of them can.
func isRecording(p *dataset.Profile) bool {
	const fewestStretches = 10 // of the shortest horizon, in a typical run
	tooFew := room*binomial.Upper(0, p.Runs, Confidence) > mostDelta
	return tooFew && p.MedianSteps() >= fewestStretches*recordingHorizons[0]
}

// isAssorted reports whether a log is a few long episodes that went their own ways: they have no common length, and
// there are fewer of them than they have steps. No one plan is likely to carry them all from start to end.
func isAssorted(p *dataset.Profile) bool {
	const long = 50
	common := slices.ContainsFunc(p.Lengths, func(l dataset.Length) bool { return 2*l.Runs > p.Runs })
	return !common && !isRecording(p) && p.Horizon() > max(p.Runs, long)
}

var recordingHorizons = []int{5, 10, 20, 50}

// horizon is the runs' length or, for recordings, the longest of a few that leaves a hundred stretches.
// Assorted episodes get only their first steps.
func horizon(p *dataset.Profile) int {
	const enough, firstSteps = 100, 10
	if isAssorted(p) {
		return firstSteps
	}
	if !isRecording(p) {
		return p.Horizon()
	}
	for _, steps := range slices.Backward(recordingHorizons) {
		if stretches(p, steps) >= enough {
			return steps
		}
	}
	return recordingHorizons[0]
}

// stretches counts those of a horizon's length that fit into the runs without overlapping.
func stretches(p *dataset.Profile, horizon int) (n int) {
	for _, l := range p.Lengths {
		n += l.Runs * (l.Steps / horizon)
	}
	return n
}

// LeastDelta is the smallest delta that a log's distinct runs, or a recording's stretches, could support at a
// horizon: the exact binomial bound if none failed but the runs that ended early.
func LeastDelta(p *dataset.Profile, horizon int) float64 {
	distinct := p.Runs - p.DuplicateRuns
	if isRecording(p) && horizon > 0 && stretches(p, horizon) > p.Runs {
		return binomial.Upper(0, stretches(p, horizon)*distinct/p.Runs, Confidence)
	}
	return binomial.Upper(min(p.Shorter(horizon), distinct), distinct, Confidence)
}

// delta is a round figure that leaves room above the least.
func (d *Draft) delta() float64 {
	least := LeastDelta(d.Profile, d.Schema.Horizon)
	if isAssorted(d.Profile) { // the model's error then outweighs that of the count
		least *= 2
	}
	for _, delta := range []float64{0.05, 0.1, 0.15, 0.2, 0.3, 0.4} {
		if delta >= room*least {
			return delta
		}
	}
	return mostDelta
}
