package vexpr

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/internal/engine/simd"
)

// cartPole is a sampler's rollout: noise, a clamp, a trace of the control, the physics and the cost.
func cartPole[T simd.Float](tb testing.TB, lanes, steps int) (*Program[T], *Job[T]) {
	g := NewGraph()
	plan := g.Input(PerStep)
	scope := map[string]Node{"plan": plan, "noise": g.Normal(PerStep | PerLane)}
	for _, name := range []string{"x", "v", "om", "cost"} {
		scope[name] = g.Carry(g.Const(0))
	}
	scope["th"] = g.Carry(g.Const(math.Pi - 0.1))
	total := g.Final(scope["cost"])
	for _, line := range [][2]string{
		{"u", "clip(plan + 6*noise, -20, 20)"}, {"h", "(u + 0.05*om^2*sin(th)) / 1.1"},
		{"spin", "(9.8*sin(th) - h*cos(th)) / (2/3 - 0.05/1.1*cos(th)^2)"},
		{"v", "v + 0.02*(h - 0.05/1.1*spin*cos(th))"}, {"om", "om + 0.02*spin"},
		{"x", "x + 0.02*v"}, {"th", "wrap(th + 0.02*om)"},
		{"cost", "cost + x^2 + 0.1*v^2 + 10*th^2 + 0.1*om^2 + 0.001*u^2"},
	} {
		value, err := g.Parse(line[1], scope)
		require.NoError(tb, err)
		if c, ok := scope[line[0]]; ok {
			g.Next(c, value)
		}
		scope[line[0]] = value
	}
	controls := g.Trace(scope["u"])
	program := Compile[T](g)
	job := program.NewJob(1, lanes, steps)
	job.Bind(plan, View[T]{Data: make([]T, steps), StepStride: 1})
	job.Receive(total, View[T]{Data: make([]T, lanes)})
	job.Receive(controls, View[T]{Data: make([]T, lanes*steps), StepStride: lanes})
	return program, job
}

// replay is a planner's replay: a linear model of four states under recorded noise, against a square.
func replay(groups, lanes, steps int) (*Program[float64], *Job[float64]) {
	g := NewGraph()
	u, noise, model := g.Inputs(2, PerGroup|PerStep), g.Inputs(4, PerLane|PerStep), g.Inputs(24, Fixed)
	var x, next []Node
	for range noise {
		x = append(x, g.Carry(g.Const(0)))
	}
	for i := range x {
		next = append(next, g.Add(noise[i], g.FMA(model[16+i], u[0], g.Mul(model[20+i], u[1]))))
		for j := range x {
			next[i] = g.FMA(model[4*i+j], x[j], next[i])
		}
		g.Next(x[i], next[i])
	}
	inside := g.Const(1)
	for side := range 4 {
		sin, cos := math.Sincos(float64(side)*math.Pi/2 + 0.3)
		inside = g.And(inside, g.LessEq(g.Add(g.Scale(sin, next[0]), g.Scale(cos, next[2])), g.Const(0.5)))
	}
	failed, cost := g.Carry(g.Const(0)), g.Carry(g.Const(0))
	g.Next(failed, g.Or(failed, inside))
	g.Next(cost, g.Add(cost, g.Hypot(next[1], next[3])))
	totals := []Output{g.Total(failed), g.Total(cost)}

	program := Compile[float64](g)
	job := program.NewJob(groups, lanes, steps)
	normal := func(n int, scale float64) []float64 {
		data := make([]float64, n)
		simd.Normal(data, 0x9e3779b97f4a7c15*uint64(n), 0)
		simd.Scale(data, data, scale)
		return data
	}
	job.BindAll(u, View[float64]{normal(2*steps*groups, 1), 1, 2 * groups}, groups)
	job.BindAll(noise, View[float64]{Data: normal(4*steps*lanes, 1), StepStride: 4 * lanes}, lanes)
	job.BindAll(model, View[float64]{Data: normal(24, 0.2)}, 1)
	job.ReceiveAll(totals, View[float64]{Data: make([]float64, 2*groups), GroupStride: 2}, 1)
	return program, job
}

func TestResultsDoNotDependOnThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	program, job := replay(45, 1001, 12)
	require.NoError(t, program.NewRunner().RunSerial(t.Context(), job))
	want := append([]float64(nil), job.outputs[0].Data...)
	clear(job.outputs[0].Data)
	require.NoError(t, program.Run(t.Context(), job))
	assert.Equal(t, want, job.outputs[0].Data)
}

