package simd

import (
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestLesserInstructionSets repeats the package's tests on each instruction set below this processor's best.
func TestLesserInstructionSets(t *testing.T) {
	if os.Getenv("PLANNER_SIMD") != "" {
		t.Skip("the instruction set is capped already")
	}
	t.Log("the best is", InstructionSet())
	// NEON is left out, as an emulator cannot start a program of its own architecture.
	for _, set := range map[string][]string{"avx512": {"avx2", "go"}, "avx2": {"go"}}[InstructionSet()] {
		cmd := exec.Command(os.Args[0], "-test.short")
		cmd.Env = append(os.Environ(), "PLANNER_SIMD="+set)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s: %s", set, out)
	}
}

func tanh[T Float](dst, a []T) { elementwise(OpTanh, false, dst, a, nil, nil) }

func inBothPrecisions(t *testing.T, single, double func(*testing.T)) {
	t.Run("float32", single)
	t.Run("float64", double)
}

var awkward = []float64{
	0, math.Copysign(0, -1), 1, -1, 0.5, -0.5, 1.5, 2.5, math.Pi, -math.Pi / 2, math.NaN(), math.Inf(1), math.Inf(-1),
	1e-45, 1e-40, 1e-310, 5e-324, 1e-20, 88.7, 89, -87.4, -90, -103, -105, 709.4, 710, -708.5, -744, -746,
	9e4, 2e5, -3e7, 9e11, 1e13, 1e22, math.MaxFloat32, -math.MaxFloat64, math.MaxFloat64,
}

func random[T Float](r *rand.Rand, n int, scale float64) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = T(r.NormFloat64() * scale)
	}
	return s
}

// ulps returns the error of got in units of the last place of want; +Inf if they differ in kind.
func ulps[T Float](got T, want float64) float64 {
	if got == T(want) || got != got && want != want {
		return 0
	}
	unit := max(math.Abs(want)*0x1p-52, 0x1p-1074)
	if sizeOf[T]() == 4 {
		unit = max(math.Abs(want)*0x1p-23, 0x1p-149)
	}
	if off := math.Abs(float64(got)-want) / unit; off == off {
		return off
	}
	return math.Inf(1)
}

