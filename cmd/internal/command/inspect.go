package command

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/cmd/internal/draft"
	"example.com/planner/cmd/internal/drift"
	"example.com/planner/dataset"
	"example.com/planner/planner"
	"example.com/planner/problem"
	"example.com/planner/trajectory"
)

// An inspection is a profile, and what follows from it under a problem's roles or guessed ones.
type inspection struct {
	*dataset.Profile
	ProblemEmbedded bool     `json:"problem_embedded"`
	States          []string `json:"states"`
	Controls        []string `json:"controls"`
	RolesGuessed    bool     `json:"roles_guessed"`
	Horizon         int      `json:"horizon"`
	ShortRuns       int      `json:"short_runs"`
	Confidence      float64  `json:"confidence"`
	SmallestDelta   float64  `json:"smallest_delta"`
	// Examination is empty if the log cannot be read as runs, for the reason in Fault.
	planner.Examination
	Fault   string        `json:"fault,omitempty"`
	Against *drift.Result `json:"against,omitempty"`
}

type inspectOptions struct {
	inputs
	against string
	seed    uint64
}

func init() {
	var o inspectOptions
	cmd := &cobra.Command{
		Use:   "inspect",
		Short: "Describe what a log holds",
		Long: `Inspect reports a log's runs and their lengths, each column's range and missing values,
constant columns, gaps and duplicates, whether the controls react to the state (feedback),
what the checks behind every promise find in it, and the smallest delta that this many runs can support.

With --against it also tests whether a second log comes from the same system: whether
like states and controls lead to like next states, whatever logger drove each log.`,
		Example: "  planner inspect --data runs.csv\n  planner inspect --data may/ --against june/",
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.flags(cmd)
	cli.InputFlag(cmd, &o.against, "against", "a second log, to test whether it comes from the same system")
	cli.SeedFlag(cmd, &o.seed)
	root.AddCommand(cmd)
}

func (o *inspectOptions) run(cmd *cobra.Command) error {
	ctx := cmd.Context()
	t, err := o.openOptional(cmd)
	if err != nil {
		return err
	}
	var schema dataset.Schema
	if t.problem != nil {
		schema = dataset.SchemaOf(t.problem)
	}
	profile, err := t.log.Inspect(ctx, schema)
	if err != nil {
		return err
	}
	report := &inspection{
		Profile:         profile,
		ProblemEmbedded: t.log.Problem() != nil,
		RolesGuessed:    t.problem == nil,
		Confidence:      draft.Confidence,
	}
	runs, err := report.read(ctx, t.log, &schema)
	switch {
	case ctx.Err() != nil || err != nil && o.against != "":
		return cmp.Or(err, ctx.Err())
	case err != nil:
		report.Fault = err.Error()
	default:
		if err := o.examine(ctx, report, runs, schema); err != nil {
			return err
		}
	}
	t.warn(profile.Notes)
	return cli.Print(cmd, report, report.write)
}

// read settles the schema and the horizon, and returns runs to examine.
func (r *inspection) read(ctx context.Context, log *dataset.Log, schema *dataset.Schema) (*trajectory.Set, error) {
	profile := r.Profile
	var err error
	if r.RolesGuessed {
		var d *draft.Draft
		d, err = draft.Guess(ctx, log, profile)
		if err == nil {
			*schema, profile = d.Schema, d.Profile
		}
	}
	schema.Horizon = cmp.Or(schema.Horizon, profile.Horizon())
	r.States, r.Controls, r.Horizon = schema.States, schema.Controls, schema.Horizon
	r.ShortRuns = profile.Shorter(r.Horizon)
	r.SmallestDelta = draft.LeastDelta(profile, r.Horizon)
	if err != nil {
		return nil, err
	}
	return log.Sample(ctx, profile, *schema)
}

func (o *inspectOptions) examine(
	ctx context.Context, report *inspection, runs *trajectory.Set, s dataset.Schema,
) error {
	roles := &problem.Problem{
		States: runs.StateNames, Controls: runs.ControlNames, Exogenous: runs.ExogenousNames,
		Angles: s.Angles, Degrees: s.Degrees,
		Horizon: min(report.Horizon, runs.Steps),
	}
	m, err := planner.FitFor(ctx, runs, roles, planner.Options{Seed: o.seed})
	if err != nil {
		report.Fault = err.Error()
		return ctx.Err()
	}
	report.Examination = m.Examine()
	if o.against == "" {
		return nil
	}
	others, err := o.otherRuns(ctx, s)
	if err != nil {
		return err
	}
	result, err := drift.Compare(ctx, runs.Head(roles.Horizon), others, o.seed)
	report.Against = &result
	return err
}

// otherRuns samples the log of --against, at its own horizon.
func (o *inspectOptions) otherRuns(ctx context.Context, schema dataset.Schema) (*trajectory.Set, error) {
	log, err := dataset.Open(ctx, o.against)
	if err != nil {
		return nil, err
	}
	profile, err := log.Inspect(ctx, schema)
	if err != nil {
		return nil, err
	}
	schema.Horizon = profile.Horizon()
	return log.Sample(ctx, profile, schema)
}
