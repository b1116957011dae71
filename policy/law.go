package policy

import (
	"errors"
	"fmt"
	"slices"
)

// Law is a feedback law: a straight-line program that runs once at each step.
//
// Its registers are numbered from 0: the step, the states, the exogenous signals as [steps ahead][signal],
// the step's row of Table, the memory, and then the result of each instruction. Register −1−k is Constants[k].
// The memory is 0 at step 0; a law that wants another start selects it by the step.
type Law struct {
	// States and Exogenous count the signals, which are seen for 0..Preview steps ahead. Row is the width of Table.
	States, Exogenous, Preview, Row int
	// Table is laid out [step][Row]. Its last row serves all later steps.
	Table     []float64
	Constants []float64
	Code      []Instruction
	Controls  []Register
	// Outside holds where the run has left what the law was rated on.
	Outside Register
	// Next is the memory of the following step. Its length is the memory's.
	Next []Register
}

// Register names a value of a law.
type Register int32

// StepRegister holds the number of the step.
const StepRegister Register = 0

// Instruction computes the next register from earlier ones.
type Instruction struct {
	Op   Op
	Args []Register
}

// Layout gives the first register of each part of a law.
type Layout struct{ States, Exogenous, Row, Memory, Results Register }

// Layout returns where the law's registers lie.
func (l *Law) Layout() Layout {
	at := Layout{States: StepRegister + 1}
	at.Exogenous = at.States + Register(l.States)
	at.Row = at.Exogenous + Register(l.signals())
	at.Memory = at.Row + Register(l.Row)
	at.Results = at.Memory + Register(len(l.Next))
	return at
}

// Constant adds a constant, and returns its register.
func (l *Law) Constant(v float64) Register {
	l.Constants = append(l.Constants, v)
	return Register(-len(l.Constants))
}

// Emit adds an instruction, and returns its register. The counts and the length of Next must be final.
func (l *Law) Emit(op Op, args ...Register) Register {
	l.Code = append(l.Code, Instruction{op, args})
	return l.Layout().Results + Register(len(l.Code)-1)
}

// RowAt returns the row of the table that serves a step.
func (l *Law) RowAt(step int64) []float64 {
	return l.Table[int(min(step, int64(l.rows()-1)))*l.Row:][:l.Row]
}

// signals returns how many exogenous values a step takes.
func (l *Law) signals() int { return l.Exogenous * (l.Preview + 1) }

// rows returns the height of the table, which is 1 for a law without one.
func (l *Law) rows() int {
	if l.Row <= 0 {
		return 1
	}
	return len(l.Table) / l.Row
}

// outputs lists the registers that a step delivers.
func (l *Law) outputs() []Register { return slices.Concat(l.Controls, l.Next, []Register{l.Outside}) }

// maxSignals is the most exogenous values in a step, preview included.
const maxSignals = 1 << 20

// validate checks that the law can be run.
func (l *Law) validate() error {
	switch {
	case l.Preview < 0 || l.Preview > maxSignals || l.signals() > maxSignals:
		return fmt.Errorf("its preview must be from 0 steps to %d values in all", maxSignals)
	case l.Row < 0 || l.rows() == 0 || len(l.Table) != l.rows()*l.Row:
		return fmt.Errorf("its table of %d numbers does not divide into rows of %d", len(l.Table), l.Row)
	}
	end := l.Layout().Results
	unknown := func(r Register) bool { return r >= end || int(r) < -len(l.Constants) }
	for i, in := range l.Code {
		if !in.Op.takes(len(in.Args)) {
			return fmt.Errorf("instruction %d: there is no operation %d of %d arguments", i, in.Op, len(in.Args))
		}
		if slices.ContainsFunc(in.Args, unknown) {
			return fmt.Errorf("instruction %d reads a register that has no value yet", i)
		}
		end++
	}
	if slices.ContainsFunc(l.outputs(), unknown) {
		return errors.New("an output is a register that has no value")
	}
	return nil
}
