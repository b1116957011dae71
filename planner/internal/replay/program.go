package replay

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/support"
)

// Tally sums a case's replays.
type Tally struct {
	Runs                       int
	Cost, CostSquares, Outside float64
	// Broke counts the replays that broke each rule of the support, and Fails those that failed each constraint.
	Broke [support.Rules]float64
	Fails []float64
}

// Add takes in the tally of other scenarios.
func (t *Tally) Add(other Tally) {
	if t.Runs == 0 {
		*t = other
		return
	}
	t.Runs += other.Runs
	t.Cost += other.Cost
	t.CostSquares += other.CostSquares
	t.Outside += other.Outside
	for rule, count := range other.Broke {
		t.Broke[rule] += count
	}
	for k, fails := range other.Fails {
		t.Fails[k] += fails
	}
}

// Risk returns the share of replays that failed a constraint.
func (t Tally) Risk(constraint int) float64 { return t.Fails[constraint] / float64(t.Runs) }

// The places of a replay's results.
const (
	costAt = iota
	squareAt
	outsideAt
	brokeAt
	failsAt = brokeAt + int(support.Rules)
)

// tallyOf reads the sums of a program's results, and keeps them.
func tallyOf(sums []float64, runs int) Tally {
	return Tally{
		Runs: runs, Cost: sums[costAt], CostSquares: sums[squareAt], Outside: sums[outsideAt],
		Broke: [support.Rules]float64(sums[brokeAt:]), Fails: slices.Clip(sums[failsAt:]),
	}
}

// program is a compiled replay.
type program struct {
	*vexpr.Program[float64]
	*Loop
	task *Task
	// finals hold each replay's results, and totals their sums over the lanes.
	finals, totals []vexpr.Output
	// path holds x_1..x_N, and controls u_0..u_N−1, if they are traced.
	path, controls []vexpr.Output
	// probes hold the states that were asked for at single steps.
	probes []vexpr.Output
	// byStep says that the model's parameters vary by step.
	byStep bool
}

func (t *Task) compile(l *Law, layout model.Layout, traced bool, probes ...Probe) *program {
	g := vexpr.NewGraph()
	c := &program{Loop: t.Emit(g, l, layout), task: t}
	cost := c.Score.Cost
	for _, result := range slices.Concat([]node{cost, g.Mul(cost, cost), c.Outside}, c.Broke[:], c.Fails) {
		c.finals, c.totals = append(c.finals, g.Final(result)), append(c.totals, g.Total(result))
	}
	if traced {
		for _, state := range c.Step.Next {
			c.path = append(c.path, g.Trace(state))
		}
		for _, u := range c.U {
			c.controls = append(c.controls, g.Trace(u))
		}
	}
	for _, p := range probes {
		held := g.Carry(g.Const(0))
		g.Next(held, g.Select(g.Eq(g.Step(), g.Const(float64(p.Step-1))), c.Step.Next[p.State], held))
		c.probes = append(c.probes, g.Final(held))
	}
	c.byStep = g.Axes(c.Step.Parameters[0])&vexpr.PerStep != 0
	const window = 32 // steps: the inputs of a tile stay in cache
	c.Program = vexpr.CompileWindow[float64](g, min(t.Problem.Horizon, window))
	return c
}

// parameters returns a row for each case, and how far apart the parameters of consecutive steps are in it.
func (c *program) parameters(cases []model.Case) (rows *mat.Dense, stepStride int) {
	count := len(c.Step.Parameters)
	if c.byStep {
		count, stepStride = count*c.task.Problem.Horizon, count
	}
	rows = mat.NewDense(len(cases), count, nil)
	c.task.Model.Parameters(rows, cases)
	return rows, stepStride
}

// bindByGroup gives each of a job's groups a case.
func (c *program) bindByGroup(job *vexpr.Job[float64], cases []model.Case) {
	width := job.Steps * len(c.Row)
	tables := cases[0].Table
	if slices.ContainsFunc(cases, func(other model.Case) bool { return width > 0 && &other.Table[0] != &tables[0] }) {
		tables = make([]float64, 0, len(cases)*width)
		for _, one := range cases {
			tables = append(tables, one.Table[:width]...)
		}
	} else {
		width = 0 // all groups read the one table
	}
	job.BindAll(c.Row, vexpr.View[float64]{Data: tables, GroupStride: width, StepStride: len(c.Row)}, 1)
	rows, stepStride := c.parameters(cases)
	raw := rows.RawMatrix()
	job.BindAll(c.Step.Parameters, vexpr.View[float64]{Data: raw.Data, GroupStride: raw.Cols, StepStride: stepStride}, 1)
}

// bindByLane gives each of a job's lanes a case. Parameters that do not vary by step are the first case's.
func (c *program) bindByLane(job *vexpr.Job[float64], cases []model.Case) {
	lanes := len(cases)
	bind := func(inputs []node, valuesOf func(lane int) []float64) {
		values := make([]float64, job.Steps*len(inputs)*lanes)
		for lane := range lanes {
			for at, v := range valuesOf(lane)[:job.Steps*len(inputs)] {
				values[at*lanes+lane] = v
			}
		}
		job.BindAll(inputs, vexpr.View[float64]{Data: values, StepStride: len(inputs) * lanes}, lanes)
	}
	bind(c.Row, func(lane int) []float64 { return cases[lane].Table })
	if c.byStep {
		rows, _ := c.parameters(cases)
		bind(c.Step.Parameters, rows.RawRowView)
		return
	}
	rows, _ := c.parameters(cases[:1])
	job.BindAll(c.Step.Parameters, vexpr.View[float64]{Data: rows.RawRowView(0)}, 1)
}
