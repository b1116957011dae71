package planner

import (
	"fmt"
	"math"
	"slices"

	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// candidate is a plan, and what is known of it so far.
type candidate struct {
	replay.Case
	// id is nil for a plan that the planner made itself.
	id *trajectory.ID
	// unfit, if set, counts the cause for which the candidate is set aside.
	unfit *int

	tally replay.Tally
	// The rest is set for finalists only, for each constraint.
	modelError, local, bound []float64
}

// candidates returns the distinct plans on offer, less those outside the problem's bounds.
func (m *Model) candidates(r *Result) ([]*candidate, error) {
	p, plans := r.Problem, m.options.Candidates
	if plans == nil {
		if plans = m.fit.Runs.Set; m.mapper != nil {
			r.Notes = append(r.Notes, fmt.Sprintf("the candidates are the controls of %d runs drawn at random from the log", plans.Len()))
		}
	}
	plans, err := sample.Narrow(plans.Plans(), "candidates", nil, p.Controls, p.Horizon)
	if err != nil {
		return nil, err
	}
	start, list := p.StartState(), sample.FirstOfEach(plans)
	bounds := make([]problem.Interval, len(p.Controls))
	for k, name := range p.Controls {
		bounds[k] = p.Bound(name)
	}
	all := make([]candidate, 0, len(list))
	for _, run := range list {
		if plans.Length(run) < p.Horizon {
			continue
		}
		c := candidate{Case: replay.Case{Start: start, Plan: replay.PlanOf(plans, run, p.Horizon)}, id: &plans.IDs[run]}
		for at, u := range c.Plan {
			bound := bounds[at%len(bounds)]
			if math.IsNaN(u) || math.IsInf(u, 0) {
				return nil, fmt.Errorf("candidate %s has %g for %s at step %d: correct that value", c.id, u, p.Controls[at%len(bounds)], at/len(bounds))
			} else if u < bound[0] || u > bound[1] {
				c.unfit = &r.SetAside.OutsideBounds
			}
		}
		all = append(all, c)
	}
	if r.Candidates = len(all); len(all) == 0 {
		return nil, fmt.Errorf("no candidate lasts for the horizon of %d steps: lower it, or offer longer candidates", p.Horizon)
	}
	candidates := make([]*candidate, len(all))
	for i := range all {
		candidates[i] = &all[i]
	}
	return dropUnfit(candidates), nil
}

// dropUnfit removes the candidates that are set aside, and counts them.
func dropUnfit(candidates []*candidate) []*candidate {
	return slices.DeleteFunc(candidates, func(c *candidate) bool {
		if c.unfit != nil {
			*c.unfit++
		}
		return c.unfit != nil
	})
}

func (c *candidate) cost() float64 { return c.tally.Cost / float64(c.tally.Runs) }

func (c *candidate) costUndefined() bool { return math.IsNaN(c.cost()) || math.IsInf(c.cost(), 0) }

func (c *candidate) risk(constraint int) float64 {
	return c.tally.Fails[constraint] / float64(c.tally.Runs)
}
