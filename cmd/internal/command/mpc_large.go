package command

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/report"
	"example.com/planner/sampling"
	"example.com/planner/sampling/formation"
	"example.com/planner/sampling/mpc"
	"example.com/planner/sampling/opinion"
	"example.com/planner/system"
)

// largeFlags are the flags of the two systems that bring their own controllers.
type largeFlags struct {
	crowd opinion.Options
	fleet formation.Options
	local string
}

// ownFlags holds those flags by system, and unusedFlags the general ones that neither system has a use for.
var (
	ownFlags = map[string][]string{
		"opinion":   {"task", "policy", "active"},
		"formation": {"vehicles", "neighbours", "rounds", "rho", "local"},
	}
	unusedFlags = []string{
		"set", "tune", "tune-trials", "problem", "model", "nominal", "penalty", "observe", "particles",
		"jump-probability", "jump-std", "knots", "warmup", "precision",
	}
)

func (f *largeFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar((*string)(&f.crowd.Task), "task", string(opinion.Steer), "of opinion: steer or unify")
	flags.StringVar((*string)(&f.crowd.Policy), "policy", string(opinion.Adaptive),
		"of opinion: adaptive, feedback, open-loop or baseline")
	flags.Float64Var(&f.crowd.Active, "active", 0.25, "of opinion: the share of members that may be pushed")
	flags.IntVar(&f.fleet.Vehicles, "vehicles", formation.DefaultVehicles, "of formation: how many vehicles")
	flags.IntVar(&f.fleet.Neighbours, "neighbours", 4, "of formation: how many others each vehicle keeps clear of")
	flags.IntVar(&f.fleet.Rounds, "rounds", 3, "of formation: rounds of ADMM per control step")
	flags.Float64Var(&f.fleet.Rho, "rho", 1, "of formation: ADMM's penalty on disagreement")
	flags.StringVar(&f.local, "local", "",
		"of formation: the weights of each vehicle's search under admm: mppi, vo, cem, ss or tvi (default tvi)")
	cli.Complete(cmd, "task", "steer", "unify")
	cli.Complete(cmd, "policy", "adaptive", "feedback", "open-loop", "baseline")
}

// checkOwnFlags refuses flags that the chosen system would ignore, and zeros that would be taken for the default.
func checkOwnFlags(cmd *cobra.Command, chosen string) error {
	flags := cmd.Flags()
	for _, owner := range []string{"opinion", "formation"} {
		for _, name := range ownFlags[owner] {
			if flags.Changed(name) && owner != chosen {
				return cli.Usagef("--%s applies only to --system %s; leave it out", name, owner)
			}
			if flags.Lookup(name).Value.String() == "0" {
				return cli.Usagef("--%s is 0; give a value above 0", name)
			}
		}
	}
	if at := slices.IndexFunc(unusedFlags, flags.Changed); at >= 0 && ownFlags[chosen] != nil {
		return cli.Usagef("--%s does not apply to %s, which has its own controllers; leave it out", unusedFlags[at], chosen)
	}
	return nil
}

// samplerFrom is like sampler, with a weighting in place of the preset's.
func (f *mpcFlags) samplerFrom(cmd *cobra.Command, preset string, w sampling.Weighting) (m sampling.Method, err error) {
	m, err = f.sampler(cmd, preset)
	if err != nil {
		return m, err
	}
	m.Weighting, err = f.weighting(cmd, w)
	return m, err
}

func runOpinion(cmd *cobra.Command, f *mpcFlags) (*mpc.Result, error) {
	o, given := f.large.crowd, f.given
	o.Horizon, o.Steps = given.Horizon, given.Steps
	o.Trials, o.Seed = given.Trials, given.Seed
	o.Paths = min(given.Paths, 1)
	std, err := namedValues("std", f.std, []string{"all"})
	if err != nil {
		return nil, err
	}
	o.Std = std["all"]
	switch {
	case std != nil && !(o.Std > 0):
		err = cli.Usagef("--std is %v; give a value above 0", o.Std)
	case f.method == "admm":
		err = cli.Usagef("admm shares a task among vehicles, and needs --system formation; choose ss for opinion")
	case f.method == "ss":
		o.Method, err = f.samplerFrom(cmd, f.method, opinion.Weighting)
	default:
		o.Method, err = f.sampler(cmd, f.method)
	}
	if err != nil {
		return nil, err
	}
	return opinion.Run(cmd.Context(), o)
}

func runFormation(cmd *cobra.Command, f *mpcFlags) (*mpc.Result, error) {
	o, given := f.large.fleet, f.given
	o.Horizon, o.Steps = given.Horizon, given.Steps
	o.Trials, o.Seed = given.Trials, given.Seed
	o.Centralised = f.method != "admm"
	std, err := namedValues("std", f.std, []string{"push", "turn"})
	if err != nil {
		return nil, err
	}
	o.Std = []float64{valueOr(std, "push", formation.DefaultStd), valueOr(std, "turn", formation.DefaultStd)}
	switch local := cmp.Or(f.large.local, "tvi"); {
	case o.Centralised && f.large.local != "":
		err = cli.Usagef("--local applies only to --method admm; leave it out")
	case o.Centralised:
		o.Method, err = f.sampler(cmd, f.method)
	case local == "tvi":
		o.Method, err = f.samplerFrom(cmd, local, formation.Weighting)
	default:
		o.Method, err = f.sampler(cmd, local)
	}
	if err != nil {
		return nil, err
	}
	r, err := formation.Run(cmd.Context(), o)
	if err != nil {
		return nil, err
	}
	return r.Result, nil
}

func valueOr(values map[string]float64, name string, otherwise float64) float64 {
	if value, ok := values[name]; ok {
		return value
	}
	return otherwise
}

// mpcPage reports a result, with a picture of the crowd, the fleet or the robot if the system is one.
func mpcPage(cmd *cobra.Command, f *mpcFlags, r *mpc.Result) (page *report.Page, err error) {
	switch f.system.name {
	case "opinion":
		return report.Opinion(cmd.Context(), fmt.Sprintf("%s (%s)", f.method, f.large.crowd.Policy), f.large.crowd.Task, r)
	case "formation":
		return report.Formation(cmd.Context(), f.method, formation.Grid(f.large.fleet.Vehicles), r)
	}
	if page, err = report.MPC(cmd.Context(), f.method, r); err != nil {
		return nil, err
	}
	if f.system.name == "" {
		return page, nil
	}
	return page, f.system.use(cmd, func(sys *system.System) error { return page.AddPoses(sys, r.Paths) })
}
