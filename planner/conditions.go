package planner

import (
	"context"
	"slices"

	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/sample"
	"example.com/planner/planner/internal/support"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// conditions is what turns logged scenarios into those of one problem.
// It is plain data, so that it can travel to a shard.
type conditions struct {
	Start      model.Start
	Forecast   *trajectory.Set
	Region     *support.Region
	StopAtGoal bool
	Seed       uint64
}

func (c conditions) task(learned model.Model, p *problem.Problem, runs sample.Runs) *replay.Task {
	t := &replay.Task{
		Problem: p, Model: learned, Region: c.Region, Logged: runs.ExogenousNames, StopAtGoal: c.StopAtGoal,
		Remembers: runs.Recordings != nil,
	}
	history := c.Start.History
	if history == nil || history.Steps == 0 {
		return t
	}
	t.Remembers, t.Before = true, map[string]float64{}
	last := history.Steps - 1
	for k, name := range history.StateNames {
		t.Before[name] = history.State(last, k)[0]
	}
	for k, name := range history.ControlNames {
		t.Before[name] = history.Control(last, k)[0]
	}
	for k, name := range history.ExogenousNames {
		t.Before[name] = history.Exogenous(last, k)[0]
	}
	return t
}

// situate returns the scenarios of some runs for a task's horizon, start and exogenous signals.
func (c conditions) situate(
	ctx context.Context, t *replay.Task, s *model.Scenarios, runs sample.Runs, how replay.Continuation,
) (*model.Scenarios, error) {
	s = replay.Extended(s, runs, t.Problem.Horizon, how)
	s, err := t.Model.Situate(ctx, s, c.Start)
	if err != nil {
		return nil, err
	}
	return t.Signalled(s, c.Forecast), nil
}

func withLost(s *model.Scenarios, runs []int) *model.Scenarios {
	out := *s
	out.Lost = slices.Clone(s.Lost)
	for _, run := range runs {
		out.Lost[run] = 1
	}
	return &out
}
