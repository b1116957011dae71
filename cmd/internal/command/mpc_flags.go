package command

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/internal/spell"
	"example.com/planner/sampling"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

type mpcFlags struct {
	system                systemChoice
	learned               learnedFlags
	large                 largeFlags
	report                reportFlags
	problem, method       string
	nominal               bool
	std, jumpStd, observe []string
	tune, tuneTrials      int

	// given holds the options that flags set directly.
	given                                  mpc.Options
	temperature, elite, r, sharpness, cvar float64
	scale                                  string
	sloped                                 bool
}

func mpcMethods() []string { return append(sampling.PresetNames(), "admm") }

func addMPCFlags(cmd *cobra.Command) *mpcFlags {
	f, flags := new(mpcFlags), cmd.Flags()
	o, m := &f.given, &f.given.Method
	flags.SortFlags = false
	f.system.flags(cmd)
	flags.StringVar(&f.method, "method", "mppi", "mppi, cem, ss, vo, tvi, rs3, jump or admm")
	flags.StringVar((*string)(&m.Family), "family", "gaussian", "gaussian, gmm or stein")
	flags.IntVar(&m.Samples, "samples", 0,
		"plans drawn per iteration (default: the system's, or 1024; 256 where they are costly)")
	flags.IntVar(&o.Horizon, "horizon", 0, "steps planned ahead (default: the system's, or all up to 50)")
	flags.IntVar(&m.Iterations, "iterations", 0, "iterations per control step")
	flags.IntVar(&o.Steps, "steps", 0, "control steps per trial (default: the task's)")
	flags.IntVar(&o.Trials, "trials", 1, "closed-loop runs")
	cli.SeedFlag(cmd, &o.Seed)
	flags.IntVar(&f.tune, "tune", 0, "first try this many settings of the weights and deviations, on other seeds")
	flags.IntVar(&f.tuneTrials, "tune-trials", 4, "trials per setting tried")

	cli.InputFlag(cmd, &f.problem, "problem", "a problem file, in place of the system's task and mpc section")
	f.learned.add(cmd, "plan on this saved model or other system, which --set does not change; "+
		"without --system a saved model is acted on too")
	flags.BoolVar(&f.nominal, "nominal", false, "plan on the model without its noise, at its mean parameters")
	flags.IntVar(&m.Rollouts, "rollouts", 0, "noise paths per plan; 1 is the nominal path")
	flags.Float64Var(&f.cvar, "cvar", 0, "score a plan by the CVaR at this level, in place of the mean (rs3: 0.9)")
	flags.Float64Var(&o.Penalty, "penalty", 0, "cost of breaking a constraint (default: from the scale of the cost)")
	flags.StringSliceVar(&f.observe, "observe", nil,
		"measure the states with this noise, and filter them: one value, or name=value,...")
	flags.IntVar(&o.Particles, "particles", 2000, "of the filter")
	flags.Float64Var(&o.Jumps.Probability, "jump-probability", 0, "chance per step that a jump hits the plant's controls")
	flags.StringSliceVar(&f.jumpStd, "jump-std", nil, "deviation of a jump: one value, or name=value,...")

	flags.StringSliceVar(&f.std, "std", nil,
		"a fixed sampling deviation: one value, or name=value,... (default: it adapts)")
	flags.Float64Var(&f.temperature, "temperature", 0,
		"of mppi, vo, rs3 and jump; for tvi it selects the form with a temperature")
	flags.Float64Var(&f.elite, "elite", 0, "share of samples in the elite of cem, ss and tvi")
	flags.Float64Var(&f.r, "r", 0, "deformation of tvi, above 1")
	flags.Float64Var(&f.sharpness, "sharpness", 0, "of the soft elite of ss")
	flags.BoolVar(&f.sloped, "sloped", false, "use the sloped soft elite for ss")
	flags.StringVar(&f.scale, "scale", "", "unit of the temperature or sharpness: elite, range or none")
	flags.StringVar((*string)(&m.Covariance), "covariance", "fixed", "fixed, natural or gradient")
	flags.Float64Var(&m.StepSize, "step-size", 0, "share of each update that is taken")
	flags.BoolVar(&m.Truncated, "truncated", false,
		"draw from the normal truncated to the bounds, in place of clamping (rs3: true)")
	flags.BoolVar(&m.Unchecked, "unchecked", false,
		"leave out the check of the averaged plan and the damping of stein, as published")
	flags.IntVar(&m.Components, "components", 4, "of gmm, or particles of stein")
	flags.Float64Var(&m.Likelihood.Weight, "likelihood", 0, "weight of MPPI's likelihood-ratio term")
	flags.IntVar(&o.Knots, "knots", 0, "sample a linear spline with this many knots")
	flags.IntVar(&o.Warmup, "warmup", 0, "iterations of the first step")
	flags.IntVar(&o.Precision, "precision", 0, "of the rollouts, 32 or 64 (default: 32 where it loses nothing)")
	cli.Complete(cmd, "method", mpcMethods()...)
	cli.Complete(cmd, "family", "gaussian", "gmm", "stein")
	return f
}

