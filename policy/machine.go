package policy

import "math"

// machine interprets one law. Its registers hold nothing from step to step, so that many runs can take turns on it.
type machine struct {
	law *Law
	at  Layout
	// values holds the constants, last first, and then the registers from 0 on, which is at zero.
	values []float64
	zero   Register
	code   []decoded
	pairs  [][2]uint32
}

// decoded is an instruction whose arguments index values. A dot product has no function, and takes pairs[a:b].
type decoded struct {
	of      func(a, b, c float64) float64
	a, b, c uint32
}

func newMachine(l *Law) *machine {
	m := &machine{law: l, at: l.Layout(), zero: Register(len(l.Constants))}
	m.values = make([]float64, int(m.zero+m.at.Results)+len(l.Code))
	for k, v := range l.Constants {
		m.values[len(l.Constants)-1-k] = v
	}
	for _, in := range l.Code {
		m.code = append(m.code, m.decode(in))
	}
	return m
}

func (m *machine) decode(in Instruction) decoded {
	index := func(arg int) uint32 { return uint32(m.zero + in.Args[min(arg, len(in.Args)-1)]) }
	if in.Op != OpDot {
		return decoded{operations[in.Op].of, index(0), index(1), index(2)}
	}
	first := len(m.pairs)
	for arg := 0; arg < len(in.Args); arg += 2 {
		m.pairs = append(m.pairs, [2]uint32{index(arg), index(arg + 1)})
	}
	return decoded{a: uint32(first), b: uint32(len(m.pairs))}
}

// act runs one step: it sets the controls and updates the memory.
func (m *machine) act(controls, memory, state, exogenous []float64, step int64) (outside bool) {
	l, registers := m.law, m.values[m.zero:]
	registers[StepRegister] = float64(step)
	copy(registers[m.at.States:m.at.Exogenous], state)
	copy(registers[m.at.Exogenous:m.at.Row], exogenous)
	copy(registers[m.at.Row:m.at.Memory], l.RowAt(step))
	copy(registers[m.at.Memory:m.at.Results], memory)
	m.compute(registers[m.at.Results:])
	for k, r := range l.Controls {
		controls[k] = m.values[m.zero+r]
	}
	for i, r := range l.Next {
		memory[i] = m.values[m.zero+r]
	}
	return m.values[m.zero+l.Outside] != 0
}

func (m *machine) compute(results []float64) {
	values := m.values
	for i := range m.code {
		in := &m.code[i]
		if in.of != nil {
			results[i] = in.of(values[in.a], values[in.b], values[in.c])
			continue
		}
		sum := math.Copysign(0, -1) // adding to −0 changes no number
		for _, pair := range m.pairs[in.a:in.b] {
			sum += values[pair[0]] * values[pair[1]]
		}
		results[i] = sum
	}
}
