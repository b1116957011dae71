package command

import (
	"cmp"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/device"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/report"
	"example.com/planner/sampling/mpc"
	"example.com/planner/system"
)

// mpcRunner measures a controller in closed loop.
type mpcRunner func(cmd *cobra.Command, f *mpcFlags) (*mpc.Result, error)

// mpcSystems holds the built-in systems that bring their own controllers. A file adds one from its init.
var mpcSystems = map[string]mpcRunner{}

// mpcCommand is declared apart from init, so that other files can add flags to it.
var mpcCommand = &cobra.Command{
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

func init() {
	f := addMPCFlags(mpcCommand)
	var pages reportFlags
	pages.add(mpcCommand)
	mpcCommand.RunE = func(cmd *cobra.Command, _ []string) error {
		inputs := append(f.learned.paths(), f.system.name, f.problem)
		if err := cmp.Or(f.learned.check(&f.system), f.check(cmd), pages.check("", inputs...)); err != nil {
			return err
		}
		if pages.wanted() {
			f.given.Paths = min(1+100_000/max(f.given.Steps, 1), 100)
		}
		if f.given.Trials == 1 {
			// One trial makes garbage only while it is set up, and collecting that takes a tenth of a short run.
			debug.SetGCPercent(400)
		}
		if f.method == "admm" && device.From(cmd.Context()) == device.GPU {
			return cli.Usagef("admm runs on the CPU only; leave out --device gpu")
		}
		run, own := mpcSystems[f.system.name]
		if !own {
			run = runSampler
		}
		result, err := run(cmd, f)
		if err != nil {
			return err
		}
		if err := pages.write(func() (*report.Page, error) { return mpcPage(cmd, f, result) }); err != nil {
			return err
		}
		f.warnOfIdleFlags(cmd, result)
		return printMPC(cmd, f.method, result)
	}
	cli.DeviceFlag(mpcCommand)
	root.AddCommand(mpcCommand)
}

func runSampler(cmd *cobra.Command, f *mpcFlags) (result *mpc.Result, err error) {
	if f.method == "admm" {
		return nil, cli.Usagef("admm shares a task among vehicles, and needs --system formation; choose another method for %s", f.system.name)
	}
	if f.system.name == "" {
		lengthen := func(p *problem.Problem) { p.Horizon = cmp.Or(f.given.Steps, p.Horizon) }
		sys, err := f.learned.open(cmd, f.problem, lengthen)
		if err != nil {
			return nil, err
		}
		return runSamplerOn(cmd, f, sys)
	}
	err = f.system.use(func(sys *system.System) error {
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

func printMPC(cmd *cobra.Command, method string, r *mpc.Result) error {
	if r.Diverged > 0 {
		cli.Warnf(cmd, "%d of %d trials diverged; they count as failed, and are left out of the cost", r.Diverged, r.Trials)
	}
	if r.Health.Stalled > 0 {
		cli.Warnf(cmd, "in %d of %d iterations no sample had a finite cost, so the plan was kept", r.Health.Stalled, r.Health.Iterations)
	}
	if r.Risk == 1 && r.Diverged == 0 {
		cli.Warnf(cmd, "every trial broke a constraint; the search is local, so try a larger --std, --samples or --penalty, or a guess in the system's mpc section")
	}
	document := struct {
		Method string `json:"method"`
		*mpc.Result
	}{method, r}
	return cli.Print(cmd, document, func(w *strings.Builder) {
		fmt.Fprintf(w, "%s on %s: %d steps, %d trial(s)\n", method, r.System, r.Steps, r.Trials)
		if r.Estimate != nil {
			fmt.Fprintf(w, "  %s\n", report.EstimateWords(r.Estimate))
		} else if r.Model != "" {
			fmt.Fprintf(w, "  planned  on %s\n", r.Model)
		}
		fmt.Fprintf(w, "  cost     %.6g", r.Cost)
		if r.CostInterval != nil {
			fmt.Fprintf(w, " (95%% interval %.6g to %.6g); CVaR of the worst tenth %.6g", r.CostInterval[0], r.CostInterval[1], r.CVaR)
		}
		fmt.Fprintf(w, "\n  success  %.4g%% (95%% interval %.3g%% to %.3g%%)", 100*r.SuccessRate, 100*r.SuccessInterval[0], 100*r.SuccessInterval[1])
		if r.Risk > 0 {
			fmt.Fprintf(w, "; %.4g%% broke a constraint", 100*r.Risk)
		}
		fmt.Fprintf(w, "\n  search   %d samples × %d rollout(s) × %d iteration(s), %d steps ahead; %.3g effective samples\n",
			r.Samples, r.Rollouts, r.Iterations, r.Horizon, r.EffectiveSamples)
		fmt.Fprintf(w, "  weights  %s, family %s\n", r.Weighting, r.Family)
		if cmd.Flags().Changed("tune") {
			for _, name := range slices.Sorted(maps.Keys(r.Std)) {
				if !slices.Contains(r.Adapted, name) {
					fmt.Fprintf(w, "  tuned    --std %s=%.4g\n", name, r.Std[name])
				}
			}
		}
		estimates := r.Outcomes[0].Estimates
		for _, name := range slices.Sorted(maps.Keys(estimates)) {
			fmt.Fprintf(w, "  learned  %s = %.4g ± %.2g in the first trial\n", name, estimates[name].Mean, estimates[name].Std)
		}
	})
}
