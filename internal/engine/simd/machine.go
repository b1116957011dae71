// Package simd holds the vector kernels: functions over float32 and float64
// slices, counter-based noise, and the tile machine on which both those and
// compiled expressions run. The best instruction set is chosen at start-up;
// PLANNER_SIMD=avx2 or PLANNER_SIMD=go caps it, and the noasm tag builds the Go twin alone.
//
// In the slice functions, sources must be at least as long as dst, and dst may be one of them.
package simd

//go:generate go run -C gen .

import "unsafe"

// Float is an element type of the kernels.
type Float interface{ float32 | float64 }

const (
	usualTileBytes  = 256 // eight registers of AVX2, or sixteen of NEON
	avx512TileBytes = 512 // eight registers
	maxTileLanes    = avx512TileBytes / 4
)

// InstructionSet names the kernels in use: "avx512", "avx2", "neon" or "go".
func InstructionSet() string { return instructionSet }

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// TileLanes returns how many elements an instruction works on.
func TileLanes[T Float]() int { return tileBytes / sizeOf[T]() }

// Kind says what an operand is.
type Kind uint8

// The kinds of operand.
const (
	None   Kind = iota
	Tile        // TileLanes consecutive elements
	Scalar      // one element, the same for every lane
)

// Operand is a place in the machine's memory: element At + t·Stride in pass t.
type Operand struct {
	Kind       Kind
	At, Stride int
}

// Instr loads the accumulator from A, if given, applies Op, and stores the result in Dst, if given.
// The accumulator is one tile and lives in registers, so a chain of operations never waits on memory.
type Instr struct {
	Op           Op
	Dst, A, B, C Operand
	Arg          int
}

// Host serves OpCall.
type Host interface{ Call(arg, pass int) error }

// Code is a list of instructions, ready to run. It is read-only.
type Code[T Float] struct {
	instrs []Instr
	native threaded
}

// Assemble prepares instructions for this processor.
func Assemble[T Float](instrs []Instr) *Code[T] {
	return &Code[T]{instrs: instrs, native: thread[T](instrs)}
}

// Run makes the given number of passes through the code. Every operand must lie
// within memory on every pass: the assembly does not check.
func (c *Code[T]) Run(memory []T, passes int, host Host) error {
	if len(c.instrs) == 0 || passes == 0 {
		return nil
	}
	return c.run(&banks[T]{memory, memory, memory, memory}, passes, host)
}

// banks gives each of the four operand positions its memory.
type banks[T Float] struct{ dst, a, b, c []T }

func (c *Code[T]) run(m *banks[T], passes int, host Host) error {
	if instructionSet == "go" {
		return interpret(c.instrs, m, passes, host)
	}
	return c.runNative(m, passes, host)
}
