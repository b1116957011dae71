package vexpr

import (
	"slices"

	"example.com/planner/internal/simd"
)

// target asks a section to leave a node's value in a place.
type target struct {
	node  Node
	place simd.Operand
	// replaces is the carry whose old value lives in that place, if any.
	replaces Node
}

// draft is an instruction whose operands are still nodes.
type draft struct {
	op      simd.Op
	a, b, c Node
	more    []Node // a call's arguments
	defines []Node
	arg     int
	moveTo  simd.Operand
}

func (d *draft) reads() []Node { return append([]Node{d.a, d.b, d.c}, d.more...) }

// section turns a schedule into instructions of the tile machine.
type section struct {
	*compiler
	phase  *phase
	drafts []draft
	held   Node // what the accumulator holds
	opened map[Node]int
	places map[Node]simd.Operand
}

// section returns code that meets the targets. Nodes for which given is true are found by locate.
func (c *compiler) section(p *phase, targets []target, given func(Node) bool, locate func(Node) simd.Operand) []simd.Instr {
	s := &section{compiler: c, phase: p, opened: map[Node]int{}, places: map[Node]simd.Operand{}}
	roots := make([]Node, len(targets))
	for i, t := range targets {
		roots[i] = t.node
	}
	for _, t := range c.g.schedule(roots, given) {
		s.draft(t)
	}
	for _, t := range targets {
		s.drafts = append(s.drafts, draft{op: simd.OpCopy, a: t.node, moveTo: t.place})
	}
	defined, lastRead := map[Node]int{}, map[Node]int{}
	for i, d := range s.drafts {
		for _, n := range d.defines {
			defined[n] = i
		}
		for _, n := range d.reads() {
			if _, ok := s.places[n]; !ok && n != (Node{}) && given(n) {
				s.places[n] = locate(n)
			}
			lastRead[n] = i
		}
	}
	// A value is computed straight into its target, unless the old value there is still to be read.
	for _, t := range targets {
		if _, taken := s.places[t.node]; !taken && (t.replaces == Node{} || lastRead[t.replaces] <= defined[t.node]) {
			s.places[t.node] = t.place
		}
	}
	return s.allocate(lastRead)
}

func (s *section) draft(t task) {
	n, v := t.node, s.g.at(t.node)
	switch {
	case t.opens:
		s.opened[n] = len(s.drafts)
		s.emit(draft{op: simd.OpSkip, a: v.args[0]}, v.args[0])
	case v.kind == kindWhen:
		s.emit(draft{op: simd.OpKeep, a: v.args[1], b: v.args[0]}, n)
		// A skip arrives here with the condition, all zeros, in the accumulator.
		s.drafts[s.opened[n]].arg = len(s.drafts) - s.opened[n] - 1
		s.emit(draft{op: simd.OpCopy, a: n, defines: []Node{n}}, n)
	case v.op == simd.OpCall:
		call := s.g.calls[v.data]
		s.emit(draft{op: v.op, more: call.args, defines: resultsOf(n, call.results), arg: int(v.data)}, n)
	case v.op == simd.OpSinCos:
		s.emit(draft{op: v.op, a: v.args[0], defines: resultsOf(n, 2)}, n)
	case v.kind != kindResult:
		d := s.orient(v)
		d.defines = []Node{n}
		s.emit(d, n)
	}
}

func resultsOf(multi Node, count int) []Node {
	nodes := make([]Node, count)
	for i := range nodes {
		nodes[i] = Node{multi.id + 1 + int32(i)}
	}
	return nodes
}

func (s *section) emit(d draft, result Node) {
	if d.a == s.held {
		d.a = Node{}
	}
	s.drafts = append(s.drafts, d)
	s.held = Node{}
	if d.op.KeepsAccumulator() {
		s.held = result
	}
}

// swapped gives the operation with the same value when x and b change places; rotated, when x and c do.
var (
	swapped = map[simd.Op]simd.Op{
		simd.OpAdd: simd.OpAdd, simd.OpMul: simd.OpMul, simd.OpMin: simd.OpMin, simd.OpMax: simd.OpMax,
		simd.OpEq: simd.OpEq, simd.OpNotEq: simd.OpNotEq, simd.OpAnd: simd.OpAnd, simd.OpOr: simd.OpOr, simd.OpXor: simd.OpXor,
		simd.OpSub: simd.OpSubFrom, simd.OpDiv: simd.OpDivInto, simd.OpLess: simd.OpGreater, simd.OpLessEq: simd.OpGreaterEq,
		simd.OpMulAdd: simd.OpMulAdd, simd.OpMulSub: simd.OpMulSub, simd.OpNegMulAdd: simd.OpNegMulAdd,
	}
	rotated = map[simd.Op]simd.Op{simd.OpMulAdd: simd.OpAddMul, simd.OpMulSub: simd.OpMulLess, simd.OpNegMulAdd: simd.OpSubMul}
)

// orient picks the form of an operation that starts from what the accumulator holds, or else from a whole tile.
func (s *section) orient(v *node) draft {
	a, b, c := v.args[0], v.args[1], v.args[2]
	if a != s.held {
		if op, ok := rotated[v.op]; ok && c == s.held {
			return draft{op: op, a: c, b: b, c: a}
		}
		if op, ok := swapped[v.op]; ok && (b == s.held || s.g.at(a).axes&PerLane == 0) {
			return draft{op: op, a: b, b: a, c: c}
		}
	}
	if v.op == simd.OpSquareAdd && b == s.held && a != b {
		return draft{op: simd.OpAddMul, a: b, b: a, c: a}
	}
	return draft{op: v.op, a: a, b: b, c: c}
}

// allocate gives a spare tile to each value that is read from memory, and takes it back after the last read.
func (s *section) allocate(lastRead map[Node]int) []simd.Instr {
	var instrs []simd.Instr
	borrowed := map[Node]bool{}
	release := func(nodes []Node, now int) {
		for _, n := range nodes {
			if borrowed[n] && lastRead[n] <= now {
				delete(borrowed, n)
				s.spare = append(s.spare, s.places[n])
			}
		}
	}
	for i, d := range s.drafts {
		in := simd.Instr{Op: d.op, Dst: d.moveTo, A: s.places[d.a], B: s.places[d.b], C: s.places[d.c], Arg: d.arg}
		if d.moveTo.Kind != simd.None && in.A == in.Dst {
			continue
		}
		release(d.reads(), i)
		for _, n := range d.defines {
			if _, ok := s.places[n]; !ok && (lastRead[n] > i || !d.op.KeepsAccumulator()) {
				s.places[n], borrowed[n] = s.borrow(), true
			}
		}
		s.complete(&in, d)
		release(d.defines, i)
		instrs = append(instrs, in)
	}
	return slices.Clip(instrs)
}

// complete says where an instruction's results go.
func (s *section) complete(in *simd.Instr, d draft) {
	if len(d.defines) > 0 {
		in.Dst = s.places[d.defines[0]]
	}
	switch d.op {
	case simd.OpSinCos:
		in.C = s.places[d.defines[1]]
	case simd.OpNormal, simd.OpUniform:
		in.B, in.C = s.key(s.phase, d.defines[0]), s.counter
	case simd.OpCall:
		*in = simd.Instr{Op: d.op, Arg: len(s.sites)}
		s.sites = append(s.sites, site{s.g.calls[d.arg].fn, s.placesOf(d.more), s.placesOf(d.defines)})
	}
}

func (s *section) placesOf(nodes []Node) []simd.Operand {
	places := make([]simd.Operand, len(nodes))
	for i, n := range nodes {
		places[i] = s.places[n]
	}
	return places
}
