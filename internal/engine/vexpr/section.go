package vexpr

import "example.com/planner/internal/engine/simd"

// target asks a section to leave a node's value in a place.
type target struct {
	node  Node
	place simd.Operand
	// replaces is the carry whose old value lives in that place, if any.
	replaces Node
}

// draft is an instruction whose operands are still nodes.
type draft struct {
	op simd.Op
	// reads holds A, B and C, each of which may be the zero Node.
	reads [3]Node
	// The instruction defines the nodes from first on, results in all.
	first   Node
	results int32
	// arg is the length of a skip or the number of a call.
	arg int32
}

func (d *draft) result(i int32) Node { return Node{d.first.id + i} }

// value is what a section knows of a node.
type value struct {
	place             simd.Operand
	defined, lastRead int32 // numbers of drafts
	borrowed          bool
}

// section turns a schedule into instructions of the tile machine.
type section struct {
	*compiler
	phase  *phase
	drafts []draft
	held   Node  // what the accumulator holds
	skips  []int // the drafts that opened the guards in progress
}

// section returns code that meets the targets. Nodes for which given is true are found by locate.
func (c *compiler) section(
	p *phase, targets []target, given func(Node) bool, locate func(Node) simd.Operand,
) []simd.Instr {
	if len(targets) == 0 {
		return nil
	}
	roots := make([]Node, len(targets))
	for i, t := range targets {
		roots[i] = t.node
	}
	tasks := c.g.schedule(roots, given)
	s := &section{compiler: c, phase: p, drafts: make([]draft, 0, len(tasks)+len(targets))}
	for _, t := range tasks {
		s.draft(t)
	}
	computed := len(s.drafts)
	for _, t := range targets {
		s.drafts = append(s.drafts, draft{op: simd.OpCopy, reads: [3]Node{t.node}})
	}
	s.findLifetimes(given, locate)
	// A value is computed straight into its target, unless the old value there is still to be read.
	for _, t := range targets {
		v := &s.values[t.node.id]
		oldIsNeeded := t.replaces != Node{} && s.values[t.replaces.id].lastRead > v.defined
		if v.place.Kind == simd.None && !oldIsNeeded {
			v.place = t.place
		}
	}
	instrs := make([]simd.Instr, 0, len(s.drafts))
	for i := range s.drafts {
		in := s.allocate(int32(i))
		if i >= computed {
			in.Dst = targets[i-computed].place
		}
		if i < computed || in.A != in.Dst {
			instrs = append(instrs, in)
		}
	}
	return instrs
}

func (s *section) reads(d *draft) []Node {
	if d.op == simd.OpCall {
		return s.g.calls[d.arg].args
	}
	return d.reads[:]
}

func (s *section) findLifetimes(given func(Node) bool, locate func(Node) simd.Operand) {
	clear(s.values)
	for i := range s.drafts {
		d := &s.drafts[i]
		for k := range d.results {
			s.values[d.result(k).id].defined = int32(i)
		}
		for _, n := range s.reads(d) {
			v := &s.values[n.id]
			v.lastRead = int32(i)
			if v.place.Kind == simd.None && n.id != 0 && given(n) {
				v.place = locate(n)
			}
		}
	}
}

func (s *section) draft(t task) {
	n, v := t.node, s.g.at(t.node)
	switch {
	case t.opens:
		s.skips = append(s.skips, len(s.drafts))
		s.emit(draft{op: simd.OpSkip, reads: [3]Node{v.args[0]}}, v.args[0])
	case v.kind == kindWhen:
		s.emit(draft{op: simd.OpKeep, reads: [3]Node{v.args[1], v.args[0]}}, n)
		// A skip arrives here with the condition, all zeros, in the accumulator.
		skip := s.skips[len(s.skips)-1]
		s.skips, s.drafts[skip].arg = s.skips[:len(s.skips)-1], int32(len(s.drafts)-skip-1)
		s.emit(draft{op: simd.OpCopy, reads: [3]Node{n}, first: n, results: 1}, n)
	case v.op == simd.OpCall:
		s.emit(draft{op: v.op, first: resultOf(n, 0), results: int32(s.g.calls[v.data].results), arg: int32(v.data)}, n)
	case v.op == simd.OpSinCos:
		s.emit(draft{op: v.op, reads: v.args, first: resultOf(n, 0), results: 2}, n)
	case v.kind != kindResult:
		op, reads := s.orient(v)
		s.emit(draft{op: op, reads: reads, first: n, results: 1}, n)
	}
}

