package vexpr

import (
	"maps"

	"example.com/planner/internal/engine/cuda"
	"example.com/planner/internal/engine/ptx"
	"example.com/planner/internal/engine/simd"
)

// On the GPU a scan is one kernel. A warp takes one group and a span of its lanes, a thread one lane at a time.
// Neighbouring warps take the same lanes of neighbouring groups, and so share their reads.
const (
	warpSize      = 32
	warpsPerBlock = 4
)

// The kernel's parameter starts with these words.
const (
	wordGroups = iota
	wordLanes
	wordSteps
	wordSeed
	wordFirstLane
	wordFirstStep
	wordSpanLanes
	wordFirstWarp
	wordSums
	headerWords
)

// port is an input or output in the parameter:
// a fixed input's value, or else an address, a group stride and a step stride.
type port struct {
	index, word int
	axes        Axes
	lastPhase   int // in which it is used
}

// kernel is a scan's source for the GPU, and the layout of its parameter.
type kernel struct {
	source          string
	words           int
	inputs, outputs []port
	compiled        cuda.Kernel
}

type kernelWriter struct {
	*ptx.Builder
	*kernel
	g                 *Graph
	size              int // of an element
	phase             int
	group, lane, step ptx.Value
	values, truths    map[Node]ptx.Value
}

func writeKernel(l *layout, size int) *kernel {
	w := &kernelWriter{
		Builder: ptx.NewBuilder(map[int]ptx.Type{4: ptx.F32, 8: ptx.F64}[size]), kernel: &kernel{words: headerWords},
		g: l.g, size: size, values: map[Node]ptx.Value{}, truths: map[Node]ptx.Value{},
	}
	thread := w.integer("cvt.u64.u32", w.Op(ptx.B32, "mov.u32", "%tid.x"))
	warp := w.integer("mad.wide.u32", w.Op(ptx.B32, "mov.u32", "%ctaid.x"), warpsPerBlock, w.integer("shr.u64", thread, 5))
	warp = w.integer("add.u64", warp, w.word(wordFirstWarp))
	span := w.integer("div.u64", warp, w.word(wordGroups))
	thread = w.integer("and.b64", thread, warpSize-1)
	w.group = w.integer("sub.u64", warp, w.integer("mul.lo.u64", span, w.word(wordGroups)))
	first := w.integer("mul.lo.u64", span, w.word(wordSpanLanes))
	end := w.If(w.Op(ptx.Pred, "setp.lt.u64", first, w.word(wordLanes)))

	sums := map[int]ptx.Value{}
	for _, i := range l.totals {
		sums[i] = w.Op(ptx.F64, "mov.f64", "0d0000000000000000")
	}
	w.lane = w.integer("add.u64", first, thread)
	limit := w.integer("min.u64", w.integer("add.u64", first, w.word(wordSpanLanes)), w.word(wordLanes))
	w.For(w.lane, limit, warpSize, func() { w.scan(sums) })
	for k, i := range l.totals {
		sum := w.WarpSum(sums[i])
		done := w.If(w.Op(ptx.Pred, "setp.eq.u64", thread, 0))
		at := w.integer("mad.lo.u64", warp, 8*len(l.totals), w.integer("add.u64", w.word(wordSums), 8*k))
		w.Emit("st.global.f64", "["+at+"]", sum)
		done()
	}
	end()
	w.source = w.Module(w.words, warpSize*warpsPerBlock)
	return w.kernel
}

func (w *kernelWriter) integer(opcode string, operands ...any) ptx.Value {
	return w.Op(ptx.B64, opcode, operands...)
}

func (w *kernelWriter) word(index int) ptx.Value { return w.integer("ld.param.u64", ptx.Word(index)) }

// scan writes the three phases for one lane.
func (w *kernelWriter) scan(sums map[int]ptx.Value) {
	var roots [phaseCount][]Node
	for _, c := range w.g.carries {
		roots[phaseStart], roots[phaseLoop] = append(roots[phaseStart], c.init), append(roots[phaseLoop], c.next)
	}
	for _, out := range w.g.outputs {
		roots[out.phase()] = append(roots[out.phase()], out.node)
	}
	w.step = w.integer("mov.u64", 0)
	hoisted, streams := w.loopReads(roots[phaseLoop])
	w.compute(phaseStart, append(roots[phaseStart], hoisted...))
	kept := map[Node]ptx.Value{}
	for _, n := range hoisted {
		kept[n] = w.values[n]
	}
	for _, c := range w.g.carries {
		kept[c.node] = w.Real("mov.F", w.values[c.init])
	}
	restart := func(phase int, known map[Node]ptx.Value) {
		w.values, w.truths = known, map[Node]ptx.Value{}
		w.compute(phase, roots[phase])
		w.writeOutputs(sums)
	}
	// A scan that has only traces may be launched with several blocks along y, which share out the steps.
	w.step = w.integer("cvt.u64.u32", w.Op(ptx.B32, "mov.u32", "%ctaid.y"))
	stride := w.integer("cvt.u64.u32", w.Op(ptx.B32, "mov.u32", "%nctaid.y"))
	ahead := w.readAhead(streams)
	w.For(w.step, w.word(wordSteps), stride, func() {
		known := maps.Clone(kept)
		ahead(known, stride)
		restart(phaseLoop, known)
		for _, c := range w.g.carries {
			w.Emit("mov.F", kept[c.node], w.values[c.next])
		}
	})
	restart(phaseEnd, kept)
}