// On amd64, math.Exp overflows a little early and math.Log misreads subnormal numbers. The twin shares that.
func exactExp(x float64) float64 {
	if x > 709 && InstructionSet() != "go" {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

func exactLog(x float64) float64 {
	if x > 0 && x < 1e-300 && InstructionSet() != "go" {
		return math.Log(x*0x1p100) - 100*math.Ln2
	}
	return math.Log(x)
}

func TestFunctions(t *testing.T) {
	inBothPrecisions(t, testFunctions[float32], testFunctions[float64])
}

func testFunctions[T Float](t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	inputs := [][]T{random[T](r, 40_001, 1)}
	for _, scale := range []float64{1e-6, 0.1, 5, 40, 300, 2e4, 1e9} {
		inputs = append(inputs, random[T](r, 3001, scale))
	}
	for _, v := range awkward {
		inputs = append(inputs, []T{0.25, T(v), T(math.NaN())})
	}
	for name, f := range map[string]struct {
		vector func(dst, a []T)
		scalar func(float64) float64
	}{
		"abs": {Abs[T], math.Abs}, "sqrt": {Sqrt[T], math.Sqrt}, "exp": {Exp[T], exactExp}, "log": {Log[T], exactLog},
		"sin": {Sin[T], math.Sin}, "cos": {Cos[T], math.Cos}, "tanh": {tanh[T], math.Tanh},
	} {
		for _, in := range inputs {
			out := slices.Clone(in)
			f.vector(out, out)
			for i, x := range in {
				want := f.scalar(float64(x))
				// Near a root, math's own sine and cosine are exact only in absolute terms.
				nearRoot := (name == "sin" || name == "cos") && math.Abs(float64(x)) > 1 && math.Abs(float64(out[i])-want) < 3e-16
				if off := ulps(out[i], want); off > 4 && !nearRoot {
					t.Fatalf("%s(%v) = %v, want %v: %.1f units off", name, x, out[i], want, off)
				}
			}
		}
	}
}

func TestEveryLength(t *testing.T) {
	inBothPrecisions(t, testEveryLength[float32], testEveryLength[float64])
}

func testEveryLength[T Float](t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	// Small whole numbers make every result exact, in any order of summation.
	whole := func(n int) []T {
		s := make([]T, n)
		for i := range s {
			s[i] = T(r.IntN(19) - 9)
		}
		return s
	}
	lengths := []int{longestPart + 77}
	for n := range 270 {
		lengths = append(lengths, n)
	}
	for _, n := range lengths {
		a, b, c := whole(n + 1)[1:], whole(n), whole(n)
		check := func(name string, run func(dst []T), want func(i int) T) {
			got := slices.Repeat([]T{99}, n+2*maxTileLanes)
			run(got[3 : 3+n])
			for i, v := range got {
				if inside := i >= 3 && i < 3+n; inside && ulps(v, float64(want(i-3))) > 0 || !inside && v != 99 {
					t.Fatalf("%s of length %d has %v at %d", name, n, v, i-3)
				}
			}
		}
		check("Add", func(dst []T) { Add(dst, a, b) }, func(i int) T { return a[i] + b[i] })
		check("Sub", func(dst []T) { Sub(dst, a, b) }, func(i int) T { return a[i] - b[i] })
		check("Mul", func(dst []T) { Mul(dst, a, b) }, func(i int) T { return a[i] * b[i] })
		check("Div", func(dst []T) { Div(dst, a, b) }, func(i int) T { return a[i] / b[i] })
		check("Min", func(dst []T) { Min(dst, a, b) }, func(i int) T { return min(a[i], b[i]) })
		check("Max", func(dst []T) { Max(dst, a, b) }, func(i int) T { return max(a[i], b[i]) })
		check("FMA", func(dst []T) { FMA(dst, a, b, c) }, func(i int) T { return a[i]*b[i] + c[i] })
		check("Scale", func(dst []T) { Scale(dst, a, 3) }, func(i int) T { return a[i] * 3 })
		check("Affine", func(dst []T) { Affine(dst, a, 3, 2) }, func(i int) T { return a[i]*3 + 2 })
		check("Fill", func(dst []T) { Fill(dst, 5) }, func(int) T { return 5 })
		check("Axpy", func(dst []T) { Axpy(dst, 2, a) }, func(i int) T { return 99 + 2*a[i] })
		const key = 7<<40 | 5
		check("Uniform", func(dst []T) { Uniform(dst, key, n) }, func(i int) T {
			return T(Draw(OpUniform, key, uint32(n+i)))
		})
		check("Convert", func(dst []T) {
			single, double := make([]float32, n), make([]float64, n)
			Convert(single, a)
			Convert(double, single)
			Convert(dst, double)
		}, func(i int) T { return a[i] })

		dot, sum, lo, hi := T(0), T(0), T(math.Inf(1)), T(math.Inf(-1))
		for i, v := range a {
			dot, sum = dot+v*b[i], sum+v
			c[i] = T(r.NormFloat64())
			if i%5 == 1 {
				c[i] = T(math.NaN())
			} else {
				lo, hi = min(lo, c[i]), max(hi, c[i])
			}
		}
		gotLo, gotHi := MinMax(c)
		require.Equal(t, []T{dot, sum, lo, hi}, []T{Dot(a, b), Sum(a), gotLo, gotHi}, "length %d", n)
	}
}

func TestMinMaxPassesOverSignallingNaN(t *testing.T) {
	a := slices.Repeat([]float64{math.Float64frombits(0x7ff0_0000_0000_0001)}, 200)
	a[0], a[1] = -3, 5
	lo, hi := MinMax(a)
	require.Equal(t, []float64{-3, 5}, []float64{lo, hi})
}

func TestBelow(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for n := range 200 {
		src, dst := random[float64](r, n, 1), make([]float64, n+1)
		want := slices.DeleteFunc(slices.Clone(src), func(v float64) bool { return v >= 0.3 })
		require.Equal(t, want, dst[:Below(dst[:n], src, 0.3)])
		require.Zero(t, dst[n])
	}
}

func TestShortSourcePanics(t *testing.T) {
	long, short := make([]float64, 200), make([]float64, 199, 200)
	require.Panics(t, func() { Add(long, long, short) })
	require.Panics(t, func() { Exp(long, short) })
	require.Panics(t, func() { Dot(long, short) })
	require.Panics(t, func() { Axpy(long, 1, short) })
}

func TestSlicesAllocateNothing(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() {
		var a [150]float32
		var b [150]float64
		Normal(a[:], 1, 0)
		FMA(a[:], a[:], a[:], a[:])
		Affine(a[:], a[:], Dot(a[:], a[:]), Sum(a[:]))
		Convert(b[:], a[:])
		Axpy(b[:], 2, b[:])
	}))
}

func BenchmarkSlices(b *testing.B) {
	b.Run("float32", benchmarkSlices[float32])
	b.Run("float64", benchmarkSlices[float64])
}

func benchmarkSlices[T Float](b *testing.B) {
	const n = 1024
	x, y := make([]T, n), make([]T, n)
	Uniform(x, 1, 0)
	for _, f := range []struct {
		name string
		run  func()
	}{
		{"Add", func() { Add(y, x, x) }}, {"Dot", func() { Dot(x, y) }}, {"Axpy", func() { Axpy(y, 1, x) }},
		{"Exp", func() { Exp(y, x) }}, {"Log", func() { Log(y, x) }}, {"Sin", func() { Sin(y, x) }},
		{"Tanh", func() { tanh(y, x) }}, {"Normal", func() { Normal(y, 1, 0) }},
	} {
		b.Run(f.name, func(b *testing.B) {
			for b.Loop() {
				f.run()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/element")
		})
	}
}
