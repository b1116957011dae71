package simd

// Op is an operation of the tile machine. It updates the accumulator x from the
// operands b and c. Truth values are 0 and 1.
type Op uint8

// The operations. The generator of the assembly knows them by these names.
const (
	OpCopy      Op = iota // x
	OpNeg                 // −x
	OpAbs                 // |x|
	OpSquare              // x²
	OpSqrt                // √x
	OpFloor               // ⌊x⌋
	OpRound               // the nearest integer, halves to even
	OpAdd                 // x + b
	OpSub                 // x − b
	OpSubFrom             // b − x
	OpMul                 // x·b
	OpDiv                 // x / b
	OpDivInto             // b / x
	OpMin                 // NaN if either is
	OpMax                 // NaN if either is
	OpAtMost              // OpMin, for a b that is never NaN
	OpAtLeast             // OpMax, for a b that is never NaN
	OpLess                // x < b
	OpLessEq              // x ≤ b
	OpGreater             // x > b
	OpGreaterEq           // x ≥ b
	OpEq                  // x = b
	OpNotEq               // x ≠ b
	OpAnd                 // of two truth values
	OpOr                  // of two truth values
	OpXor                 // of two truth values
	OpKeep                // x where b is true, else 0
	OpCopySign            // |x| with the sign of b
	OpSquareAdd           // x² + b
	OpMulAdd              // x·b + c
	OpMulSub              // x·b − c
	OpNegMulAdd           // c − x·b
	OpAddMul              // b·c + x
	OpMulLess             // b·c − x
	OpSubMul              // x − b·c
	OpSelect              // b where x is true, else c
	OpSkip                // if no x is true, pass over the next Arg instructions, the last of which has no Dst

	// The rest need Dst, and leave the accumulator undefined.

	OpExp
	OpLog
	OpTanh
	OpSin
	OpCos
	OpSinCos  // sin x to Dst, cos x to C
	OpUniform // B holds a key (see PutKey) and C a Counter
	OpNormal  // likewise
	OpCall    // has no Dst: calls the Host with Arg

	// The assembly also has handlers for these.

	opLoad
	opStore
	opStoreLoad
	opRepeat
	opDot
	opSum
	opMinMax
	opAxpy
	opFill
	opConvert
	opCopyTiles
	opBelow
	opProducts
	opDoubleProducts
	opCount
)

// KeepsAccumulator reports whether the accumulator holds the result afterwards.
func (op Op) KeepsAccumulator() bool { return op < OpExp }

// Of returns the value of an arithmetic operation on single numbers.
func (op Op) Of(x, b, c float64) float64 {
	result := []float64{x}
	apply(op, result, []float64{b}, []float64{c})
	return result[0]
}
