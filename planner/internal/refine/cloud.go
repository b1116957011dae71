package refine

import (
	"context"
	"slices"

	"example.com/planner/internal/par"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
	"example.com/planner/trajectory"
)

const (
	// Up to mostPoints logged steps stand for the data. A neighbourhood is neighbourShare of
	// them, or more for many variables, and its edge leaves beyondShare of it outside.
	mostPoints, neighbourShare, beyondShare = 8192, 0.1, 0.005
	// No neighbourhood is thinner than leastThickness, in standard deviations of the whole log.
	leastThickness = 0.01
	// radiusShare of the domain's radius leaves room for other runs to judge it differently.
	radiusShare = 0.75
	// A step may go to the edge, or as far as usualShare of usualPlans logged plans keep within at that step.
	usualPlans, usualShare = 20, 0.75
)

// cloud tells whether a path is among the logged steps, and not merely near them. A search goes straight to
// wherever a model is too kind, such as just past a limit that the logging controller respected, and every
// fit to the same log is blind there alike. So a step's remoteness is its Mahalanobis distance from its nearest
// logged steps, over that of their edge on its side. It passes 1 at a border of the data, or off a thin sheet of it.
type cloud struct {
	// A point is the states, the controls, and the controls of the step before. points is indexed [variable][point].
	ranges   []support.Range
	points   [][]float64
	controls int
	// radius is how far the states and controls may be from the nearest logged ones, which keeps a path out of wide gaps.
	radius float64
	// limits holds the remoteness allowed at each step.
	limits []float64
}

func newCloud(runs *trajectory.Set, domain *support.Domain) *cloud {
	c := &cloud{ranges: slices.Concat(domain.States, domain.Controls, domain.Controls), controls: len(domain.Controls), radius: radiusShare * domain.Radius}
	c.points = make([][]float64, len(c.ranges))
	every := runs.Len()*runs.Steps/mostPoints + 1
	for t := range runs.Steps {
		columns := slices.Concat(runs.States(t).Cols, runs.Controls(t).Cols, runs.Controls(max(t-1, 0)).Cols)
		for run := t % every; run < runs.Len(); run += every {
			for k := 0; k < len(columns) && t < runs.Length(run); k++ {
				c.points[k] = append(c.points[k], columns[k][run])
			}
		}
	}
	return c
}

// calibrate sets the limits from the calm paths of logged plans, which differ from the logged paths as any plan's do.
func (c *cloud) calibrate(ctx context.Context, cases []replay.Case, paths []replay.Forecast) error {
	remoteness, err := par.Map(ctx, len(cases), func(i int) ([]float64, error) {
		return c.tie(paths[i].Mean, cases[i].Plan).remoteness(paths[i].Mean, cases[i].Plan), nil
	})
	if err != nil {
		return err
	}
	atStep := make([]float64, len(cases))
	for t := range remoteness[0] {
		for i := range atStep {
			atStep[i] = remoteness[i][t]
		}
		slices.Sort(atStep)
		c.limits = append(c.limits, max(atStep[int(usualShare*float64(len(atStep)))], 1))
	}
	return nil
}

// point sets dst to step t of a path.
func (c *cloud) point(dst, path, plan []float64, t int) {
	states := len(dst) - 2*c.controls
	copy(dst[:states], path[t*states:])
	copy(dst[states:][:c.controls], plan[t*c.controls:])
	copy(dst[states+c.controls:], plan[max(t-1, 0)*c.controls:])
}

// gap returns v − origin, in standard deviations of variable k.
func (c *cloud) gap(k int, v, origin float64) float64 {
	if r := &c.ranges[k]; r.Deviation > 0 {
		return support.Offset(v, origin, r.Period) / r.Deviation
	}
	return 0
}
