package score

import "example.com/planner/problem"

// goals follows a run's progress through the reach regions.
type goals struct {
	*Scorer
	// For each constraint, visited says whether the run has been in all its regions that have steps of
	// their own before this step, and visits whether it has by the end of this step.
	visited, visits []node
	// stopped says that the run stopped at its goal before this step, and stops that it has by its end.
	stopped, stops node
}

func (s *Scorer) trackGoals(from, to []node) goals {
	g := s.g
	state := goals{Scorer: s, stopped: g.Const(0), stops: g.Const(0)}
	for _, c := range s.p.Constraints {
		visited, visits := g.Const(1), g.Const(1)
		for _, r := range c.Reach {
			if r.Steps == nil {
				continue
			}
			before := g.Carry(g.Const(0))
			after := g.Or(before, s.visits(r, from, to))
			g.Next(before, after)
			visited, visits = g.And(visited, before), g.And(visits, after)
		}
		state.visited, state.visits = append(state.visited, visited), append(state.visits, visits)
	}
	if !s.StopAtGoal || !HasGoal(s.p) {
		return state
	}
	met := g.Const(1)
	for i := range s.p.Constraints {
		met = g.And(met, g.Not(state.missed(i, to, s.after(g.Step()), state.visits)))
	}
	state.stopped = g.Carry(g.Const(0))
	state.stops = g.Or(state.stopped, met)
	g.Next(state.stopped, state.stops)
	return state
}

// visits returns whether the step between two rows is in a region during its window.
func (s *Scorer) visits(r problem.Region, from, to []node) node {
	inside := s.g.Const(0)
	for _, look := range s.looks(r, from, to, s.g.Step()) {
		inside = s.g.Or(inside, s.g.When(look.open, func() node { return s.Inside(r, look.row, look.step) }))
	}
	return inside
}

// missed returns whether a run that ends at a row has missed one of a constraint's reach regions.
func (s goals) missed(constraint int, row []node, t node, visited []node) node {
	g, reach := s.g, s.p.Constraints[constraint].Reach
	reached := g.And(visited[constraint], g.IsFinite(s.probe(row, unshaped(reach))))
	for _, r := range reach {
		if r.Steps == nil {
			reached = g.And(reached, s.Inside(r, row, t))
		}
	}
	return g.Not(reached)
}

// HasGoal reports whether any constraint has a region to reach.
func HasGoal(p *problem.Problem) bool {
	for _, c := range p.Constraints {
		if len(c.Reach) > 0 {
			return true
		}
	}
	return false
}
