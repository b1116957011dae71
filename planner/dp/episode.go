package dp

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"example.com/planner/internal/policyfile"
	"example.com/planner/trajectory"
)

// Episode is one run of a policy.
type Episode struct {
	act    func(ctx context.Context, u, x trajectory.Batch, t int) error
	policy *Policy
	step   int
}

// Start draws the law for one run. Draw once, before the run starts: the risks
// hold for the mixture, not for its likeliest law.
func (p *Policy) Start(r *rand.Rand) *Episode {
	return &Episode{act: p.Begin([]float64{r.Float64()}), policy: p}
}

// Act returns the next controls, given the state in the order of States. Call it once at each step.
func (e *Episode) Act(x []float64) ([]float64, error) {
	if len(x) != len(e.policy.States) || !finite(x) {
		return nil, fmt.Errorf("the state is %v: it must be a number for each of %v", x, e.policy.States)
	}
	u := make([]float64, len(e.policy.Controls))
	if err := e.act(context.Background(), trajectory.Batch{Cols: columnsOf(u, 1)}, trajectory.Batch{Cols: columnsOf(x, 1)}, e.step); err != nil {
		return nil, err
	}
	e.step++
	return u, nil
}

// Begin starts many runs at once, each with the law that its uniform number in [0, 1)
// selects. The function returned sets the controls u from the states x, for t = 0, 1, ... in turn.
func (p *Policy) Begin(uniforms []float64) func(ctx context.Context, u, x trajectory.Batch, t int) error {
	followers := make([]follower, len(p.entries))
	for run, uniform := range uniforms {
		picked := policyfile.Pick(p.entries, entry.weight, uniform)
		followers[picked].runs = append(followers[picked].runs, run)
	}
	var scratch workspace
	return func(ctx context.Context, u, x trajectory.Batch, t int) error {
		if horizon := p.memory.problem.Horizon; t >= horizon {
			return fmt.Errorf("the policy ends after %d steps", horizon)
		}
		for i := range followers {
			if f := &followers[i]; len(f.runs) > 0 {
				if err := f.act(ctx, p, p.entries[i].Law[t], &scratch, u, x, t); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// follower holds the runs that drew one law, with their last state, memory and controls.
type follower struct {
	runs       []int
	x, held, u [][]float64
}

func (f *follower) act(ctx context.Context, p *Policy, r *rule, scratch *workspace, u, x trajectory.Batch, t int) (err error) {
	const tile = 256
	n := len(f.runs)
	now := columnsOf(make([]float64, len(x.Cols)*n), n)
	for k, column := range now {
		for i, run := range f.runs {
			column[i] = x.Cols[k][run]
		}
	}
	if t == 0 {
		f.held, f.u = p.memory.initialColumns(n), columnsOf(make([]float64, len(u.Cols)*n), n)
	} else if f.held, err = p.updater.after(ctx, f.held, f.x, f.u, now, t-1); err != nil {
		return err
	}
	f.x = now
	state := slices.Concat(f.x, f.held)
	for lo := 0; lo < n; lo += tile {
		r.act(scratch, f.u, state, lo, min(lo+tile, n))
	}
	for j, column := range f.u {
		for i, run := range f.runs {
			u.Cols[j][run] = column[i]
		}
	}
	return nil
}
