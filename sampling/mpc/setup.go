// Package mpc runs the samplers of package sampling on a system: in closed loop,
// where the plan is improved and its first control applied at every step, or once, open loop.
package mpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/dynamics"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/problem"
	"example.com/planner/sampling"
	"example.com/planner/system"
)

// Options set up a controller. A zero field takes the system's Settings, and then the default stated on it.
type Options struct {
	// Method's Samples default to 1024, or 256 where a Simulator or several rollouts make them dear. Its Iterations
	// default to 1, or 4 of half the StepSize if the window covers the whole task. Its Rollouts are noise paths that all
	// samples share. A single one is the model's nominal path, and the default unless the model's equations are random and
	// the task has constraints or the Risk is a CVaR.
	Method sampling.Method
	// Problem, if set, is the task, in place of the system's and of all its Settings.
	Problem *problem.Problem
	// Model is what the controller plans on; by default the system itself. It has the same controls, and its states and
	// signals are the system's, but for hidden ones: the controller keeps those up itself. It may be a learned one.
	Model *system.System

	Steps   int // of a trial; default: the horizon of the Problem, or of the system's task
	Horizon int // the steps planned ahead; default: all, up to 50, or up to 200 if the task has a goal at its end
	Warmup  int // the iterations of the first step; default: 8 times the others, or 4 after a pilot
	Knots   int // of a linear spline over the horizon; default: one at every step

	// Std holds fixed sampling deviations. Any other control's adapts to the search, from a sixth of its range
	// or, if it is unbounded, from what changes the score by a tenth. It stays between 0.01 and 1.5 times that.
	// All are multiplied by StdFactor.
	Std       map[string]float64
	StdFactor float64
	// FirstPlan is where the search starts: a row of controls for each step. The default is Settings.Guess at every
	// step or, for a task with constraints that the window covers, what a pilot search makes of that.
	FirstPlan [][]float64
	// Penalty is what a rollout pays for each way in which it fails, and more the further it misses.
	// The default is Settings.Crash. Failing that, if the window covers a task of equations, a pilot search solves it
	// on the nominal path with and without the constraints, and the penalty is 5 times what they cost.
	// Otherwise it is 200 times the interquartile range of the first costs, which puts the constraints first.
	Penalty float64
	// Precision is that of the rollouts, 32 or 64. The default is 32 where a trial batch shows no loss
	// and the start is within 1000 of the origin.
	Precision int

	// Jumps disturb the plant's controls. The sampler expects them if Method.Jumps says so too.
	Jumps sampling.Jumps
	// Observation, if set, holds the deviation with which each state is measured. The controller then tracks states and
	// hidden parameters with a filter of so many Particles, 2000 by default, and starts each rollout from one of them.
	Observation map[string]float64
	Particles   int

	Trials int // default 1
	Paths  int // the trials whose states and controls are kept
	Seed   uint64
}

// Limits on Options.
const (
	MaxSteps     = 10_000_000
	MaxTrials    = 1_000_000
	MaxParticles = 10_000_000
)

// Setup is a compiled task. It is read-only, and safe for concurrent use.
type Setup struct {
	// Options has every default filled in.
	Options
	System   *system.System
	Settings Settings

	space     sampling.Space
	onGPU     bool
	referee   *refereeProgram
	plant     *dynamics.Stepper
	predictor *dynamics.Stepper // advances the filter's particles
	newSearch func(seed uint64, serial bool, now *situation) (search, error)
	foresee   dynamics.Foresight // nil without a preview

	// shown gives the place of each of the model's variables among the system's, and foreseen
	// that of each of its signals. −1 stands for none. observer is nil if all variables are shown.
	shown, foreseen []int
	observer        *dynamics.Observer
	// remembered names what the task needs of the step before, and rememberedAt
	// gives its places among the system's variables and controls.
	remembered   []string
	rememberedAt []int
}

// By default the first step has the iterations of so many others, and fewer if it starts from a pilot's plan.
const warmupSteps, pilotedWarmupSteps = 8, 4

// Prepare checks the options, fills in their defaults and compiles the task. A Simulator is called with ctx.
func Prepare(ctx context.Context, sys *system.System, o Options) (*Setup, error) {
	s := &Setup{Options: o, System: sys}
	if err := s.chooseTask(); err != nil {
		return nil, err
	}
	if err := s.matchModel(ctx); err != nil {
		return nil, err
	}
	if err := s.chooseSizes(ctx); err != nil {
		return nil, err
	}
	s.referee = s.compileReferee()
	s.plant = sys.StartingAt(s.Problem.Start).Model().Unbounded().NewStepper(ctx)
	if s.inSight() > s.variables() {
		s.foresee = sys.Model().NewForesight(ctx)
	}
	if s.Observation != nil {
		s.predictor = s.Model.Model().Unbounded().NewStepper(ctx)
	}
	if err := s.chooseSpace(ctx); err != nil {
		return nil, err
	}
	warmup := warmupSteps
	if s.wantsPilot() {
		found, err := s.fly(ctx)
		if err != nil {
			return nil, err
		}
		if found {
			warmup = pilotedWarmupSteps
		}
	}
	s.Warmup = cmp.Or(s.Warmup, s.Settings.Warmup, warmup*s.Method.Iterations)
	if err := within("number of warm-up iterations", s.Warmup, 1, MaxSteps); err != nil {
		return nil, err
	}
	return s, s.calibrate(ctx)
}

