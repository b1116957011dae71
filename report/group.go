package report

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/planner/internal/score"
	"example.com/planner/problem"
	"example.com/planner/report/figure"
	"example.com/planner/trajectory"
)

// Group is runs that are drawn in one colour, such as those of one entry of a mixture.
type Group struct {
	Label string
	Color figure.Color
	// Runs has the problem's states and controls, and may have more.
	Runs *trajectory.Set
}

// RunsToDraw returns how many runs of a size give a smooth picture in little memory.
func RunsToDraw(p *problem.Problem) int {
	const mostValues, mostRuns = 1 << 22, 400
	perRun := (p.Horizon + 1) * (len(p.States) + len(p.Controls))
	return min(max(mostValues/perRun, 1), mostRuns)
}

// series is one variable of some runs: its values at each of steps steps.
type series struct {
	steps int
	at    func(t int) []float64
}

func (g Group) state(name string) series {
	k := slices.Index(g.Runs.StateNames, name)
	return series{g.Runs.Steps + 1, func(t int) []float64 { return g.Runs.State(t, k) }}
}

func (g Group) control(name string) series {
	k := slices.Index(g.Runs.ControlNames, name)
	return series{g.Runs.Steps, func(t int) []float64 { return g.Runs.Control(t, k) }}
}

// momentOf returns the i-th of count steps that are spread evenly from 0 to steps.
func momentOf(i, count, steps int) int { return i * steps / max(count-1, 1) }

// shown returns the steps that are drawn: all, or as many as a panel can tell apart.
func (s series) shown() []int {
	steps := make([]int, min(s.steps, mostSteps))
	for i := range steps {
		steps[i] = momentOf(i, len(steps), s.steps-1)
	}
	return steps
}

// of returns one run's line over the shown steps.
func (s series) of(run int) (line []figure.XY) {
	for _, t := range s.shown() {
		line = append(line, figure.XY{X: float64(t), Y: s.at(t)[run]})
	}
	return line
}

// quantiles returns a line over the shown steps for each level. It leaves out runs that have ended or diverged.
func (s series) quantiles(levels ...float64) [][]figure.XY {
	lines := make([][]figure.XY, len(levels))
	for _, t := range s.shown() {
		sorted := slices.DeleteFunc(slices.Clone(s.at(t)), func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
		slices.Sort(sorted)
		for i, level := range levels {
			point := figure.XY{X: float64(t), Y: math.NaN()}
			if len(sorted) > 0 {
				point.Y = stat.Quantile(level, stat.Empirical, sorted, nil)
			}
			lines[i] = append(lines[i], point)
		}
	}
	return lines
}

// widen makes a span hold the values of some lines.
func widen(span *figure.Span, lines ...[]figure.XY) {
	for _, point := range slices.Concat(lines...) {
		span.Add(point.Y)
	}
}

// followsOnePlan reports whether all runs have the same controls.
func (g Group) followsOnePlan() bool {
	for values := range slices.Chunk(g.Runs.U, g.Runs.Len()) {
		if slices.Min(values) != slices.Max(values) {
			return false
		}
	}
	return true
}

// failed returns whether each run broke a constraint.
func (g Group) failed(ctx context.Context, p *problem.Problem) ([]bool, error) {
	scores, err := score.Runs(ctx, p, g.Runs)
	if err != nil {
		return nil, err
	}
	failed := make([]bool, g.Runs.Len())
	for _, fails := range scores.Fails {
		for run, fail := range fails {
			failed[run] = failed[run] || fail != 0
		}
	}
	return failed, nil
}
