package search

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/replay"
	"example.com/planner/planner/internal/support"
)

const (
	// A batch is batchGroups of groupLanes replays. Each group has a draw of the fit's error.
	batchGroups, groupLanes = 4, 64
	batchSize               = batchGroups * groupLanes
	// usualDoubt is how many times as large as it is likely to be that error is taken.
	usualDoubt = 1.5
	// softness is the width of the step from passing to failing, as a share of a margin's spread.
	softness = 0.25
	// Past saturation widths a penalty grows only as a logarithm, so that hopeless replays do not decide the search.
	saturation = 8
	// coverWidth is in standard units.
	coverWidth = 0.05
)

// objective is a form's cost plus a price times a smooth penalty for each margin, with its derivatives by the weights.
type objective struct {
	*form
	*slopes
	// widths are those of the margins' steps, as last measured.
	widths []float64
	// doubt is the multiple of the fit's error.
	doubt float64
}

// slopes is an objective's program, and the room for its results.
type slopes struct {
	gradient *vexpr.Gradient
	loop     *replay.Loop
	// inputs are the weights, and then for each margin its inverse width and its price.
	inputs []node
	// outputs are the loss, the cost, the margins, and whether each constraint failed.
	outputs []vexpr.Output
	// owners has the constraint of each margin, or −1 for one that fails them all.
	owners []int
	// remote is the margin to the edge of the data's cover, whose step is at least coverWidth wide.
	remote int

	results     []float64
	derivatives *mat.Dense
}

var batchLayout = model.Layout{
	Parameters: vexpr.PerGroup,
	Start:      vexpr.PerGroup | vexpr.PerLane,
	Situation:  vexpr.PerGroup | vexpr.PerLane,
	Noise:      vexpr.PerGroup | vexpr.PerLane,
}

func newObjective(f *form) *objective {
	if f.slopes == nil {
		f.slopes = newSlopes(f)
	}
	return &objective{f, f.slopes, slices.Repeat([]float64{1}, len(f.slopes.owners)), usualDoubt}
}

func newSlopes(f *form) *slopes {
	g := vexpr.NewGraph()
	weights := g.Inputs(len(f.weights), vexpr.Fixed)
	o := &slopes{inputs: weights}
	o.loop = f.Task.Emit(g, f.law(func(*vexpr.Graph) []node { return weights }, nil), batchLayout)
	margins := o.loop.Scorer.Margins(o.loop.X, o.loop.U, o.loop.Step.Next, o.loop.Score)
	for rule, excess := range f.Task.Region.Excesses(g, o.loop.Here) {
		_, never := g.Constant(excess)
		kept := support.Rule(rule) == support.ControlRange || support.Rule(rule) == support.Wall && f.gates != nil
		if never || kept {
			continue
		}
		excess = g.Select(o.loop.Score.Stopped, g.Const(score.Clear), excess)
		worst := score.Greatest(g, excess)
		if support.Rule(rule) == support.Remote {
			o.remote, worst = len(margins), softGreatest(g, excess)
		}
		margins = append(margins, score.Margin{Constraint: -1, Value: worst})
	}
	loss, results := o.loop.Score.Cost, []node{o.loop.Score.Cost}
	for _, margin := range margins {
		sharpness, price := g.Input(vexpr.Fixed), g.Input(vexpr.Fixed)
		loss = g.FMA(price, penalty(g, g.Mul(margin.Value, sharpness)), loss)
		o.inputs, o.owners = append(o.inputs, sharpness, price), append(o.owners, margin.Constraint)
		results = append(results, margin.Value)
	}
	for _, n := range slices.Concat([]node{loss}, results, o.loop.Fails) {
		o.outputs = append(o.outputs, g.Final(n))
	}
	o.gradient = vexpr.Differentiate(g, loss, weights, f.horizon())
	o.results = make([]float64, len(o.outputs)*batchSize)
	o.derivatives = mat.NewDense(len(weights), batchSize, nil)
	return o
}

// softGreatest is w·log Σ exp(v/w) over the steps, for w = coverWidth. A run may
// follow the cover's edge for many steps, and a plain maximum would move one at a time.
func softGreatest(g *vexpr.Graph, v node) node {
	const far = 100 // widths
	sum := g.Carry(g.Const(0))
	g.Next(sum, g.Add(sum, g.Exp(g.Clip(g.Scale(1/coverWidth, v), g.Const(-far), g.Const(6*far)))))
	return g.Scale(coverWidth, g.Log(sum))
}

// penalty is log(1 + eʸ), which saturates.
func penalty(g *vexpr.Graph, y node) node {
	const faint = -40
	y = g.Max(y, g.Const(faint))
	soft := g.Add(g.Max(y, g.Const(0)), g.Log(g.Add(g.Const(1), g.Exp(g.Neg(g.Abs(y))))))
	return g.Scale(saturation, g.Log(g.FMA(soft, g.Const(1.0/saturation), g.Const(1))))
}