func (s *Setup) chooseTask() (err error) {
	sys := s.System
	if s.Problem == nil {
		s.Settings, s.Problem, err = SettingsOf(sys)
	} else {
		s.Problem = s.Problem.Clone()
		err = sys.Complete(s.Problem)
	}
	if err != nil {
		return err
	}
	s.Model = cmp.Or(s.Model, sys)
	hasCost := s.Problem.Cost.Running != "" || s.Problem.Cost.Terminal != "" || s.Problem.HasFuncs()
	if !hasCost && len(s.Problem.Constraints) == 0 {
		return fmt.Errorf("the system %s has nothing to optimise; give its task a cost or a constraint", sys.Name)
	}
	s.Steps = cmp.Or(s.Steps, s.Problem.Horizon, sys.Task.Horizon)
	if s.Steps == 0 {
		return errors.New("the task has no horizon; give it one, or give the number of steps")
	}
	s.Problem.Horizon = s.Steps
	return cmp.Or(s.Jumps.Validate(), s.checkJumps(), s.checkObservation())
}

func (s *Setup) checkJumps() error {
	if s.Jumps.Probability > 0 && len(s.Jumps.Std) != len(s.System.Controls) {
		return fmt.Errorf("jumps have %d deviations; give one for each of the controls %v",
			len(s.Jumps.Std), s.System.Controls)
	}
	return nil
}

func (s *Setup) checkObservation() error {
	if s.Observation == nil {
		return nil
	}
	if err := checkValues("state", s.Observation, s.System.States, 0); err != nil {
		return fmt.Errorf("the observation noise: %w", err)
	}
	for _, name := range s.System.States {
		if s.Observation[name] == 0 {
			return fmt.Errorf("the state %q has no observation noise; give every state a deviation above 0", name)
		}
	}
	return nil
}

// ongoing reports whether the window keeps its size to the end of a trial.
func (s *Setup) ongoing() bool { return s.Settings.Steps > 0 }

// wholeTask reports whether the first window reaches the end of the task.
func (s *Setup) wholeTask() bool { return !s.ongoing() && s.Horizon >= s.Steps }

func (s *Setup) chooseSizes(ctx context.Context) (err error) {
	m, given := &s.Method, s.Settings
	rollouts, samples, iterations := 1, 1024, 1
	_, tail := m.Risk.(sampling.CVaR)
	if s.Observation != nil || (tail || len(s.Problem.Constraints) > 0) && random(ctx, s.Model) {
		rollouts = 16
	}
	m.Rollouts = cmp.Or(m.Rollouts, given.Rollouts, rollouts)
	if m.Rollouts > 1 || s.Model.Simulator != nil {
		samples = 256
	}
	s.Horizon = cmp.Or(s.Horizon, given.Horizon, s.defaultHorizon())
	if s.wholeTask() {
		s.Horizon = s.Steps
		iterations, m.StepSize = 4, cmp.Or(m.StepSize, 0.5)
	}
	m.Samples, m.Iterations = cmp.Or(m.Samples, given.Samples, samples), cmp.Or(m.Iterations, given.Iterations, iterations)
	if *m, err = m.Resolved(); err != nil {
		return err
	}
	s.Knots = min(cmp.Or(s.Knots, given.Knots, s.Horizon), s.Horizon)
	s.Trials = cmp.Or(s.Trials, 1)
	s.Particles = cmp.Or(s.Particles, 2000)
	s.StdFactor = cmp.Or(s.StdFactor, 1)
	if s.Precision != 0 && s.Precision != 32 && s.Precision != 64 {
		return fmt.Errorf("the precision is %d; give 32 or 64", s.Precision)
	}
	if !(s.Penalty >= 0) || math.IsInf(s.Penalty, 0) {
		return fmt.Errorf("the penalty is %v; give a finite value above 0", s.Penalty)
	}
	return cmp.Or(
		within("number of steps", s.Steps, 1, MaxSteps),
		within("horizon", s.Horizon, 1, sampling.MaxValues/m.Samples/len(s.System.Controls)),
		within("number of knots", s.Knots, min(2, s.Horizon), s.Horizon),
		within("number of trials", s.Trials, 1, MaxTrials), within("number of particles", s.Particles, 2, MaxParticles))
}

// defaultHorizon looks far ahead only for a goal, since a long plan is harder to sample well.
func (s *Setup) defaultHorizon() int {
	p := s.Problem
	if p.Cost.Terminal != "" && p.Cost.Terminal != "0" || p.Cost.TerminalFunc != nil ||
		slices.ContainsFunc(p.Constraints, func(c problem.Constraint) bool { return len(c.Reach) > 0 }) {
		return min(s.Steps, 200)
	}
	return min(s.Steps, 50)
}

func within(what string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("the %s is %d; give %d to %d", what, value, least, most)
	}
	return nil
}

// random reports whether a system's equations hold noise or hidden parameters.
func random(ctx context.Context, sys *system.System) bool {
	if sys.Simulator != nil || sys.Model().Nominal {
		return false
	}
	g := vexpr.NewGraph()
	x, u := g.Inputs(len(sys.Variables()), vexpr.Fixed), g.Inputs(len(sys.Controls), vexpr.Fixed)
	next := sys.Model().Begin(ctx, g, vexpr.PerGroup).Step(x, u, g.Step())
	return slices.ContainsFunc(next, func(n vexpr.Node) bool { return g.Axes(n)&vexpr.PerGroup != 0 })
}
