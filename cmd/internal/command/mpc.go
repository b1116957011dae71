package command

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/device"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/report"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

const (
	// A report draws up to mostPaths trials, and as many as have pathSteps steps between them.
	mostPaths = 100
	pathSteps = 100_000
)

func init() {
	cmd := &cobra.Command{
		Use:   "mpc",
		Short: "Run a model-based sampling controller in closed loop",
		Long: `At each step the controller draws plans, simulates them on the system's model, moves
towards the good ones and applies the first control. It needs a simulator, or the
model that solve --save-model learned from a log.

Methods:
  mppi  exponential weights           cem   the elite, equally weighted
  vo    mppi on the range of costs    ss    Stochastic Search: a soft elite
  tvi   Tsallis weights               rs3   the CVaR of the cost over noise and parameters
  jump  mppi that expects jumps       admm  consensus among vehicles, for the system formation

Defaults come from the system's mpc section, and otherwise from its task and its bounds.`,
		Example: `  planner mpc --system cartpole --method mppi
  planner mpc --system planar --method tvi --family gmm --trials 20 --json
  planner mpc --system quadrotor --method rs3 --observe 0.1 --trials 50
  planner mpc --model house.model --system house --trials 20`,
	}

	f := addMPCFlags(cmd)
	f.report.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.run(cmd) }
	cli.DeviceFlag(cmd)
	f.large.add(cmd)
	root.AddCommand(cmd)
}

func (f *mpcFlags) run(cmd *cobra.Command) error {
	if err := cmp.Or(checkOwnFlags(cmd, f.system.name), f.learned.check(&f.system), f.check(cmd)); err != nil {
		return err
	}
	if f.method == "admm" && device.From(cmd.Context()) == device.GPU {
		return cli.Usagef("admm runs on the CPU only; leave out --device gpu")
	}
	if f.report.wanted() {
		f.given.Paths = min(1+pathSteps/max(f.given.Steps, 1), mostPaths)
	}
	measure := runSampler
	switch f.system.name { // these bring their own controllers
	case "opinion":
		measure = runOpinion
	case "formation":
		measure = runFormation
	}
	result, err := measure(cmd, f)
	if err != nil {
		return err
	}
	page := func() (*report.Page, error) { return mpcPage(cmd, f, result) }
	if err := f.report.write(cmd, page); err != nil {
		return err
	}
	f.warnOfIdleFlags(cmd, result)
	return printMPC(cmd, f, result)
}

func runSampler(cmd *cobra.Command, f *mpcFlags) (result *mpc.Result, err error) {
	if f.method == "admm" {
		return nil, cli.Usagef("admm shares a task among vehicles, and needs --system formation; "+
			"choose another method for %s", f.system.name)
	}
	if f.system.name == "" {
		lengthen := func(p *problem.Problem) { p.Horizon = cmp.Or(f.given.Steps, p.Horizon) }
		sys, err := f.learned.open(cmd, f.problem, lengthen)
		if err != nil {
			return nil, err
		}
		return runSamplerOn(cmd, f, sys)
	}
	err = f.system.use(cmd, func(sys *system.System) error {
		result, err = runSamplerOn(cmd, f, sys)
		return err
	})
	return result, err
}

func runSamplerOn(cmd *cobra.Command, f *mpcFlags, sys *system.System) (*mpc.Result, error) {
	o, err := f.options(cmd, sys)
	if err != nil {
		return nil, err
	}
	if f.learned.path != "" && f.system.name != "" {
		if o.Model, err = f.openModel(cmd, sys, o); err != nil {
			return nil, err
		}
		defer func() { _ = o.Model.Close() }() // the result does not depend on it
		if err := cli.RefersTo(cmd, "model", o.Model.Files()); err != nil {
			return nil, err
		}
	}
	if f.nominal {
		o.Model = cmp.Or(o.Model, sys).Nominal()
	}
	if f.tune > 0 {
		if o, err = mpc.Tune(cmd.Context(), sys, o, f.tune, f.tuneTrials); err != nil {
			return nil, err
		}
	}
	return mpc.Run(cmd.Context(), sys, o)
}

// openModel opens what the controller of a system is to plan on.
func (f *mpcFlags) openModel(cmd *cobra.Command, sys *system.System, o mpc.Options) (*system.System, error) {
	if !planner.IsSavedModel(f.learned.path) {
		return system.Open(f.learned.path)
	}
	_, own, err := mpc.SettingsOf(sys)
	if err != nil {
		return nil, err
	}
	return f.learned.open(cmd, "", func(p *problem.Problem) {
		if slices.Equal(slices.Sorted(slices.Values(p.Controls)), slices.Sorted(slices.Values(sys.Controls))) {
			p.Controls = sys.Controls
		}
		p.Bounds = nil // the system's task has its own
		p.Horizon = cmp.Or(o.Steps, cmp.Or(o.Problem, own).Horizon, sys.Task.Horizon)
	})
}
