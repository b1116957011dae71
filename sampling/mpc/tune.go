package mpc

import (
	"cmp"
	"context"
	"errors"
	"math"

	"example.com/planner/internal/progress"
	"example.com/planner/internal/rng"
	"example.com/planner/sampling"
	"example.com/planner/system"
)

// Tune returns the options with the best weighting and sampling deviations among budget settings. Each is
// scored over the same trials, whose seeds differ from those of a later Run, by its
// mean cost plus the penalty times its risk.
func Tune(ctx context.Context, sys *system.System, o Options, budget, trials int) (Options, error) {
	base, err := Prepare(ctx, sys, o)
	if err != nil {
		return o, err
	}
	with := func(setting sampling.Setting) Options {
		tuned := o
		tuned.Method.Weighting, tuned.StdFactor = setting.Weighting, cmp.Or(o.StdFactor, 1)*setting.StdFactor
		return tuned
	}
	silent := progress.With(ctx, nil)
	best, err := sampling.Tune(ctx, base.Method.Weighting, budget, 2, func(setting sampling.Setting) (float64, error) {
		trial := with(setting)
		trial.Seed = rng.Key(o.Seed, "tune")
		trial.Trials = trials
		trial.Paths = 0
		r, err := Run(silent, sys, trial)
		switch {
		case errors.Is(err, ErrDiverged) || err == nil && r.Diverged > 0:
			return math.Inf(1), nil
		case err != nil:
			return 0, err
		}
		return r.Cost + (base.Penalty-base.Settings.Crash)*r.Risk, nil // the cost already holds the crashes
	})
	return with(best), err
}
