package audit

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/score"
	"example.com/planner/policy"
	"example.com/planner/trajectory"
)

// match is how closely a run follows one entry.
type match struct {
	entry int
	// followed counts the steps before a control is off by more than the tolerance, or is always if none is.
	followed int
	// gap is the greatest difference until then, as a share of the control's size.
	gap float64
	// control is the first that is off, and wanted the entry's value for it.
	control int
	wanted  float64
}

const always = math.MaxInt

// compare orders matches from the closest.
func (a match) compare(b match) int {
	return cmp.Or(cmp.Compare(b.followed, a.followed), cmp.Compare(a.gap, b.gap))
}

// matcher compares a block's recorded controls with those that each entry gives at the recorded states.
type matcher struct {
	policy    *policy.Mixed
	runs      *trajectory.Set
	tolerance float64
	sizes     []float64
	// steps is how many steps of each run are compared.
	steps int
	// These give the block's column for each of the policy's.
	controls, states, exogenous []int
}

func newMatcher(m *policy.Mixed, runs *trajectory.Set, tolerance float64) (c *matcher, err error) {
	c = &matcher{policy: m, runs: runs, tolerance: tolerance, sizes: controlSizes(m), steps: runs.Steps}
	c.controls, err = score.Columns("control", m.Controls, runs.ControlNames)
	if err != nil || !m.Closed() {
		return c, err
	}
	if c.states, err = score.Columns("state", m.States, runs.StateNames); err != nil {
		return nil, err
	}
	c.exogenous, err = score.Columns("exogenous signal", m.Exogenous, runs.ExogenousNames)
	return c, err
}

// controlSizes returns the largest size of each control, or 1 where that is 0 or unknown.
func controlSizes(m *policy.Mixed) []float64 {
	sizes := make([]float64, len(m.Controls))
	for k := range sizes {
		for _, entry := range m.Mixture {
			for _, u := range entry.U {
				sizes[k] = max(sizes[k], math.Abs(u[k]))
			}
		}
		if m.Closed() && len(m.Limits) > 0 {
			sizes[k] = max(math.Abs(m.Limits[k][0]), math.Abs(m.Limits[k][1]))
		}
		sizes[k] = cmp.Or(sizes[k], 1)
	}
	return sizes
}

// checkable returns how many of a run's steps can be compared: a law's preview must lie within the run.
func (c *matcher) checkable(run int) int {
	length := c.runs.Length(run)
	if len(c.exogenous) == 0 {
		return min(length, c.steps)
	}
	return max(min(length, c.steps, length+1-c.policy.Preview), 0)
}

// closest returns the closest match of each run. keys are the runs' fingerprints.
func (c *matcher) closest(ctx context.Context, keys []uint64) ([]match, error) {
	const chunk = 256
	matches := make([]match, len(keys))
	return matches, par.Chunks(ctx, len(keys), chunk, func(_, lo, hi int) error {
		runner, err := c.policy.NewRunner()
		for run := lo; run < hi && err == nil; run++ {
			matches[run], err = c.closestTo(runner, run, keys[run])
		}
		return err
	})
}

// closestTo draws among entries that match equally well by their weights, since the run is as likely under each.
func (c *matcher) closestTo(runner *policy.Runner, run int, key uint64) (match, error) {
	best, tiedWeight := match{followed: -1}, 0.0
	for j, entry := range c.policy.Mixture {
		candidate, err := c.against(runner, j, run)
		if err != nil {
			return best, fmt.Errorf("run %v: %w", c.runs.IDs[run], err)
		}
		switch candidate.compare(best) {
		case -1:
			best, tiedWeight = candidate, entry.Weight
		case 0:
			tiedWeight += entry.Weight
			if rng.New(key, "tie", j).Float64()*tiedWeight < entry.Weight {
				best = candidate
			}
		}
	}
	return best, nil
}

func (c *matcher) against(runner *policy.Runner, entry, run int) (match, error) {
	controlsAt := func(t int) ([]float64, error) { return c.policy.Mixture[entry].U[t], nil }
	if c.policy.Closed() {
		controlsAt = c.replay(runner.Follow(entry), run)
	}
	result := match{entry: entry, followed: always}
	for t := range c.checkable(run) {
		u, err := controlsAt(t)
		if err != nil {
			return result, fmt.Errorf("step %d: %w", t, err)
		}
		for k, column := range c.controls {
			gap := math.Abs(c.runs.Control(t, column)[run]-u[k]) / c.sizes[k]
			if !(gap <= c.tolerance) {
				return match{entry: entry, followed: t, gap: gap, control: k, wanted: u[k]}, nil
			}
			result.gap = max(result.gap, gap)
		}
	}
	return result, nil
}

// replay returns what shows a law the recorded steps of a run, one by one.
func (c *matcher) replay(law *policy.Run, run int) func(t int) ([]float64, error) {
	var state, exogenous []float64
	return func(t int) ([]float64, error) {
		state, exogenous = state[:0], exogenous[:0]
		for _, column := range c.states {
			state = append(state, c.runs.State(t, column)[run])
		}
		for ahead := range c.policy.Preview + 1 {
			for _, column := range c.exogenous {
				exogenous = append(exogenous, c.runs.Exogenous(t+ahead, column)[run])
			}
		}
		return law.Act(state, exogenous...)
	}
}

// strayError describes a run that follows no entry.
func (c *matcher) strayError(run int, m match) error {
	return fmt.Errorf("run %v is not a run of this policy: at step %d its %s is %.6g, and the nearest entry has %.6g; "+
		"record fresh runs that each follow one drawn entry", c.runs.IDs[run], m.followed,
		c.policy.Controls[m.control], c.runs.Control(m.followed, c.controls[m.control])[run], m.wanted)
}
