// Package ptx writes kernels in NVIDIA's virtual assembly language, which the driver compiles.
// Its arithmetic follows package simd's step by step, so that both round alike.
package ptx

import (
	"fmt"
	"math"
	"strings"
)

// Value is a register or a literal.
type Value string

// Type is the type of a register.
type Type string

// The types of register.
const (
	Pred Type = "pred"
	B32  Type = "b32"
	B64  Type = "b64"
	F32  Type = "f32"
	F64  Type = "f64"
)

// Entry is the name of every kernel.
const Entry = "scan"

// MaxWords is the longest parameter that a kernel can have.
const MaxWords = 4095

type body struct {
	text      strings.Builder
	registers map[Type]int
	labels    int
}

// Builder writes one kernel. In its opcodes, F stands for its floating-point type and N for that type's width.
type Builder struct {
	*body
	Float   Type
	opcodes *strings.Replacer
}

// NewBuilder returns an empty kernel that computes in F32 or F64.
func NewBuilder(float Type) *Builder {
	return (&Builder{body: &body{registers: map[Type]int{}}}).in(float)
}

// in returns a builder of the same kernel in another precision.
func (b *Builder) in(float Type) *Builder {
	return &Builder{b.body, float, strings.NewReplacer("F", string(float), "N", string(float[1:]))}
}

func by[V any](b *Builder, single, double V) V {
	if b.Float == F32 {
		return single
	}
	return double
}

// Register returns a new register.
func (b *Builder) Register(t Type) Value {
	b.registers[t]++
	return Value(fmt.Sprintf("%%%s_%d", t, b.registers[t]-1))
}

// Emit writes an instruction.
func (b *Builder) Emit(opcode string, operands ...any) {
	b.text.WriteString(b.opcodes.Replace(opcode))
	separator := " "
	for _, operand := range operands {
		fmt.Fprint(&b.text, separator, operand)
		separator = ", "
	}
	b.text.WriteString(";\n")
}

// Op writes an instruction whose result is a new register.
func (b *Builder) Op(t Type, opcode string, operands ...any) Value {
	result := b.Register(t)
	b.Emit(opcode, append([]any{result}, operands...)...)
	return result
}

// Real is Op for a floating-point result.
func (b *Builder) Real(opcode string, operands ...any) Value {
	return b.Op(b.Float, opcode, operands...)
}

// Number returns a floating-point literal.
func (b *Builder) Number(v float64) Value {
	return Value(by(b, fmt.Sprintf("0f%08X", math.Float32bits(float32(v))), fmt.Sprintf("0d%016X", math.Float64bits(v))))
}

// Word returns the address of a word of the kernel's parameter.
func Word(index int) Value { return Value(fmt.Sprintf("[words+%d]", 8*index)) }

func (b *Builder) label() Value {
	b.labels++
	return Value(fmt.Sprintf("L%d", b.labels))
}

func (b *Builder) place(label Value) { b.text.WriteString(string(label) + ":\n") }

// If starts code that runs where cond holds. It ends with a call of the result.
func (b *Builder) If(cond Value) (end func()) {
	skip := b.label()
	b.Emit("@!"+string(cond)+" bra", skip)
	return func() { b.place(skip) }
}

// For runs loop while the B64 register counter is below limit, adding stride each time.
func (b *Builder) For(counter, limit Value, stride any, loop func()) {
	end, top := b.If(b.Op(Pred, "setp.lt.s64", counter, limit)), b.label()
	b.place(top)
	loop()
	b.Emit("add.s64", counter, counter, stride)
	b.Emit("@"+string(b.Op(Pred, "setp.lt.s64", counter, limit))+" bra", top)
	end()
}

// WarpSum returns, in a warp's first thread, the sum of an F64 over the warp.
func (b *Builder) WarpSum(x Value) Value {
	for distance := 16; distance > 0; distance /= 2 {
		low, high := b.Register(B32), b.Register(B32)
		pair := fmt.Sprintf("{%s, %s}", low, high)
		b.Emit("mov.b64", pair, x)
		for _, half := range []Value{low, high} {
			b.Emit("shfl.sync.down.b32", half, half, distance, 31, -1)
		}
		x = b.Op(F64, "add.rn.f64", x, b.Op(F64, "mov.b64", pair))
	}
	return x
}

// Module returns the source of the kernel, whose one parameter has the given number of 64-bit words.
func (b *Builder) Module(words, threads int) string {
	var s strings.Builder
	version := "7.0"
	if 8*words > 4096 {
		version = "8.1" // longer parameters came with CUDA 12.1
	}
	fmt.Fprintf(&s, ".version %s\n.target sm_70\n.address_size 64\n", version)
	fmt.Fprintf(&s, ".visible .entry %s(.param .align 8 .b8 words[%d]) .maxntid %d, 1, 1\n{\n", Entry, 8*words, threads)
	for _, t := range []Type{Pred, B32, B64, F32, F64} {
		fmt.Fprintf(&s, ".reg .%s %%%s_<%d>;\n", t, t, b.registers[t]+1)
	}
	return s.String() + b.text.String() + "ret;\n}\n"
}