// batch is what one batch of replays showed.
type batch struct {
	// cost is the mean, and costSpread and lossSpread are standard deviations.
	cost, costSpread, lossSpread float64
	// risks are smoothed, so that they say something even when few replays fail.
	risks []float64
}

// evaluate replays the given batch of the pool. It leaves each replay's derivatives in o.derivatives.
func (o *objective) evaluate(ctx context.Context, weights, prices []float64, number int) (batch, error) {
	values := slices.Clone(weights)
	for i, owner := range o.owners {
		price := simd.Sum(prices)
		if owner >= 0 {
			price = prices[owner]
		}
		values = append(values, 1/o.widths[i], price)
	}
	job := o.gradient.NewJob(batchGroups, groupLanes, o.horizon())
	job.BindAll(o.inputs, vexpr.View[float64]{Data: values}, 1)
	o.bind(job, o.loop, number, o.doubt)
	job.ReceiveAll(o.outputs, vexpr.View[float64]{Data: o.results, GroupStride: groupLanes}, batchSize)
	if err := o.gradient.Run(ctx, job, o.derivatives.RawMatrix().Data); err != nil {
		return batch{}, err
	}
	return o.read(), nil
}

// bind gives a job the base, and the scenarios and the versions of the fit for the given batch.
func (f *form) bind(job *vexpr.Job[float64], loop *replay.Loop, number int, doubt float64) {
	job.BindAll(loop.Row, vexpr.View[float64]{Data: f.base, StepStride: len(loop.Row)}, 1)
	const stride = 389 // a prime, so that batches do not repeat soon
	loop.Bind(job, f.Pool, replay.Placing{First: number * stride % (f.Pool.Count - batchSize), Stride: groupLanes})
	cases := make([]model.Case, job.Groups)
	for i := range cases {
		cases[i] = version(number*batchGroups+i, doubt)
	}
	rows := mat.NewDense(len(cases), len(loop.Step.Parameters), nil)
	f.Task.Model.Parameters(rows, cases)
	raw := rows.RawMatrix()
	job.BindAll(loop.Step.Parameters, vexpr.View[float64]{Data: raw.Data, GroupStride: raw.Cols}, 1)
}

// read summarises the last results, and measures the margins' widths anew.
func (o *objective) read() (b batch) {
	rows := slices.Collect(slices.Chunk(o.results, batchSize))
	margins, fails := rows[2:][:len(o.owners)], rows[2+len(o.owners):]
	for k := range max(len(fails), 1) {
		risk := 0.0
		for lane := range batchSize {
			worst := math.Inf(-1)
			for i, owner := range o.owners {
				if owner < 0 || owner == k {
					worst = max(worst, margins[i][lane]/o.widths[i])
				}
			}
			chance := 1 / (1 + math.Exp(-worst))
			if math.IsNaN(chance) || len(fails) > 0 && fails[k][lane] == 1 && worst < 0 {
				chance = 1
			}
			risk += chance / batchSize
		}
		b.risks = append(b.risks, risk)
	}
	for i, margin := range margins {
		const leastSpread = 0.05 // of its distance from 0, for a margin that is the same in all replays
		if middle, spread := robustSpread(margin); middle > score.Clear/2 && spread+math.Abs(middle) > 0 {
			o.widths[i] = softness * max(spread, leastSpread*math.Abs(middle))
		}
	}
	o.widths[o.remote] = max(o.widths[o.remote], coverWidth)
	b.cost, b.costSpread = finiteMoments(rows[1])
	_, b.lossSpread = finiteMoments(rows[0])
	return b
}

// robustSpread returns the median, and the standard deviation of a normal variable with the same deciles.
func robustSpread(values []float64) (middle, spread float64) {
	const decileRange = 2.563
	sorted := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !(math.Abs(v) < -score.Clear/2) })
	const fewest = 10
	if len(sorted) < min(fewest, len(values)) {
		return score.Clear, 0
	}
	slices.Sort(sorted)
	return sorted[len(sorted)/2], (sorted[len(sorted)*9/10] - sorted[len(sorted)/10]) / decileRange
}

// finiteMoments returns the mean and the standard deviation of the finite values. With none, the mean is infinite.
func finiteMoments(values []float64) (mean, deviation float64) {
	finite := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return math.IsNaN(v - v) })
	if len(finite) == 0 {
		return math.Inf(1), 0
	}
	s := support.Describe(1, func(int) []float64 { return finite }, 0)
	return s.Mean, s.Deviation
}
