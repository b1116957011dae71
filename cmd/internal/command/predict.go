package command

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/compare/arx"
	"example.com/planner/dataset"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/report"
	"example.com/planner/trajectory"
)

type predictFlags struct {
	modelFlags
	on, out string
	warmup  int
	report  reportFlags
}

func init() {
	var f predictFlags
	cmd := &cobra.Command{
		Use:   "predict",
		Short: "Simulate other runs with the model of a log, to see how far it can be trusted",
		Long: `Predict fits the model that solve uses. It then simulates each run of --on from its first rows,
its controls and its exogenous signals alone, and sets the result beside what happened.
Each state gets a median and a 90% band. These are estimates, with no promise.
The error stands beside that of a plain linear (ARX) model of the same log.`,
		Example: "  planner predict --data may.csv --problem problem.yaml --on june.csv --warmup 5 --out predicted.csv",
		RunE:    func(cmd *cobra.Command, _ []string) error { return printRefusal(cmd, f.run(cmd)) },
	}
	f.addLog(cmd)
	f.addModel(cmd)
	f.report.add(cmd)
	cli.InputFlag(cmd, &f.on, "on", "the runs to predict, with the same columns as the log")
	cmd.Flags().IntVar(&f.warmup, "warmup", 1,
		"how many rows of each run are given; more settle delays and hidden states")
	cli.OutputFlag(cmd, &f.out, "out", "write run, step, and each state's NAME, NAME_low and NAME_high to this CSV file")
	cli.Require(cmd, "on")
	root.AddCommand(cmd)
}

func (f *predictFlags) run(cmd *cobra.Command) error {
	if f.warmup < 1 {
		return cli.Usagef("--warmup must be at least 1: a simulation starts from a row")
	}
	if err := f.check(cmd); err != nil {
		return err
	}
	f.anyLength = true
	m, p, err := f.model(cmd)
	if err != nil {
		return err
	}
	on, err := f.readRuns(cmd, p)
	if err != nil {
		return err
	}
	prediction, err := m.Predict(cmd.Context(), on, f.warmup)
	if err != nil {
		return err
	}
	baseline, err := arx.Fit(cmd.Context(), prediction.Log, f.warmup)
	if err != nil {
		return fmt.Errorf("fitting a linear model to compare with: %w", err)
	}
	linear := baseline.Predict(prediction.Runs, f.warmup)
	page := func() (*report.Page, error) { return report.Prediction(prediction, linear), nil }
	table := cli.File{Path: f.out, Write: func(w io.Writer) error { return writePrediction(w, prediction) }}
	if err := f.report.write(cmd, page, table); err != nil {
		return err
	}
	states := accuracies(prediction, linear)
	document := map[string]any{"states": states, "linear_order": baseline.Order}
	return f.report.print(cmd, document, func(w *strings.Builder) {
		summarisePrediction(w, states)
		if f.out != "" {
			summariseOutput(w, f.out)
		}
	})
}

// accuracy sets a state's error beside a linear model's, which is nil if that diverged.
type accuracy struct {
	planner.Accuracy
	LinearRMSE *float64 `json:"linear_rmse"`
}

func accuracies(p *planner.Prediction, linear *trajectory.Set) (all []accuracy) {
	linearErrors := p.RMSE(linear)
	for k, a := range p.Accuracy() {
		all = append(all, accuracy{Accuracy: a})
		if !math.IsInf(linearErrors[k], 0) {
			all[k].LinearRMSE = &linearErrors[k]
		}
	}
	return all
}

func summarisePrediction(w *strings.Builder, states []accuracy) {
	band := fmt.Sprintf("within the %.0f%% band", 100*planner.BandLevel)
	rows := [][]string{{"state", "RMSE", band, "RMSE of a linear model"}}
	for _, a := range states {
		linear := "diverged"
		if a.LinearRMSE != nil {
			linear = fmt.Sprintf("%.4g", *a.LinearRMSE)
		}
		coverage := fmt.Sprintf("%.0f%%", 100*a.Coverage)
		rows = append(rows, []string{printable(a.State), fmt.Sprintf("%.4g", a.RMSE), coverage, linear})
	}
	cli.Table(w, rows)
}

func (f *predictFlags) readRuns(cmd *cobra.Command, p *problem.Problem) (*trajectory.Set, error) {
	log, err := dataset.Open(cmd.Context(), f.on)
	if err != nil {
		return nil, err
	}
	schema := dataset.SchemaOf(p)
	schema.Horizon = 1 // any run with a step will do
	runs, notes, err := log.Runs(cmd.Context(), schema)
	return runs, (&task{cmd: cmd}).report(notes, err)
}

func writePrediction(w io.Writer, p *planner.Prediction) error {
	table := csv.NewWriter(w)
	row := []string{"run", "step"}
	for _, name := range p.Runs.StateNames {
		name = dataset.GuardCell(name)
		row = append(row, name, name+"_low", name+"_high")
	}
	_ = table.Write(row) // Error tells of any failure
	for run, id := range p.Runs.IDs {
		name := fmt.Sprint(id.Value())
		if text, isText := id.Value().(string); isText {
			name = dataset.GuardCell(text)
		}
		for t := p.Warmup; t <= p.Runs.Length(run); t++ {
			row = append(row[:0], name, strconv.Itoa(t))
			for k := range p.Runs.StateNames {
				for _, set := range []*trajectory.Set{p.Median, p.Low, p.High} {
					row = append(row, strconv.FormatFloat(set.State(t, k)[run], 'g', -1, 64))
				}
			}
			_ = table.Write(row)
		}
	}
	table.Flush()
	return table.Error()
}
