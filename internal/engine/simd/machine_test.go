package simd

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHandlersMatchTheTwin(t *testing.T) {
	inBothPrecisions(t, testHandlers[float32], testHandlers[float64])
}

// testHandlers runs every operation on the accumulator with every mix of tiles and scalars.
func testHandlers[T Float](t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for op := range OpSkip {
		for variant := range 8 {
			code := []Instr{handlerInstr[T](op, variant)}
			got := handlerMemory[T](r, code[0])
			want := slices.Clone(got)
			require.NoError(t, interpret(code, &banks[T]{want, want, want, want}, handlerPasses, nil))
			require.NoError(t, Assemble[T](code).Run(got, handlerPasses, nil))
			tolerance := 0.0
			if op >= OpSquareAdd && op != OpSelect {
				tolerance = 32 // a fused product rounds once, and the twin's may round twice
			}
			for i := range want {
				if ulps(got[i], float64(want[i])) > tolerance {
					t.Fatalf("operation %d, variant %d, element %d: got %v, want %v", op, variant, i, got[i], want[i])
				}
			}
		}
	}
}

const handlerPasses = 40

// handlerInstr gives each operand a quarter of the memory. The bits of variant say which of A, B and C are scalars.
func handlerInstr[T Float](op Op, variant int) Instr {
	operand := func(i int) Operand {
		at := i * handlerPasses * TileLanes[T]()
		if variant>>i&1 == 1 {
			return Operand{Scalar, at, 1}
		}
		return Operand{Tile, at, TileLanes[T]()}
	}
	in := Instr{Op: op, A: operand(0), Dst: operand(3)}
	if op >= OpAdd {
		in.B = operand(1)
	}
	if op >= OpMulAdd {
		in.C = operand(2)
	}
	return in
}

// handlerMemory is full of the awkward values that the instruction allows.
func handlerMemory[T Float](r *rand.Rand, in Instr) []T {
	values := append(slices.Clone(awkward[:13]), 2, -3, 0.25)
	if in.Op >= OpAnd && in.Op <= OpXor {
		values = []float64{0, 1}
	}
	quarter := handlerPasses * TileLanes[T]()
	memory := make([]T, 4*quarter)
	for i := range memory {
		memory[i] = T(values[r.IntN(len(values))])
	}
	if in.Op == OpAtMost || in.Op == OpAtLeast {
		for i := range quarter {
			memory[in.B.At+i] = T(r.IntN(5) - 2)
		}
	}
	return memory
}

func TestSkipSeesEveryLane(t *testing.T) {
	inBothPrecisions(t, testSkip[float32], testSkip[float64])
}

func testSkip[T Float](t *testing.T) {
	lanes := TileLanes[T]()
	condition, marker := Operand{Kind: Tile}, Operand{Kind: Tile, At: lanes}
	code := Assemble[T]([]Instr{
		{Op: OpSkip, A: condition, Arg: 2},
		{Op: OpNeg, A: marker, Dst: marker},
		{Op: OpCopy, A: condition},
	})
	for lane := -1; lane < lanes; lane++ {
		memory, want := make([]T, 2*lanes), T(1)
		memory[marker.At] = 1
		if lane >= 0 {
			memory[lane], want = 1, -1
		}
		require.NoError(t, code.Run(memory, 1, nil))
		require.Equal(t, want, memory[marker.At], "true in lane %d", lane)
	}
}