// loopReads returns the nodes that the loop reads and that do not vary by step, and the inputs that do.
// Fixed inputs are left out, because instructions read them from the parameter at no cost.
func (w *kernelWriter) loopReads(roots []Node) (found, streams []Node) {
	seen := perNode[bool](w.g)
	children := func(n Node) []Node {
		v := w.g.at(n)
		if v.axes&PerStep != 0 {
			if v.kind == kindInput {
				streams = append(streams, n)
			}
			return w.g.args(n)
		}
		if v.kind != kindInput || v.axes != Fixed {
			found = append(found, n)
		}
		return nil
	}
	for _, root := range roots {
		w.g.walk(root, seen, children, func(Node) {})
	}
	return found, streams
}

func (w *kernelWriter) compute(phase int, roots []Node) {
	w.phase = phase
	known, ends := maps.Clone(w.values), map[Node]func(){}
	for _, t := range w.g.schedule(roots, func(n Node) bool { return known[n] != "" }) {
		n, v := t.node, w.g.at(t.node)
		switch {
		case t.opens:
			w.values[n] = w.Real("mov.F", w.Number(0))
			ends[n] = w.If(w.truth(v.args[0]))
		case v.kind == kindWhen:
			w.Emit("mov.F", w.values[n], w.values[v.args[1]])
			ends[n]()
		case v.kind == kindMulti:
			w.values[resultOf(n, 0)], w.values[resultOf(n, 1)] = w.SinCos(w.values[v.args[0]])
		case v.kind == kindOp && v.op >= simd.OpLess && v.op <= simd.OpXor:
			w.truths[n] = w.logic(v)
			w.values[n] = w.Select(w.truths[n], w.Number(1), w.Number(0))
		case v.kind == kindOp:
			w.values[n] = w.arithmetic(v)
		case v.kind != kindResult:
			w.values[n] = w.leaf(v)
		}
	}
}

// truth returns a node as a predicate. Of a comparison's two forms, the driver drops the one not used.
func (w *kernelWriter) truth(n Node) ptx.Value {
	if p, ok := w.truths[n]; ok {
		return p
	}
	return w.Compare(w.values[n], "neu", w.Number(0))
}

var (
	relations   = map[simd.Op]string{simd.OpLess: "lt", simd.OpLessEq: "le", simd.OpEq: "eq", simd.OpNotEq: "neu"}
	connectives = map[simd.Op]string{simd.OpAnd: "and.pred", simd.OpOr: "or.pred", simd.OpXor: "xor.pred"}
	opcodes     = map[simd.Op]string{
		simd.OpCopy: "mov.F", simd.OpNeg: "neg.F", simd.OpAbs: "abs.F", simd.OpSqrt: "sqrt.rn.F",
		simd.OpFloor: "cvt.rmi.F.F", simd.OpRound: "cvt.rni.F.F",
		simd.OpAdd: "add.rn.F", simd.OpSub: "sub.rn.F", simd.OpMul: "mul.rn.F", simd.OpDiv: "div.rn.F",
		simd.OpMulAdd: "fma.rn.F",
	}
)

func (w *kernelWriter) logic(v *node) ptx.Value {
	if relation, ok := relations[v.op]; ok {
		return w.Compare(w.values[v.args[0]], relation, w.values[v.args[1]])
	}
	return w.Op(ptx.Pred, connectives[v.op], w.truth(v.args[0]), w.truth(v.args[1]))
}

func (w *kernelWriter) arithmetic(v *node) ptx.Value {
	x, b, c := w.values[v.args[0]], w.values[v.args[1]], w.values[v.args[2]]
	switch v.op {
	case simd.OpSquare:
		return w.Real("mul.rn.F", x, x)
	case simd.OpSquareAdd:
		return w.Real("fma.rn.F", x, x, b)
	case simd.OpMulSub:
		return w.Real("fma.rn.F", x, b, w.Real("neg.F", c))
	case simd.OpNegMulAdd:
		return w.Real("fma.rn.F", w.Real("neg.F", x), b, c)
	case simd.OpMin:
		return w.Extreme(x, "lt", b)
	case simd.OpMax:
		return w.Extreme(x, "gt", b)
	case simd.OpAtMost:
		return w.Bounded(x, "lt", b)
	case simd.OpAtLeast:
		return w.Bounded(x, "gt", b)
	case simd.OpCopySign:
		return w.Real("copysign.F", b, x)
	case simd.OpSelect:
		return w.Select(w.truth(v.args[0]), b, c)
	case simd.OpExp:
		return w.Exp(x)
	case simd.OpLog:
		return w.Log(x)
	case simd.OpTanh:
		return w.Tanh(x)
	}
	var operands []any
	for _, operand := range []ptx.Value{x, b, c} {
		if operand != "" {
			operands = append(operands, operand)
		}
	}
	return w.Real(opcodes[v.op], operands...)
}
