package dp

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/policy"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// learnUnder is learn for a problem on which a policy may be given. It returns that policy's parts too, or nil.
func learnUnder(ctx context.Context, runs trajectory.Source, p *problem.Problem, o ReachOptions) (w *world, mix []pilot, err error) {
	steps := 0
	switch {
	case o.Plans != nil && o.Feedback != nil, o.Actions != nil && (o.Plans != nil || o.Feedback != nil):
		return nil, nil, errors.New("give one policy, or a list of actions, but not both")
	case o.Plans != nil:
		if mix, err = openLoop(o.Plans, p); err == nil {
			steps = o.Plans.Horizon()
		}
	case o.Feedback != nil:
		steps = o.Feedback.memory.problem.Horizon
		mix, err = closedLoop(o.Feedback, p)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the policy does not suit the problem: %w", err)
	}
	if mix != nil && p.Horizon > steps {
		return nil, nil, fmt.Errorf("the horizon is %d but the policy has only %d steps: lower it", p.Horizon, steps)
	}
	p = p.Clone()
	p.Horizon = cmp.Or(p.Horizon, steps)
	w, err = learn(ctx, runs, p, o.Seed)
	return w, mix, err
}

func openLoop(m *policy.Mixed, p *problem.Problem) (mix []pilot, err error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	at, err := score.Columns("control", p.Controls, m.Controls)
	for _, e := range m.Mixture {
		mix = append(mix, pilot{e.Weight, func(g *vexpr.Graph, state []node) []node {
			return g.Call(func(b *vexpr.Block) error {
				for j, from := range at {
					simd.Fill(b.Out[j], e.U[min(b.Step, len(e.U)-1)][from])
				}
				return nil
			}, len(at), state[0])
		}})
	}
	return mix, err
}

func closedLoop(f *Policy, p *problem.Problem) (mix []pilot, err error) {
	states, statesErr := score.Columns("state", f.States, p.States)
	controls, controlsErr := score.Columns("control", p.Controls, f.Controls)
	permute := func(nodes []node, at []int) (picked []node) {
		for _, k := range at {
			picked = append(picked, nodes[k])
		}
		return picked
	}
	for _, e := range f.entries {
		mix = append(mix, pilot{e.Weight, func(g *vexpr.Graph, state []node) []node {
			_, u := f.memory.observe(g, permute(state, states), e.Law.drive(nil))
			return permute(u, controls)
		}})
	}
	return mix, cmp.Or(statesErr, controlsErr)
}