func resultOf(multi Node, i int32) Node { return Node{multi.id + 1 + i} }

func (s *section) emit(d draft, result Node) {
	if d.reads[0] == s.held {
		d.reads[0] = Node{}
	}
	s.drafts = append(s.drafts, d)
	s.held = Node{}
	if d.op.KeepsAccumulator() {
		s.held = result
	}
}

// swapped gives the operation with the same value when x and b change places; rotated, when x and c do.
var (
	swapped = [simd.OpCall]simd.Op{
		simd.OpAdd: simd.OpAdd, simd.OpMul: simd.OpMul, simd.OpMin: simd.OpMin, simd.OpMax: simd.OpMax,
		simd.OpEq: simd.OpEq, simd.OpNotEq: simd.OpNotEq,
		simd.OpAnd: simd.OpAnd, simd.OpOr: simd.OpOr, simd.OpXor: simd.OpXor,
		simd.OpSub: simd.OpSubFrom, simd.OpDiv: simd.OpDivInto, simd.OpLess: simd.OpGreater, simd.OpLessEq: simd.OpGreaterEq,
		simd.OpMulAdd: simd.OpMulAdd, simd.OpMulSub: simd.OpMulSub, simd.OpNegMulAdd: simd.OpNegMulAdd,
	}
	rotated = [simd.OpCall]simd.Op{
		simd.OpMulAdd: simd.OpAddMul, simd.OpMulSub: simd.OpMulLess, simd.OpNegMulAdd: simd.OpSubMul,
	}
)

// orient picks the form of an operation that starts from what the accumulator holds, or else from a whole tile.
func (s *section) orient(v *node) (simd.Op, [3]Node) {
	a, b, c := v.args[0], v.args[1], v.args[2]
	if a != s.held {
		if op := rotated[v.op]; op != 0 && c == s.held {
			return op, [3]Node{c, b, a}
		}
		if op := swapped[v.op]; op != 0 && (b == s.held || s.g.at(a).axes&PerLane == 0) {
			return op, [3]Node{b, a, c}
		}
	}
	if v.op == simd.OpSquareAdd && b == s.held && a != b {
		return simd.OpAddMul, [3]Node{b, a, a}
	}
	return v.op, v.args
}

// allocate returns the i-th draft as an instruction. It gives a spare tile to each
// result that will be read from memory, and takes back those that are read for the last time.
func (s *section) allocate(i int32) simd.Instr {
	d := &s.drafts[i]
	release := func(n Node) {
		if v := &s.values[n.id]; v.borrowed && v.lastRead <= i {
			v.borrowed, s.spare = false, append(s.spare, v.place)
		}
	}
	for _, n := range s.reads(d) {
		release(n)
	}
	for k := range d.results {
		if v := &s.values[d.result(k).id]; v.place.Kind == simd.None && (v.lastRead > i || !d.op.KeepsAccumulator()) {
			v.place, v.borrowed = s.borrow(), true
		}
	}
	for k := range d.results {
		release(d.result(k))
	}
	return s.instruction(d)
}

func (s *section) instruction(d *draft) simd.Instr {
	place := func(n Node) simd.Operand { return s.values[n.id].place }
	in := simd.Instr{Op: d.op, Dst: place(d.first), Arg: int(d.arg)}
	in.A, in.B, in.C = place(d.reads[0]), place(d.reads[1]), place(d.reads[2])
	switch d.op {
	case simd.OpSinCos:
		in.C = place(d.result(1))
	case simd.OpNormal, simd.OpUniform:
		in.B, in.C = s.key(s.phase, d.first), s.counter
	case simd.OpCall:
		call := site{fn: s.g.calls[d.arg].fn}
		for _, n := range s.reads(d) {
			call.in = append(call.in, place(n))
		}
		for k := range d.results {
			call.out = append(call.out, place(d.result(k)))
		}
		in, s.sites = simd.Instr{Op: d.op, Arg: len(s.sites)}, append(s.sites, call)
	}
	return in
}
