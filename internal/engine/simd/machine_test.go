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
	const passes = 40
	r, lanes := rand.New(rand.NewPCG(5, 6)), TileLanes[T]()
	values := append(slices.Clone(awkward[:13]), 2, -3, 0.25)
	for op := range OpSkip {
		for variant := range 8 {
			memory := make([]T, 4*passes*lanes)
			for i := range memory {
				if memory[i] = T(values[r.IntN(len(values))]); op >= OpAnd && op <= OpXor {
					memory[i] = T(r.IntN(2))
				}
			}
			operand := func(i int, used bool) Operand {
				if !used {
					return Operand{}
				} else if variant>>i&1 == 1 {
					return Operand{Scalar, i * passes * lanes, 1}
				}
				return Operand{Tile, i * passes * lanes, lanes}
			}
			in := Instr{Op: op, A: operand(0, true), B: operand(1, op >= OpAdd), C: operand(2, op >= OpMulAdd), Dst: operand(3, true)}
			if op == OpAtMost || op == OpAtLeast {
				for i := range passes * lanes {
					memory[in.B.At+i] = T(r.IntN(5) - 2)
				}
			}
			want := slices.Clone(memory)
			require.NoError(t, interpret([]Instr{in}, &banks[T]{want, want, want, want}, passes, nil))
			require.NoError(t, Assemble[T]([]Instr{in}).Run(memory, passes, nil))
			for i := range want {
				// A fused product rounds once, and the twin's may round twice.
				if off := ulps(memory[i], float64(want[i])); off > 0 && (op < OpSquareAdd || off > 32) {
					t.Fatalf("operation %d, variant %d, element %d: got %v, want %v", op, variant, i, memory[i], want[i])
				}
			}
		}
	}
}
