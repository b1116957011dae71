package vexpr

import (
	"context"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/device"
	"example.com/planner/internal/engine/gputest"
	"example.com/planner/internal/engine/simd"
)

func TestGPUMatchesTheOracle(t *testing.T) {
	ctx := gputest.Context(t)
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newRandomScan(seed, false)
			want := s.expected()
			checkRandomScan[float32](ctx, t, s, want)
			checkRandomScan[float64](ctx, t, s, want)
		})
	}
}

func TestGPUFunctionsMatchMath(t *testing.T) { checkFunctions(gputest.Context(t), t) }

// checkAgainstCPU runs a job on both devices, and compares each output relative to max(|value|, 1).
func checkAgainstCPU[T simd.Float](
	ctx context.Context, t *testing.T, tolerance float64, program *Program[T], job *Job[T],
) {
	require.NoError(t, program.Run(ctx, job))
	var want [][]T
	for _, out := range job.outputs {
		want = append(want, slices.Clone(out.Data))
	}
	for _, out := range job.outputs {
		clear(out.Data)
	}
	require.NoError(t, program.Offload(ctx, job))
	worst := 0.0
	for i, out := range job.outputs {
		for j, got := range out.Data {
			worst = max(worst, math.Abs(float64(got-want[i][j]))/max(math.Abs(float64(want[i][j])), 1))
		}
	}
	t.Log("largest difference:", worst)
	assert.LessOrEqual(t, worst, tolerance)
}

// elementary traces every function that the GPU computes by a series.
func elementary[T simd.Float](lanes int) (*Program[T], *Job[T]) {
	g := NewGraph()
	x := g.Mul(g.Normal(PerLane), g.Exp(g.Scale(3, g.Uniform(PerLane))))
	var outs []Output
	for _, n := range []Node{g.Exp(g.Neg(g.Abs(x))), g.Log(g.Abs(x)), g.Tanh(x), g.Sin(x), g.Cos(x), g.Atan(x)} {
		outs = append(outs, g.Final(n))
	}
	program := Compile[T](g)
	job := program.NewJob(1, lanes, 0)
	job.ReceiveAll(outs, View[T]{Data: make([]T, len(outs)*lanes)}, lanes)
	return program, job
}

func TestGPUMatchesCPU(t *testing.T) {
	ctx := gputest.Context(t)
	if simd.InstructionSet() == "go" {
		t.Skip("the Go kernels round differently")
	}
	single, singleJob := cartPole[float32](t, 20_001, 50)
	checkAgainstCPU(ctx, t, 0, single, singleJob)
	single, singleJob = elementary[float32](100_000)
	checkAgainstCPU(ctx, t, 0, single, singleJob)
	double, doubleJob := elementary[float64](100_000)
	checkAgainstCPU(ctx, t, 0, double, doubleJob)
	for _, size := range [][3]int{{1, 1, 1}, {3, 0, 2}, {5000, 33, 15}, {70, 100_001, 3}} {
		double, doubleJob = replay(size[0], size[1], size[2])
		checkAgainstCPU(ctx, t, 1e-12, double, doubleJob)
	}
}

func TestGPUMirrorStaysOnTheCard(t *testing.T) {
	ctx := gputest.Context(t)
	program, job := cartPole[float32](t, 1000, 20)
	require.NoError(t, program.Offload(ctx, job))
	controls := job.outputs[1].Data
	want := slices.Clone(controls)
	clear(controls)

	mirror, err := NewMirror(controls)
	require.NoError(t, err)
	require.NoError(t, program.Offload(mirror.Context(ctx), job))
	assert.Zero(t, slices.Max(controls))

	g, got := NewGraph(), make([]float32, len(want))
	in := g.Input(PerLane)
	out := g.Final(in)
	program = Compile[float32](g)
	job = program.NewJob(1, len(got), 0)
	job.Bind(in, View[float32]{Data: controls})
	job.Receive(out, View[float32]{Data: got})
	require.NoError(t, program.Offload(mirror.Context(ctx), job))
	assert.Equal(t, want, got)
}

func TestChoice(t *testing.T) {
	program, job := replay(10, 10, 10)
	assert.Equal(t, device.CPU, device.From(program.Choose(t.Context(), job, 1000)), "small jobs")

	job.Groups, job.Lanes = 100_000, 100_000
	chosen, forced := device.From(program.Choose(t.Context(), job, 1)), device.With(t.Context(), device.GPU)
	job.Groups, job.Lanes = 10, 10
	if _, err := device.GPUName(); err != nil {
		assert.Equal(t, device.CPU, chosen)
		assert.ErrorContains(t, program.Offload(forced, job), "no usable GPU")
	} else {
		assert.Equal(t, device.GPU, chosen)
	}

	g := NewGraph()
	g.Final(g.Call(sortPair, 2, g.Lane(), g.Step())[0])
	program = Compile[float64](g)
	assert.ErrorIs(t, program.Offload(forced, program.NewJob(1, 1, 1)), ErrNeedsCPU)
}

// TestKernelsAssemble checks the PTX without a GPU, where NVIDIA's assembler is installed.
func TestKernelsAssemble(t *testing.T) {
	if _, err := exec.LookPath("ptxas"); err != nil {
		t.Skip(err)
	}
	single, _ := elementary[float32](1)
	double, _ := elementary[float64](1)
	kernels := []*kernel{single.kernel(), double.kernel()}
	for seed := range uint64(12) {
		g := newRandomScan(seed, false).g
		kernels = append(kernels, Compile[float32](g).kernel(), Compile[float64](g).kernel())
	}
	for _, k := range kernels {
		cmd := exec.Command("ptxas", "-arch=sm_90", "-o", t.TempDir()+"/scan.cubin", "-")
		cmd.Stdin = strings.NewReader(k.source)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
}

func benchmarkOffload[T simd.Float](program *Program[T], job *Job[T]) func(*testing.B) {
	return func(b *testing.B) {
		ctx := gputest.Context(b)
		require.NoError(b, program.Offload(ctx, job))
		for b.Loop() {
			require.NoError(b, program.Offload(ctx, job))
		}
	}
}

func BenchmarkOffload(b *testing.B) {
	program, job := cartPole[float32](b, 16384, 50)
	job.outputs[1].Data = nil
	b.Run("cartpole/16384", benchmarkOffload(program, job))
	b.Run("replay/1x1x1", benchmarkOffload(replay(1, 1, 1)))
	b.Run("replay/100000x32x15", benchmarkOffload(replay(100_000, 32, 15)))
	b.Run("replay/10000x100000x15", benchmarkOffload(replay(10_000, 100_000, 15)))
}
