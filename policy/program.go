package policy

import "slices"

// Programs returns each entry of a valid policy as the law that is really run. Every way to run a policy
// starts from these, so that none knows of sequences, envelopes, limits or fallbacks.
func (m *Mixed) Programs() []*Law {
	laws := make([]*Law, len(m.Mixture))
	for i, e := range m.Mixture {
		if e.Law != nil {
			laws[i] = e.Law.guarded(m.Limits)
		} else {
			laws[i] = e.asLaw(len(m.States))
		}
	}
	return laws
}

// asLaw returns the law that follows U. A row of its table is the step's controls, then its envelope.
func (e Entry) asLaw(states int) *Law {
	l := &Law{States: states}
	for t, u := range e.U {
		l.Table = append(l.Table, u...)
		if len(e.Envelope) > 0 {
			for _, span := range e.Envelope[t] {
				l.Table = append(l.Table, span[:]...)
			}
		}
	}
	l.Row = len(l.Table) / len(e.U)
	at := l.Layout()
	for k := range e.U[0] {
		l.Controls = append(l.Controls, at.Row+Register(k))
	}
	l.Outside = l.Constant(0)
	x := at.States
	for low := at.Row + Register(len(l.Controls)); low < at.Memory; low += 2 {
		beyond := l.Emit(OpOr, l.Emit(OpLess, x, low), l.Emit(OpLess, low+1, x))
		l.Outside = l.Emit(OpOr, l.Outside, beyond)
		x++
	}
	return l
}

// guarded returns a law whose controls are finite and within limits, which may be nil. A control that overflows
// keeps its last value, or at first takes the middle of its limits, and the step counts as outside.
// A cell of memory that overflows keeps its value too, so that one wild reading does not end an ongoing run.
func (l *Law) guarded(limits [][2]float64) *Law {
	g := l.withSpareMemory(len(l.Controls))
	memory := g.Layout().Memory
	for i := range l.Next {
		g.Next[i] = g.Emit(OpFiniteOr, g.Next[i], memory+Register(i))
	}
	for k, wanted := range g.Controls {
		cell := len(l.Next) + k
		middle := 0.0
		if len(limits) > 0 {
			middle = limits[k][0]/2 + limits[k][1]/2
		}
		last := g.Emit(OpSelect, StepRegister, memory+Register(cell), g.Constant(middle))
		u := g.Emit(OpFiniteOr, wanted, last)
		g.Outside = g.Emit(OpOr, g.Outside, g.Emit(OpNotEq, u, wanted))
		if len(limits) > 0 {
			u = g.Emit(OpMin, g.Emit(OpMax, u, g.Constant(limits[k][0])), g.Constant(limits[k][1]))
		}
		g.Controls[k], g.Next[cell] = u, u
	}
	return g
}

// withSpareMemory returns a copy with more cells of memory, which shares only the table.
func (l *Law) withSpareMemory(cells int) *Law {
	results := l.Layout().Results
	moved := func(registers ...Register) []Register {
		registers = slices.Clone(registers)
		for i, r := range registers {
			if r >= results {
				registers[i] += Register(cells)
			}
		}
		return registers
	}
	wider := *l
	wider.Constants = slices.Clone(l.Constants)
	wider.Controls = moved(l.Controls...)
	wider.Outside = moved(l.Outside)[0]
	wider.Next = append(moved(l.Next...), make([]Register, cells)...)
	wider.Code = make([]Instruction, len(l.Code))
	for i, in := range l.Code {
		wider.Code[i] = Instruction{in.Op, moved(in.Args...)}
	}
	return &wider
}
