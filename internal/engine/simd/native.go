//go:build (amd64 || arm64) && !noasm

package simd

import (
	"slices"
	"unsafe"
)

// The instruction set in use: its name, its handlers, and the size of its registers and of a tile.
var instructionSet, handlers, vectorBytes, tileBytes = detect()

// enter runs threaded code from the given offset in bytes, and returns the offset and the pass at which it stopped.
//
//go:noescape
func enter(code *uint64, from, pass, passes int, dst, a, b, c *byte) (stop, stopPass int)

func handlerOf[T Float](op Op, variant int) *uint64 {
	return &handlers[sizeOf[T]()/8][int(firstHandler[op])+variant]
}

func start[T Float](s []T) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(s))) }

const wordSize = 8

// threaded is code in the form that the assembly runs: each handler's address, then its operands.
type threaded struct {
	words []uint64
	ends  []int // for each instruction, the word after its operation and before any store
}

type threader[T Float] struct {
	threaded
	store Operand // owed by the last instruction
}

func thread[T Float](instrs []Instr) threaded {
	if instructionSet == "go" {
		return threaded{}
	}
	t := threader[T]{threaded: threaded{make([]uint64, 0, 5*len(instrs)+1), make([]int, 0, len(instrs))}}
	for i := range instrs {
		in := &instrs[i]
		t.transfer(in.A)
		switch {
		case in.Op == OpSkip:
			t.emit(in.Op, 0, Operand{Kind: Tile})
		case in.Op == OpCall:
			t.emit(in.Op, 0)
		case !in.Op.KeepsAccumulator():
			t.emit(in.Op, 0, in.Dst, in.B, in.C)
		case in.Op != OpCopy:
			t.emit(in.Op, in.B.variant()+2*in.C.variant(), in.B, in.C)
		}
		if in.Op.KeepsAccumulator() {
			t.store = in.Dst
		}
		t.ends = append(t.ends, len(t.words))
	}
	t.transfer(Operand{})
	t.emit(opRepeat, 0)
	for i := range instrs {
		if in := &instrs[i]; in.Op == OpSkip {
			t.words[t.ends[i]-1] = uint64(wordSize * (t.ends[i+in.Arg] - t.ends[i] + 2))
		}
	}
	return t.threaded
}

func (o Operand) variant() int { return int(truth[float32](o.Kind == Scalar)) }

// transfer stores the accumulator if that is owed, and then loads it if asked, with one handler.
func (t *threader[T]) transfer(load Operand) {
	switch {
	case t.store.Kind != None && load.Kind != None:
		t.emit(opStoreLoad, load.variant(), t.store, load)
	case t.store.Kind != None:
		t.emit(opStore, 0, t.store)
	case load.Kind != None:
		t.emit(opLoad, load.variant(), load)
	}
	t.store = Operand{}
}

func (t *threader[T]) emit(op Op, variant int, operands ...Operand) {
	t.words = append(t.words, *handlerOf[T](op, variant))
	for _, o := range operands {
		if o.Kind != None {
			t.words = append(t.words, uint64(o.At*sizeOf[T]())|uint64(o.Stride*sizeOf[T]())<<32)
		}
	}
}

// runNative runs the assembly, which stops for what Go must do: a call, or the sine of a huge angle.
func (c *Code[T]) runNative(m *banks[T], passes int, host Host) error {
	code := &c.native.words[0]
	for from, pass := 0, 0; ; {
		from, pass = enter(code, from, pass, passes, start(m.dst), start(m.a), start(m.b), start(m.c))
		if pass == passes {
			return nil
		}
		pc, _ := slices.BinarySearch(c.native.ends, from/wordSize+1)
		from = wordSize * c.native.ends[pc]
		if in := &c.instrs[pc]; in.Op != OpCall {
			tile := m.dst[in.Dst.At+pass*in.Dst.Stride:][:TileLanes[T]()]
			apply(in.Op, tile, nil, fetch(m.c, in.C, pass, tile))
		} else if err := host.Call(in.Arg, pass); err != nil {
			return err
		}
	}
}

// loop runs one of the handlers that work alone, on as many whole vectors as n elements hold.
// It returns how many elements that was.
func loop[T, S Float](op Op, n int, dst []T, a []S, b []T) (done int) {
	lanes := int(uint(vectorBytes) / uint(max(sizeOf[T](), sizeOf[S]())))
	done = n &^ (lanes - 1)
	if done == 0 || instructionSet == "go" {
		return 0
	}
	enter(handlerOf[T](op, 0), 0, 0, done, start(dst), start(a), start(b), nil)
	return done
}

// products is like loop, for the handlers that multiply a block of vectors.
func products[T Float](op Op, sums *block, vectors *[blockRows + blockColumns][]T) (done int) {
	done = len(vectors[0]) &^ (vectorBytes/sizeOf[T]() - 1)
	if done == 0 || instructionSet == "go" {
		return 0
	}
	var starts [len(vectors)]*byte
	for i := range starts {
		starts[i] = start(vectors[i])
	}
	enter(handlerOf[T](op, 0), 0, 0, done, start(sums[0][:]), (*byte)(unsafe.Pointer(&starts)), nil, nil)
	return done
}

// copyTiles copies the rows if each is one tile, and returns how many it copied.
func copyTiles[T Float](dst, src Rows[T]) (done int) {
	if src.Length != TileLanes[T]() || instructionSet == "go" {
		return 0
	}
	strides := [2]int{dst.Stride * sizeOf[T](), src.Stride * sizeOf[T]()}
	handler := handlerOf[T](opCopyTiles, 0)
	enter(handler, 0, 0, src.Count, start(dst.Data), start(src.Data), (*byte)(unsafe.Pointer(&strides)), nil)
	return src.Count
}
