package stepwise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/par"
	"example.com/planner/internal/rng"
	"example.com/planner/planner/internal/model"
	"example.com/planner/planner/internal/sample"
)

// answer is a tie between the noise in a state and a later control.
type answer struct {
	// correlation measures the tie, and z how far it is beyond chance, in standard errors.
	correlation, z float64
}

const (
	// A tie is feedback if chance gives it less often than chanceOfFeedback, and misfit could not give its correlation.
	chanceOfFeedback, leastCorrelation = 2e-4, 0.19
	// controlOrder is how many of a control's last values are taken to predict it.
	controlOrder = 4
)

// testFeedback tests whether the controls answered the noise. In an open-loop log, the innovations up to
// step t are independent of every control. Under brisk feedback the last two predict what is new in the
// control at t+1. Under gentle feedback, only their running sum predicts how far the control has moved.
func (m *Model) testFeedback(ctx context.Context, runs log) (found model.Feedback, err error) {
	if runs.Steps < 2 {
		return found, nil
	}
	n := min(runs.Len(), max(noiseSteps/runs.Steps, 8*firstRuns))
	var weights [][][]float64 // by control and test
	for c := range runs.ControlNames {
		weights = append(weights, feedbackWeights(runs.Runs, c, n)...)
	}
	ignored := repeated(runs.Runs, n)
	answers, err := par.Map(ctx, len(m.Outputs), func(state int) ([]answer, error) {
		innovations, err := m.innovations(ctx, runs, state, n, ignored)
		if err != nil {
			return nil, err
		}
		return each(weights, func(w [][]float64) answer { return tie(w, innovations) }), nil
	})
	plainest := distuv.UnitNormal.Quantile(1 - chanceOfFeedback/2/float64(len(m.Outputs)*len(weights)))
	for k, state := range runs.StateNames {
		for i, a := range answers[k] {
			if a.z > plainest && math.Abs(a.correlation) > leastCorrelation {
				plainest = a.z
				control := runs.ControlNames[i/tests]
				found = model.Feedback{Detected: true, State: state, Control: control, Correlation: a.correlation}
			}
		}
	}
	return found, err
}

// repeated returns those of the first n runs whose controls another one has too. Such controls
// cannot have answered the noise, and the misfit that those runs share would count again with each.
func repeated(runs sample.Runs, n int) (list []int) {
	prints := make([]uint64, n)
	for at := 0; at < len(runs.U); at += runs.Len() {
		for run, u := range runs.U[at:][:n] {
			prints[run] = rng.Mix(prints[run] + math.Float64bits(u))
		}
	}
	counts := map[uint64]int{}
	for _, fingerprint := range prints {
		counts[fingerprint]++
	}
	return slices.DeleteFunc(sample.Indices(n), func(run int) bool { return counts[prints[run]] == 1 })
}

// innovations returns those of a state in the first n runs, indexed [step][run]. They are 0 in the ignored runs.
func (m *Model) innovations(ctx context.Context, runs log, state, n int, ignored []int) ([][]float64, error) {
	l, o := m.newRawPass(runs), &m.Outputs[state]
	innovation := l.Const(0)
	if o.Unit != 0 {
		innovation = l.newWhitener(o).whiten(l.residual(state, o))
	}
	values, err := l.trace(ctx, n, []vexpr.Node{innovation})
	steps := slices.Collect(slices.Chunk(values, n))
	for _, step := range steps {
		for _, run := range ignored {
			step[run] = 0
		}
	}
	return steps, err
}

// tests counts the ways in which Feedback weighs the innovations.
const tests = 3

// feedbackWeights returns what each test multiplies the innovations of each step but the last by, over the first n
// runs.
func feedbackWeights(runs sample.Runs, control, n int) [][][]float64 {
	steps := runs.Steps - 1
	recent, moved := make([][]float64, steps+1), make([][]float64, steps)
	recent[steps] = make([]float64, n)
	par.Split(steps, 16*n, func(t int) {
		var last []int
		for step := max(t+1-controlOrder, 0); step <= t; step++ {
			last = append(last, step)
		}
		recent[t] = controlNews(runs, control, t+1, n, last...)
		moved[t] = controlNews(runs, control, t+1, n, 0, min(1, t))
	})
	for t := steps - 2; t >= 0; t-- {
		simd.Add(moved[t], moved[t], moved[t+1])
	}
	return [][][]float64{recent[:steps], recent[1:], moved}
}

// tie tests whether Σ weight·innovation has mean 0, with each run as one sample.
func tie(weights, innovations [][]float64) answer {
	byRun, power := make([]float64, len(weights[0])), 0.0
	for t, weight := range weights {
		simd.FMA(byRun, weight, innovations[t], byRun)
		power += sumSquares(weight)
	}
	total, n := sum(byRun), float64(len(byRun))
	// Innovations have unit variance, except where they are only misfit, which is smaller and must not count.
	variance := max(sumSquares(byRun)-total*total/n, power, 1)
	return answer{z: math.Abs(total) / math.Sqrt(variance), correlation: total / math.Sqrt(variance*n+total*total)}
}

// controlNews returns, over the first n runs, the part of a control at step t that its values
// at some earlier steps do not predict, with unit variance. It is 0 where there is none.
func controlNews(runs sample.Runs, control, t, n int, earlier ...int) []float64 {
	var basis [][]float64
	var news []float64
	for _, step := range slices.Concat([]int{0}, earlier, []int{t}) { // the first stands for the constant
		if news = slices.Clone(runs.Control(max(step, 0), control)[:n]); len(basis) == 0 {
			simd.Fill(news, 1)
		}
		for i, length := range runs.Lengths[:min(n, len(runs.Lengths))] {
			if length <= t {
				news[i] = 0
			}
		}
		before := sumSquares(news)
		for _, b := range basis {
			simd.Axpy(news, -simd.Dot(news, b)/float64(n), b)
		}
		scale := 0.0
		if left := sumSquares(news); left > 1e-12*before {
			scale = math.Sqrt(float64(n) / left)
		}
		simd.Scale(news, news, scale)
		basis = append(basis, news)
	}
	return news
}
