package system

import (
	"context"
	"fmt"
	"math/rand/v2"

	"example.com/planner/device"
	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/internal/score"
	"example.com/planner/policy"
	"example.com/planner/trajectory"
)

// Runs names a batch: the runs First to First+Count-1 of a seed.
type Runs struct {
	Seed         uint64
	First, Count int
}

// Rand returns the generator of the batch's i-th run, for a controller's own draws.
func (r Runs) Rand(i int) *rand.Rand { return rng.New(r.Seed, "controller", r.First+i) }

// Controller begins a batch of runs. It is called concurrently, for different batches.
type Controller func(runs Runs) Actor

// Actor sets the controls u from the states x, both in the system's order. It is called for t = 0, 1, ... in turn.
type Actor func(ctx context.Context, u, x trajectory.Batch, t int) error

// replay returns the controller that follows the plan picked for each run. plans has the system's controls.
func replay(plans *trajectory.Set, pick func(runs Runs, i int) int) Controller {
	return func(runs Runs) Actor {
		picked := make([]int, runs.Count)
		for i := range picked {
			picked[i] = pick(runs, i)
		}
		return func(_ context.Context, u, _ trajectory.Batch, t int) error {
			for k, column := range u.Cols {
				of := plans.Control(t, k)
				for i, plan := range picked {
					column[i] = of[plan]
				}
			}
			return nil
		}
	}
}

// drawEntry picks a policy's entry for a run.
func drawEntry(m *policy.Mixed) func(Runs, int) int {
	return func(runs Runs, i int) int {
		return m.Pick(float64(rng.Mix(rng.Mix(^runs.Seed)+uint64(runs.First+i))>>11) / (1 << 53))
	}
}

// Entries returns the control sequences of a policy as a set of plans.
func Entries(m *policy.Mixed) *trajectory.Set {
	plans := trajectory.NewSet(nil, m.Controls, len(m.Mixture), m.Horizon())
	for i, entry := range m.Mixture {
		for t, row := range entry.U {
			for k, v := range row {
				plans.Control(t, k)[i] = v
			}
		}
	}
	return plans
}

// arrange returns the first steps of some plans, with the controls in the system's order.
func (s *System) arrange(plans *trajectory.Set, steps int) (*trajectory.Set, error) {
	if _, err := score.Columns("control", plans.ControlNames, s.Controls); err != nil {
		return nil, fmt.Errorf("the controls are not those of the system %s: %w", s.Name, err)
	}
	at, err := score.Columns("control", s.Controls, plans.ControlNames)
	if err != nil {
		return nil, fmt.Errorf("the system %s needs all of the controls %v, but only %v are given", s.Name, s.Controls, plans.ControlNames)
	}
	for i := range plans.Len() {
		if n := plans.Length(i); n < steps {
			return nil, fmt.Errorf("the control sequence %v has %d steps, but %d are needed; shorten the horizon", plans.IDs[i], n, steps)
		}
	}
	out := trajectory.NewSet(nil, s.Controls, plans.Len(), steps)
	for t := range steps {
		for k := range at {
			copy(out.Control(t, k), plans.Control(t, at[k]))
		}
	}
	return out, nil
}

// simulate records a batch of runs under a controller, hidden states included.
func (s *System) simulate(ctx context.Context, stepper *dynamics.Stepper, c Controller, runs Runs, steps int) (*trajectory.Set, error) {
	set := trajectory.NewSet(s.States, s.Controls, runs.Count, steps)
	for i := range set.IDs {
		set.IDs[i] = trajectory.IntID(int64(runs.First + i))
	}
	x := set.States(0)
	plant, err := stepper.Begin(ctx, x, dynamics.Runs(runs))
	if err != nil {
		return nil, err
	}
	act := c(runs)
	for t := range steps {
		u, next := set.Controls(t), set.States(t+1)
		if err := act(ctx, u, x, t); err != nil {
			return nil, err
		}
		if err := plant.Step(ctx, next, x, u, t); err != nil {
			return nil, err
		}
		x = next
	}
	return set, nil
}

// inBatches cuts runs into batches of a size that does not depend on the number of threads,
// makes a few at a time in parallel, and hands them to use in order, until it returns false.
func inBatches[T any](ctx context.Context, all Runs, valuesPerRun int, build func(Runs) (T, error), use func(Runs, T) bool) error {
	values, most := 1<<21, 1024
	if device.From(ctx) == device.GPU {
		most = 1 << 15 // each step of a batch is a round trip
	}
	size := min(max(values/valuesPerRun, 1), most)
	batch := func(i int) Runs { return Runs{all.Seed, all.First + i*size, min(size, all.Count-i*size)} }
	for done, total := 0, (all.Count+size-1)/size; done < total; {
		built, err := par.Map(ctx, min(2*par.Workers(), total-done), func(i int) (T, error) { return build(batch(done + i)) })
		if err != nil {
			return err
		}
		for _, b := range built {
			if !use(batch(done), b) {
				return nil
			}
			done++
		}
	}
	return nil
}

func (s *System) valuesPerRun(steps int) int { return (steps + 1) * (len(s.States) + len(s.Controls)) }
