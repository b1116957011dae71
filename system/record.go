package system

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
	"example.com/planner/trajectory"
)

// recorder simulates a batch of a log's runs.
type recorder func(ctx context.Context, runs Runs) (*trajectory.Set, error)

// recorder returns the fastest one that suits the system. A Simulator is called with ctx.
func (l *Log) recorder(ctx context.Context) recorder {
	s, newRecorder := l.system, l.inScans
	if s.Simulator != nil || s.Logging.Controller != nil || l.reacts {
		newRecorder = l.stepByStep
	}
	record := newRecorder(ctx)
	return func(ctx context.Context, runs Runs) (*trajectory.Set, error) {
		set, err := record(ctx, runs)
		if err != nil {
			return nil, err
		}
		return set, s.checkFinite(set)
	}
}

// afresh returns the runs on which an open-loop log replays the controls of r.
func (r Runs) afresh() Runs { return Runs{rng.Key(r.Seed, "replay"), r.First, r.Count} }

func (l *Log) inScans(ctx context.Context) recorder {
	s, states, signals := l.system, l.system.Logged(), l.system.Signals()
	var choose, record *dynamics.Recorder
	switch {
	case l.given != nil:
		record = s.model.NewRecorder(ctx, nil, states, signals)
	case l.replayed:
		choose = s.model.NewRecorder(ctx, s.law(), nil, nil)
		record = s.model.NewRecorder(ctx, nil, states, signals)
	default:
		record = s.model.NewRecorder(ctx, s.law(), states, signals)
	}
	return func(ctx context.Context, runs Runs) (_ *trajectory.Set, err error) {
		set := runs.newSet(states, s.Controls, l.Steps)
		set.AddExogenous(signals)
		if l.given != nil {
			act := l.given(runs)
			for t := 0; t < set.Steps && err == nil; t++ {
				err = act(ctx, set.Controls(t), trajectory.Batch{}, t)
			}
		} else if l.replayed {
			err = choose.Record(ctx, set, dynamics.Runs(runs))
			runs = runs.afresh()
		}
		if err != nil {
			return nil, err
		}
		return set, record.Record(ctx, set, dynamics.Runs(runs))
	}
}

func (l *Log) stepByStep(ctx context.Context) recorder {
	s, steps := l.system, l.Steps
	stepper := s.model.NewStepper(ctx)
	controller := l.given
	if controller == nil {
		controller = s.logging
	}
	return func(ctx context.Context, runs Runs) (*trajectory.Set, error) {
		set, err := s.simulate(ctx, stepper, controller, runs, steps)
		if err == nil && l.replayed {
			set, err = s.simulate(ctx, stepper, replay(set, func(_ Runs, i int) int { return i }), runs.afresh(), steps)
		}
		if err != nil {
			return nil, err
		}
		return parted(set, s.Logged(), s.Signals()), nil
	}
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// checkFinite names the earliest value of some runs that is not finite.
func (s *System) checkFinite(set *trajectory.Set) error {
	if isFinite(simd.Sum(set.X) + simd.Sum(set.W) + simd.Sum(set.U)) {
		return nil
	}
	first := func(values []float64, names []string) (int, error) {
		i := slices.IndexFunc(values, func(v float64) bool { return !isFinite(v) })
		if i < 0 {
			return math.MaxInt, nil
		}
		column, run := i/set.Len(), i%set.Len()
		step, name := column/len(names), names[column%len(names)]
		return step, fmt.Errorf("the system %s gave %s = %v in run %v at step %d; "+
			"check its equations, or shorten their time step", s.Name, name, values[i], set.IDs[run], step)
	}
	stateStep, stateErr := first(set.X, set.StateNames)
	if signalStep, err := first(set.W, set.ExogenousNames); signalStep <= stateStep {
		stateStep, stateErr = signalStep, err
	}
	if controlStep, err := first(set.U, set.ControlNames); controlStep < stateStep {
		return err
	}
	return stateErr
}