// check refuses what is wrong whatever the system. In Options 0 asks for the default, so a typed 0 would be lost.
func (f *mpcFlags) check(cmd *cobra.Command) error {
	if !slices.Contains(mpcMethods(), f.method) {
		return cli.Usagef("--method: %v", spell.Unknown("method", f.method, mpcMethods()))
	}
	for _, name := range []string{
		"samples", "horizon", "iterations", "steps", "trials", "tune", "tune-trials", "rollouts",
		"penalty", "particles", "step-size", "components", "knots", "warmup", "precision",
	} {
		flag := cmd.Flags().Lookup(name)
		if value, _ := strconv.ParseFloat(flag.Value.String(), 64); flag.Changed && !(value > 0) {
			return cli.Usagef("--%s is %s; give a value above 0", name, flag.Value)
		}
	}
	if (f.given.Jumps.Probability != 0) != (f.jumpStd != nil) {
		return cli.Usagef("jumps need both --jump-probability and --jump-std")
	}
	return nil
}

// warnOfIdleFlags names the flags that had no effect without another.
func (f *mpcFlags) warnOfIdleFlags(cmd *cobra.Command, r *mpc.Result) {
	fixedGaussian := r.Family == sampling.Gaussian && f.given.Method.Covariance == sampling.Fixed
	for _, flag := range []struct {
		name, needs string
		idle        bool
	}{
		{"components", "--family gmm or stein", r.Family == sampling.Gaussian},
		{"truncated", "the gaussian family with a fixed covariance", !fixedGaussian},
		{"cvar", "a random model and several --rollouts", r.Rollouts == 1},
		{"particles", "--observe", f.observe == nil},
		{"tune-trials", "--tune", f.tune == 0},
	} {
		if flag.idle && cmd.Flags().Changed(flag.name) {
			cli.Warnf(cmd, "--%s had no effect: it needs %s", flag.name, flag.needs)
		}
	}
}

// sampler returns the named preset, changed by the flags.
func (f *mpcFlags) sampler(cmd *cobra.Command, preset string) (sampling.Method, error) {
	m, err := sampling.Preset(preset)
	if err != nil {
		return m, err
	}
	given := f.given.Method
	m.Family = given.Family
	m.Components = given.Components
	m.Covariance = given.Covariance
	m.StepSize = given.StepSize
	m.Likelihood = given.Likelihood
	m.Samples = cmp.Or(given.Samples, m.Samples)
	m.Rollouts = cmp.Or(given.Rollouts, m.Rollouts)
	m.Iterations = cmp.Or(given.Iterations, m.Iterations)
	m.Unchecked = given.Unchecked
	if cmd.Flags().Changed("cvar") {
		m.Risk = sampling.CVaR{Level: f.cvar}
	}
	if cmd.Flags().Changed("truncated") {
		m.Truncated = given.Truncated
	}
	if m.Weighting, err = f.weighting(cmd, m.Weighting); err != nil {
		return m, err
	}
	if _, err := m.Resolved(); err != nil {
		return m, cli.Usagef("%v", err)
	}
	return m, nil
}

// options returns what the flags ask of a system, but for its model.
func (f *mpcFlags) options(cmd *cobra.Command, sys *system.System) (o mpc.Options, err error) {
	o = f.given
	if o.Method, err = f.sampler(cmd, f.method); err != nil {
		return o, err
	}
	if f.problem != "" {
		if o.Problem, err = sys.LoadProblem(f.problem); err != nil {
			return o, err
		}
	}
	if o.Std, err = namedValues("std", f.std, sys.Controls); err != nil {
		return o, err
	}
	if o.Observation, err = namedValues("observe", f.observe, sys.States); err != nil {
		return o, err
	}
	jumps, err := namedValues("jump-std", f.jumpStd, sys.Controls)
	for _, name := range sys.Controls {
		o.Jumps.Std = append(o.Jumps.Std, jumps[name])
	}
	if f.method == "jump" {
		o.Method.Jumps = o.Jumps
		if o.Jumps.Probability == 0 {
			cli.Warnf(cmd, "without --jump-probability and --jump-std the plant does not jump")
		}
	}
	return o, err
}

// namedValues reads name=value items. A bare value is for all the names.
func namedValues(flag string, items, names []string) (values map[string]float64, err error) {
	if len(items) > 0 {
		values = map[string]float64{}
	}
	for _, item := range items {
		targets, at := names, strings.LastIndex(item, "=")
		if at >= 0 {
			targets = []string{strings.TrimSpace(item[:at])}
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(item[at+1:]), 64)
		if err != nil {
			return nil, cli.Usagef("--%s: cannot read %q; write a number, or name=number", flag, item)
		}
		for _, name := range targets {
			if !slices.Contains(names, name) {
				return nil, fmt.Errorf("--%s: %w", flag, spell.Unknown("name", name, names))
			}
			values[name] = value
		}
	}
	return values, nil
}
