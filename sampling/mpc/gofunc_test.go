package mpc

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/problem"
	"example.com/planner/sampling"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// A goTask is dynamics and a cost of one control, as plain functions.
type goTask struct {
	states  []string
	step    func(x, u []float64)
	cost    func(x, u []float64, t int) float64
	running string // the same cost
}

var goTasks = map[string]goTask{
	"integrator": {
		[]string{"p", "v"},
		func(x, u []float64) { x[0], x[1] = x[0]+0.05*x[1], x[1]+0.05*u[0] },
		func(x, u []float64, _ int) float64 { return (x[0]-1)*(x[0]-1) + 0.01*u[0]*u[0] },
		"(p - 1)^2 + 0.01 * u^2",
	},
	"cartpole": {
		[]string{"p", "v", "angle", "rate"},
		func(x, u []float64) {
			sin, cos := math.Sincos(x[2])
			push := (u[0] + 0.05*x[3]*x[3]*sin) / 1.1
			turn := (9.8*sin - push*cos) / (0.5 * (4./3 - 0.1*cos*cos/1.1))
			x[1] += 0.02 * (push - 0.05*turn*cos/1.1)
			x[3] += 0.02 * turn
			x[0], x[2] = x[0]+0.02*x[1], x[2]+0.02*x[3]
		},
		func(x, u []float64, _ int) float64 { return (x[0]-1)*(x[0]-1) + 10*x[2]*x[2] + 0.001*u[0]*u[0] },
		"(p - 1)^2 + 10 * angle^2 + 0.001 * u^2",
	},
}

const goHorizon, goBound, goStd = 50, 10, 2

func (task goTask) system(t testing.TB, simulator system.Simulator) *system.System {
	sys, err := system.New(system.Definition{
		States: task.states, Controls: []string{"u"}, Bounds: map[string]problem.Interval{"u": {-goBound, goBound}},
		Simulator: simulator, Task: &problem.Problem{Cost: problem.Cost{RunningFunc: task.cost}},
		MPC: Settings{Steps: 60, Horizon: goHorizon, Std: map[string]float64{"u": goStd}},
	})
	require.NoError(t, err)
	return sys
}

// naive is MPPI as one would write it in a few lines. It returns the cost of a run.
func (task goTask) naive(samples, steps int) (total float64) {
	random := rand.New(rand.NewPCG(1, 2))
	state, x := make([]float64, len(task.states)), make([]float64, len(task.states))
	mean, plans, costs := make([]float64, goHorizon), make([]float64, samples*goHorizon), make([]float64, samples)
	for range steps {
		for i := range costs {
			copy(x, state)
			costs[i] = 0
			for t := range mean {
				u := plans[i*goHorizon+t:][:1]
				u[0] = min(max(mean[t]+goStd*random.NormFloat64(), -goBound), goBound)
				costs[i] += task.cost(x, u, t)
				task.step(x, u)
			}
		}
		clear(mean)
		best, mass := slices.Min(costs), 0.0
		for i, cost := range costs {
			w := math.Exp(best - cost)
			mass += w
			for t := range mean {
				mean[t] += w * plans[i*goHorizon+t]
			}
		}
		for t := range mean {
			mean[t] /= mass
		}
		total += task.cost(state, mean[:1], 0)
		task.step(state, mean[:1])
		copy(mean, mean[1:])
	}
	return total
}

func TestAPlainFunctionIsControlledAsWellAsByANaiveLoop(t *testing.T) {
	task := goTasks["integrator"]
	r := run(t, task.system(t, system.StepFunc(task.step)), Options{})
	assert.Less(t, r.Cost, task.naive(r.Samples, r.Steps))
}

func TestPlainRolloutsGiveWhatAScanGives(t *testing.T) {
	task := goTasks["cartpole"]
	step := system.StepFunc(task.step)
	for _, simulator := range []system.Simulator{step, &counted{Simulator: step}} {
		sys := task.system(t, simulator)
		p := sys.Task.Clone()
		p.Horizon, p.Cost.TerminalFunc = 12, func(x []float64) float64 { return 100 * (x[0] - 1) * (x[0] - 1) }
		var costs []float64
		for _, running := range []string{"", "0"} {
			p.Cost.Running = running
			setup, err := Prepare(ctx, sys, Options{Problem: p, Horizon: 8})
			require.NoError(t, err)
			assert.Equal(t, running == "", setup.plain())
			r, err := setup.Run(ctx)
			require.NoError(t, err)
			costs = append(costs, r.Cost)
		}
		assert.InEpsilon(t, costs[1], costs[0], 1e-9)
	}
}

// counted counts the calls of a Simulator, and their runs.
type counted struct {
	system.Simulator
	calls, runs atomic.Int64
}

func (c *counted) Step(ctx context.Context, next, x, u trajectory.Batch, t int, seeds []uint64) error {
	c.calls.Add(1)
	c.runs.Add(int64(len(seeds)))
	return c.Simulator.Step(ctx, next, x, u, t, seeds)
}

func TestAGoSimulatorGetsBatchesThatRepayACall(t *testing.T) {
	task := goTasks["integrator"]
	simulator := &counted{Simulator: system.StepFunc(task.step)}
	run(t, task.system(t, simulator), Options{Steps: 5})
	assert.Greater(t, simulator.runs.Load()/simulator.calls.Load(), int64(24))
}

func BenchmarkGoFunctions(b *testing.B) {
	const samples = 256
	for name, task := range goTasks {
		perStep := func(b *testing.B) {
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*samples*goHorizon), "ns/sample-step")
		}
		b.Run(name+"/naive", func(b *testing.B) {
			task.naive(samples, b.N)
			perStep(b)
		})
		inGo := task.system(b, system.StepFunc(task.step))
		expression := task.system(b, system.StepFunc(task.step))
		expression.Task.Cost = problem.Cost{Running: task.running}
		for kind, sys := range map[string]*system.System{"costs in Go": inGo, "costs as expressions": expression} {
			b.Run(name+"/"+kind, func(b *testing.B) {
				_, err := Run(ctx, sys, Options{Method: sampling.Method{Samples: samples}, Steps: b.N, Warmup: 1})
				require.NoError(b, err)
				perStep(b)
			})
		}
	}
}
