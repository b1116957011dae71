package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The sizes of an element, in bytes.
const (
	singleSize = 4
	doubleSize = 8
)

// assembler collects the code and the constants of one target, in one precision.
type assembler struct {
	*build.Context
	target
	pool *constants
	size int // bytes in an element
}

// constants is the read-only data of a file.
type constants struct {
	global  *ir.Global
	offsets map[string]int
	uniform []op // the vectors whose lanes are all equal
}

// intern returns the place of the given words, and adds them if they are new.
func (c *constants) intern(words []uint64) operand.Mem {
	key := fmt.Sprint(words)
	if _, ok := c.offsets[key]; !ok {
		c.offsets[key] = c.global.Size
		if slices.Min(words) == slices.Max(words) {
			c.uniform = append(c.uniform, c.global.Base().Offset(c.global.Size))
		}
		for _, word := range words {
			c.global.Append(operand.U64(word))
		}
	}
	return c.global.Base().Offset(c.offsets[key])
}

func (c *constants) isUniform(o op) bool { return slices.Contains(c.uniform, o) }

// by returns the choice for elements of the given size.
func by[V any](size int, single, double V) V {
	if size == singleSize {
		return single
	}
	return double
}

func (a *assembler) lanes() int        { return a.width / a.size }
func (a *assembler) elementBits() int  { return 8 * a.size }
func (a *assembler) mantissaBits() int { return by(a.size, 23, 52) }
func (a *assembler) bias() float64     { return by(a.size, 127.0, 1023) }

// table returns a vector in memory whose lane i has the given bits.
func (a *assembler) table(lane func(i int) uint64) op {
	words := make([]uint64, a.width/8)
	for i := range a.lanes() {
		bit := i * a.elementBits()
		words[bit/64] |= lane(i) << (bit % 64)
	}
	return a.pool.intern(words)
}

func (a *assembler) bitsOf(v float64) uint64 {
	return by(a.size, uint64(math.Float32bits(float32(v))), math.Float64bits(v))
}

func (a *assembler) bits(b uint64) op    { return a.table(func(int) uint64 { return b }) }
func (a *assembler) number(v float64) op { return a.bits(a.bitsOf(v)) }
func (a *assembler) signBit() op         { return a.bits(1 << (a.elementBits() - 1)) }
func (a *assembler) allButSign() op      { return a.bits(1<<(a.elementBits()-1) - 1) }
func (a *assembler) mantissaMask() op    { return a.bits(1<<a.mantissaBits() - 1) }

// interleave emits body(0), ..., body(ways−1), an instruction of each in turn, so that their latencies overlap.
func (a *assembler) interleave(ways int, body func(way int)) {
	file, _ := a.Result() // errors stay in the context until the end
	fn := file.Sections[len(file.Sections)-1].(*ir.Function)
	start := len(fn.Nodes)
	for way := range ways {
		body(way)
	}
	serial := slices.Clone(fn.Nodes[start:])
	length := len(serial) / ways
	for i, node := range serial {
		fn.Nodes[start+i%length*ways+i/length] = node
	}
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func integer(n int) op { return operand.U32(n) }
