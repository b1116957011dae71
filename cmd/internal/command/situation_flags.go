package command

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/dataset"
	"example.com/planner/internal/spell"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// situationFlags say where a plan starts, how far it goes, and what is foreseen.
type situationFlags struct {
	start             map[string]string
	history, forecast string
	horizon           int
}

func (f *situationFlags) add(cmd *cobra.Command) {
	cli.PairsFlag(cmd, &f.start, "start",
		"fix some states at the start, as `name=value`,... (default: the problem's start, or else the logged starts)")
	cli.InputFlag(cmd, &f.history, "history",
		"a table of the latest rows: the plan starts from the last, and the others settle delays and hidden states")
	cli.InputFlag(cmd, &f.forecast, "forecast",
		"a table of the exogenous signals from step 0 on; its runs are equally likely (default: as in the log)")
	cmd.Flags().IntVar(&f.horizon, "horizon", 0, "the number of steps to plan (default: the problem's, or else the runs')")
	cmd.MarkFlagsMutuallyExclusive("start", "history")
}

func (f *situationFlags) check(cmd *cobra.Command) error {
	if cmd.Flags().Changed("horizon") && f.horizon < 1 {
		return cli.Usagef("--horizon must be at least 1")
	}
	return nil
}

// apply reads the history and the forecast into the options, and returns the problem with the start and the horizon.
func (f *situationFlags) apply(t *task, p *problem.Problem, o *planner.Options) (*problem.Problem, error) {
	p = p.Clone()
	p.Horizon = cmp.Or(f.horizon, p.Horizon)
	var history, forecast *dataset.Log
	err := f.fixStart(p)
	if err == nil {
		history, o.History, err = t.table(f.history, p, (*dataset.Log).History)
	}
	if err == nil {
		forecast, o.Forecast, err = t.table(f.forecast, p, (*dataset.Log).Forecast)
	}
	if err == nil {
		err = t.report(dataset.CheckTiming(t.cmd.Context(), p, t.log, history, forecast))
	}
	return p, err
}

func (f *situationFlags) fixStart(p *problem.Problem) error {
	if p.Start == nil && len(f.start) > 0 {
		p.Start = map[string]float64{}
	}
	for _, key := range slices.Sorted(maps.Keys(f.start)) {
		name, text := strings.TrimSpace(key), strings.TrimSpace(f.start[key])
		if !slices.Contains(p.States, name) {
			return cli.Usagef("--start: %v", spell.Unknown("state", name, p.States))
		}
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return cli.Usagef("--start gives %s the value %q: write a finite number, as in %[1]s=0.5", name, text)
		}
		p.Start[name] = value
	}
	return nil
}

// tableReader reads a small table that goes with a problem.
type tableReader func(*dataset.Log, context.Context, *problem.Problem) (*trajectory.Set, []string, error)

// table opens and reads one. It returns nil for an empty path.
func (t *task) table(path string, p *problem.Problem, read tableReader) (*dataset.Log, *trajectory.Set, error) {
	if path == "" {
		return nil, nil, nil
	}
	log, err := dataset.Open(t.cmd.Context(), path)
	if err != nil {
		return nil, nil, err
	}
	set, notes, err := read(log, t.cmd.Context(), p)
	return log, set, t.report(notes, err)
}