func TestRunsAllocateNothing(t *testing.T) {
	program, job := cartPole[float32](t, 1000, 50)
	runner := program.NewRunner()
	assert.Zero(t, testing.AllocsPerRun(20, func() { _ = runner.Run(t.Context(), job) }))
}

func TestSinglePrecisionTracksDouble(t *testing.T) {
	single, singleJob := cartPole[float32](t, 300, 50)
	double, doubleJob := cartPole[float64](t, 300, 50)
	require.NoError(t, single.Run(t.Context(), singleJob))
	require.NoError(t, double.Run(t.Context(), doubleJob))
	for i, want := range doubleJob.outputs[0].Data {
		assert.InEpsilon(t, want, singleJob.outputs[0].Data[i], 1e-4)
	}
}

func TestWhenSkipsItsBody(t *testing.T) {
	g := NewGraph()
	var seen atomic.Int64
	out := g.Total(g.When(g.Eq(g.Lane(), g.Const(500)), func() Node {
		return g.Call(func(b *Block) error {
			seen.Add(1)
			simd.Fill(b.Out[0], 7)
			return nil
		}, 1)[0]
	}))
	program, total := Compile[float64](g), []float64{0}
	job := program.NewJob(1, 1000, 0)
	job.Receive(out, View[float64]{Data: total})
	require.NoError(t, program.Run(t.Context(), job))
	assert.Equal(t, []float64{7, 1}, []float64{total[0], float64(seen.Load())})
}

func TestErrors(t *testing.T) {
	program, job := cartPole[float64](t, 10, 5)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, program.Run(cancelled, job), context.Canceled)
	job.Steps++
	require.ErrorContains(t, program.Run(t.Context(), job), "input 0 has 5 elements and needs 6")

	g, broken := NewGraph(), errors.New("broken")
	g.Final(g.Call(func(*Block) error { return broken }, 1)[0])
	program = Compile[float64](g)
	require.ErrorIs(t, program.Run(t.Context(), program.NewJob(3, 1000, 0)), broken)
}

func benchmarkScan[T simd.Float](program *Program[T], job *Job[T]) func(*testing.B) {
	return func(b *testing.B) {
		runner := program.NewRunner()
		for b.Loop() {
			if err := runner.RunSerial(b.Context(), job); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*job.Groups*job.Lanes*max(job.Steps, 1)), "ns/lane-step")
	}
}

func BenchmarkScan(b *testing.B) {
	b.Run("cartpole/256", benchmarkScan(cartPole[float32](b, 256, 50)))
	b.Run("cartpole/4096", benchmarkScan(cartPole[float32](b, 4096, 50)))
	b.Run("replay/2000x32x15", benchmarkScan(replay(2000, 32, 15)))
	b.Run("replay/100x2500x15", benchmarkScan(replay(100, 2500, 15)))
	b.Run("replay/64x1000x120", benchmarkScan(replay(64, 1000, 120)))
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		replay(1, 1, 1)
	}
}

func TestAWatcherSeesEveryTraceAndNoSpareLane(t *testing.T) {
	const lanes, steps = 300, 7
	g := NewGraph()
	g.Trace(g.Add(g.Lane(), g.Const(1)))
	g.Trace(g.Step())
	program := CompileWindow[float32](g, 3)
	job, sums := program.NewJob(1, lanes, steps), [2]float32{}
	job.Watch = func(_ int, traces simd.Rows[float32]) {
		for i := range sums {
			sums[i] += simd.Sum(traces.Row(i))
		}
	}
	require.NoError(t, program.NewRunner().RunSerial(t.Context(), job))
	assert.Equal(t, [2]float32{steps * lanes * (lanes + 1) / 2, lanes * steps * (steps - 1) / 2}, sums)
}

func TestAWideTableTakesLittleMoreMemoryThanItsWindow(t *testing.T) {
	const columns, window = 1000, 4
	g := NewGraph()
	sum := g.Input(PerLane)
	for _, column := range g.Inputs(columns, PerStep) {
		sum = g.FMA(sum, column, column)
	}
	g.Trace(sum)
	assert.Less(t, CompileWindow[float64](g, window).size, 2*columns*window)
}
