package simd

// Add sets dst = a + b.
func Add[T Float](dst, a, b []T) { elementwise(OpAdd, false, dst, a, b, nil) }

// Sub sets dst = a − b.
func Sub[T Float](dst, a, b []T) { elementwise(OpSub, false, dst, a, b, nil) }

// Mul sets dst = a·b.
func Mul[T Float](dst, a, b []T) { elementwise(OpMul, false, dst, a, b, nil) }

// Div sets dst = a / b.
func Div[T Float](dst, a, b []T) { elementwise(OpDiv, false, dst, a, b, nil) }

// Min sets dst = min(a, b), which is NaN if either is.
func Min[T Float](dst, a, b []T) { elementwise(OpMin, false, dst, a, b, nil) }

// Max sets dst = max(a, b), which is NaN if either is.
func Max[T Float](dst, a, b []T) { elementwise(OpMax, false, dst, a, b, nil) }

// FMA sets dst = a·b + c.
func FMA[T Float](dst, a, b, c []T) { elementwise(OpMulAdd, false, dst, a, b, c) }

// Scale sets dst = a·mul.
func Scale[T Float](dst, a []T, mul T) { elementwise(OpMul, true, dst, a, []T{mul}, nil) }

// Affine sets dst = a·mul + add.
func Affine[T Float](dst, a []T, mul, add T) { elementwise(OpMulAdd, true, dst, a, []T{mul}, []T{add}) }

// Abs sets dst = |a|.
func Abs[T Float](dst, a []T) { elementwise(OpAbs, false, dst, a, nil, nil) }

// Sqrt sets dst = √a.
func Sqrt[T Float](dst, a []T) { elementwise(OpSqrt, false, dst, a, nil, nil) }

// Exp sets dst = exp(a). Like Log, Sin and Cos, it is within four units in the last place.
func Exp[T Float](dst, a []T) { elementwise(OpExp, false, dst, a, nil, nil) }

// Log sets dst = log(a).
func Log[T Float](dst, a []T) { elementwise(OpLog, false, dst, a, nil, nil) }

// Sin sets dst = sin(a).
func Sin[T Float](dst, a []T) { elementwise(OpSin, false, dst, a, nil, nil) }

// Cos sets dst = cos(a).
func Cos[T Float](dst, a []T) { elementwise(OpCos, false, dst, a, nil, nil) }

// sliceCodes holds a program of one instruction for each operation, with tiles and with scalars for B and C.
type sliceCodes[T Float] [OpCall][2]*Code[T]

var singleCodes, doubleCodes = newSliceCodes[float32](), newSliceCodes[float64]()

func newSliceCodes[T Float]() *sliceCodes[T] {
	var codes sliceCodes[T]
	tile, scalar := Operand{Kind: Tile, Stride: TileLanes[T]()}, Operand{Kind: Scalar}
	add := func(variant int, a, b, c Operand, ops ...Op) {
		for _, op := range ops {
			codes[op][variant] = Assemble[T]([]Instr{{Op: op, Dst: tile, A: a, B: b, C: c}})
		}
	}
	add(0, tile, Operand{}, Operand{}, OpAbs, OpSqrt, OpExp, OpLog, OpSin, OpCos, OpTanh)
	add(0, tile, tile, Operand{}, OpAdd, OpSub, OpMul, OpDiv, OpMin, OpMax)
	add(0, tile, tile, tile, OpMulAdd)
	add(1, tile, scalar, Operand{}, OpMul)
	add(1, tile, scalar, scalar, OpMulAdd)
	add(0, Operand{}, scalar, scalar, OpUniform, OpNormal)
	return &codes
}

func sliceCode[T Float](op Op, scalars bool) *Code[T] {
	codes, ok := any(doubleCodes).(*sliceCodes[T])
	if !ok {
		codes = any(singleCodes).(*sliceCodes[T])
	}
	if scalars {
		return codes[op][1]
	}
	return codes[op][0]
}

func elementwise[T Float](op Op, scalars bool, dst, a, b, c []T) {
	code := sliceCode[T](op, scalars)
	for len(dst) > 0 {
		done := code.runPart(banks[T]{dst, a, b, c})
		dst, a = dst[done:], a[done:]
		if in := &code.instrs[0]; in.C.Kind == Tile {
			b, c = b[done:], c[done:]
		} else if in.B.Kind == Tile {
			b = b[done:]
		}
	}
}

// longestPart bounds the time spent in assembly, where a goroutine cannot be preempted.
const longestPart = 1 << 15

// runPart runs a slice code on some whole tiles or, if there is none, on a padded copy of the rest.
// It returns the elements done.
func (c *Code[T]) runPart(m banks[T]) int {
	in, n := &c.instrs[0], min(len(m.dst), longestPart)
	if in.A.Kind == Tile && len(m.a) < n || in.B.Kind == Tile && len(m.b) < n || in.C.Kind == Tile && len(m.c) < n {
		panic("simd: a source is shorter than dst")
	}
	if passes := int(uint32(n) / uint32(TileLanes[T]())); passes > 0 {
		_ = c.run(&m, passes, nil) // only calls fail
		return passes * TileLanes[T]()
	}
	var x [maxTileLanes]T
	padded := banks[T]{x[:], x[:], m.b, m.c}
	copy(x[:n], m.a)
	if in.B.Kind == Tile {
		padded.b = make([]T, maxTileLanes)
		copy(padded.b, m.b[:n])
	}
	if in.C.Kind == Tile {
		padded.c = make([]T, maxTileLanes)
		copy(padded.c, m.c[:n])
	}
	_ = c.run(&padded, 1, nil)
	return copy(m.dst, x[:n])
}
