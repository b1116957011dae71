package mpc

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/planner/device"
	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Run prepares a controller and measures it in closed loop.
func Run(ctx context.Context, sys *system.System, o Options) (*Result, error) {
	s, err := Prepare(ctx, sys, o)
	if err != nil {
		return nil, err
	}
	return s.Run(ctx)
}

// Run measures the Controller in closed loop.
func (s *Setup) Run(ctx context.Context) (*Result, error) {
	return s.RunWith(ctx, func(seed uint64, serial bool) (Actor, error) { return s.NewController(ctx, seed, serial) })
}

// RunWith measures another Actor on the same plant, with the same noise and scoring.
// A serial actor should keep to one goroutine.
func (s *Setup) RunWith(ctx context.Context, newActor func(seed uint64, serial bool) (Actor, error)) (*Result, error) {
	ctx = device.With(ctx, device.CPU) // for the plant; Prepare has settled where the rollouts run
	result, err := Repeat(ctx, s.Trials, func(ctx context.Context, trial int, serial bool) (Trial, error) {
		actor, err := newActor(rng.Key(s.Seed, "controller", trial), serial)
		if err != nil {
			return Trial{}, err
		}
		return s.play(ctx, actor, trial)
	})
	if err != nil {
		return nil, err
	}
	m := s.Method
	result.Problem, result.Estimate = s.Problem, s.estimate(result)
	result.Used = Used{
		System: s.System.Name, Family: m.Family, Weighting: fmt.Sprint(m.Weighting),
		Samples: m.Samples, Rollouts: m.Rollouts, Horizon: s.Horizon,
		Iterations: m.Iterations, Warmup: s.Warmup, Steps: s.Steps,
		Std: s.Std, Penalty: s.Penalty, Precision: s.Precision, Seed: s.Seed,
	}
	if s.Model.Name != s.System.Name {
		result.Model = s.Model.Name
	}
	for k, name := range s.System.Controls {
		if s.space.MaxStd[k] > 0 {
			result.Adapted = append(result.Adapted, name)
		}
	}
	return result, nil
}

// episode is the plant's side of a trial.
type episode struct {
	*Setup
	actor   Actor
	plant   *dynamics.Plant
	referee *referee
	random  *rand.Rand
	noise   []float64
	// future holds the signals from step 1 on, if there is a preview.
	future []float64

	x, measured, u, disturbed, next []float64
	xs, us, nexts                   trajectory.Batch // views of x, disturbed and next
}

func (s *Setup) newEpisode(ctx context.Context, actor Actor, trial int) (e *episode, err error) {
	n, m := s.variables(), len(s.System.Controls)
	e = &episode{
		Setup: s, actor: actor, referee: s.referee.newReferee(),
		random: rng.New(s.Seed, "plant", trial), noise: s.observationNoise(),
		x: make([]float64, n), measured: make([]float64, s.inSight()), next: make([]float64, n),
		u: make([]float64, m), disturbed: make([]float64, m),
	}
	e.xs, e.us, e.nexts = columns(e.x), columns(e.disturbed), columns(e.next)
	run := dynamics.Runs{Seed: rng.Key(s.Seed, "plant"), First: trial, Count: 1}
	e.plant, err = s.plant.Begin(ctx, e.xs, run)
	if err == nil {
		e.future, err = s.futureOf(ctx, run, s.Steps)
	}
	return e, err
}

// futureOf returns the rows of signals, from step 1 on, that the previews of so many steps of one run show.
func (s *Setup) futureOf(ctx context.Context, run dynamics.Runs, steps int) ([]float64, error) {
	if s.foresee == nil {
		return nil, nil
	}
	signals, err := s.foresee(ctx, run, steps+s.Problem.Preview)
	return signals.X[len(signals.StateNames):], err
}

func (e *episode) crashed() bool { return e.Settings.Crash > 0 && e.referee.strayed }

func (e *episode) step(ctx context.Context, t int) error {
	if e.crashed() || slices.ContainsFunc(e.x, notFinite) { // the run stays where it is
		copy(e.next, e.x)
		clear(e.u)
	} else if err := e.move(ctx, t); err != nil {
		return err
	}
	err := e.referee.watch(ctx, e.x, e.u, e.next, t)
	copy(e.x, e.next)
	return err
}

func (e *episode) move(ctx context.Context, t int) error {
	copy(e.measured, e.x)
	if e.future != nil {
		copy(e.measured[len(e.x):], e.future[t*len(e.System.Signals()):])
	}
	for k, std := range e.noise {
		e.measured[k] += std * e.random.NormFloat64()
	}
	if err := e.actor.Act(ctx, e.u, e.measured, t); err != nil {
		return err
	}
	copy(e.disturbed, e.u)
	if e.Jumps.Probability > 0 && e.random.Float64() < e.Jumps.Probability {
		for k, std := range e.Jumps.Std {
			e.disturbed[k] += std * e.random.NormFloat64()
		}
	}
	return e.plant.Step(ctx, e.nexts, e.xs, e.us, t)
}

func (s *Setup) play(ctx context.Context, actor Actor, trial int) (Trial, error) {
	e, err := s.newEpisode(ctx, actor, trial)
	if err != nil {
		return Trial{}, err
	}
	var path *trajectory.Set // of one run, so its rows are contiguous
	if trial < s.Paths {
		path = trajectory.NewSet(s.System.Variables(), s.System.Controls, 1, s.Steps)
		path.IDs[0] = trajectory.IntID(int64(trial))
		copy(path.X, e.x)
	}
	for t := range s.Steps {
		if err := e.step(ctx, t); err != nil {
			return Trial{}, err
		}
		if path != nil {
			copy(path.U[t*len(e.u):], e.u)
			copy(path.X[(t+1)*len(e.x):], e.x)
		}
		progress.Report(ctx, "controlling", t+1, s.Steps)
	}
	if path != nil {
		path = s.System.Path(path, s.Problem)
	}
	return e.outcome(path), nil
}

func (e *episode) outcome(path *trajectory.Set) Trial {
	r := e.referee
	trial := Trial{Cost: r.running + r.verdict[terminalCost], Failed: r.failed(), Health: e.actor.Health(), Path: path}
	if e.crashed() {
		trial.Cost += e.Settings.Crash
	}
	if slices.ContainsFunc(e.x, notFinite) {
		trial.Cost = math.NaN()
	}
	trial.Success = !trial.Failed && r.held >= min(cmp.Or(e.Settings.Success.Hold, 1), e.Steps)
	trial.Final = map[string]float64{}
	for k, name := range e.System.States {
		if e.System.Scenarios() == 0 || !slices.Contains(e.System.Hidden, name) {
			trial.Final[name] = e.x[k]
		}
	}
	if c, ok := e.actor.(*Controller); ok {
		trial.Estimates, trial.Outside = c.Estimates(), c.leftData()
	}
	return trial
}
