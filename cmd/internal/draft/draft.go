// Package draft writes a first problem for a log: one that runs as it is, and says what to edit.
package draft

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/dataset"
	"example.com/planner/internal/binomial"
	"example.com/planner/problem"
)

// Confidence is the level at which a log is said to support a delta. It is solve's default.
const Confidence = 0.99

// Draft is a guessed reading of a log.
type Draft struct {
	Profile *dataset.Profile
	Roles   dataset.Roles
	Schema  dataset.Schema
	// whyResample is the reason for Schema.Resample.
	whyResample string
}

// Guess reads a log's roles, clock and horizon off its profile.
func Guess(ctx context.Context, log *dataset.Log, profile *dataset.Profile) (*Draft, error) {
	d := &Draft{Profile: profile, Roles: profile.Roles()}
	if profile.Horizon() == 0 {
		return nil, fmt.Errorf("%s: most runs have one row, so there is no step; a log needs a row for each step of each run, and a column named run", profile.Name)
	}
	if len(d.Roles.States) == 0 || len(d.Roles.Controls) == 0 {
		return nil, fmt.Errorf("%s: fewer than two columns of numbers vary within runs, and a problem needs a state and a control; see what `planner inspect` reads", profile.Name)
	}
	if n := max(len(d.Roles.States), len(d.Roles.Controls)); n > problem.MaxVariables {
		return nil, fmt.Errorf("%s: it has %d columns that could be states or controls, and the limit is %d; export fewer", profile.Name, n, problem.MaxVariables)
	}
	d.Schema = dataset.Schema{States: d.Roles.States, Controls: d.Roles.Controls, Angles: d.Roles.Angles, Columns: profile.Bookkeeping()}
	if d.chooseClock(); d.Schema.Resample.Size > 0 {
		var err error
		if d.Profile, err = log.Inspect(ctx, d.Schema); err != nil {
			return nil, err
		}
	}
	d.Schema.Horizon = d.Profile.Horizon()
	return d, nil
}

// chooseClock keeps one column to order rows, and resamples where that has gaps or values are missing.
func (d *Draft) chooseClock() {
	p, columns := d.Profile, &d.Schema.Columns
	clock := p.Step
	if clock == nil || p.Time != nil && p.Time.Gaps > 0 && p.Time.Duplicates == 0 {
		clock, columns.Step = p.Time, ""
	} else {
		columns.Time = ""
	}
	missing := 0
	for _, c := range p.Columns {
		if slices.Contains(d.Roles.States, c.Name) || slices.Contains(d.Roles.Controls, c.Name) {
			missing += c.Missing
		}
	}
	switch {
	case clock == nil:
		return
	case clock.Gaps > 0:
		d.whyResample = fmt.Sprintf("Rows lie %.4g to %.4g apart, so runs are put on their usual step", clock.Least, clock.Most)
	case missing > 0:
		d.whyResample = fmt.Sprintf("Missing values (%d) are filled from their neighbours; delete this line to refuse them", missing)
	default:
		return
	}
	columns.Step, columns.Time, d.Schema.Resample.Size = "", clock.Column, clock.Interval
	if short := rounded(clock.Interval, 4); math.Abs(short/clock.Interval-1) < 1e-5 || clock.Gaps > p.Rows/10 {
		d.Schema.Resample.Size = short
	}
}

// LeastDelta is the smallest delta that a log's distinct runs could support at a
// horizon: the exact binomial bound if none failed but those that ended early.
func LeastDelta(p *dataset.Profile, horizon int) float64 {
	distinct := p.Runs - p.DuplicateRuns
	return binomial.Upper(min(p.Shorter(horizon), distinct), distinct, Confidence)
}

// delta is a round figure that leaves room above the least.
func (d *Draft) delta() float64 {
	least := LeastDelta(d.Profile, d.Schema.Horizon)
	for _, delta := range []float64{0.05, 0.1, 0.15, 0.2, 0.3, 0.4} {
		if delta >= 1.8*least {
			return delta
		}
	}
	return 0.5
}
