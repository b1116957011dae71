package main

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// poolBase points at the constants, which arm64 cannot address by name in one instruction.
var poolBase = reg.R14

// R19 to R26 have no counterpart on x86, and Go's assembly may use them freely. They hold indexed addresses.
const firstAddressRegister, addressRegisters = 19, 8

// name returns what Go's assembler for arm64 calls an allocated register.
func name(r reg.Register) string {
	if r.Kind() == reg.KindVector {
		return fmt.Sprint("F", r.ID().Index())
	}
	return fmt.Sprint("R", r.ID().Index())
}

// spellARM64 rewrites the operands of a function that neon emitted as those of arm64.
func spellARM64(fn *ir.Function, _ *constants) error {
	var s speller
	for _, node := range fn.Nodes {
		in, isInstruction := node.(*ir.Instruction)
		switch {
		case isInstruction && in.Opcode == "WORD":
			in.Operands = []op{word(in.Operands[0].(encoding), in.Operands[1:])}
		case isInstruction:
			for i, o := range in.Operands {
				in.Operands[i] = s.operand(o)
			}
		}
		if len(s.addresses) > addressRegisters {
			return fmt.Errorf("%s has too many indexed addresses", fn.Name)
		}
		if !isInstruction || !writesVectorsOnly(in) {
			s.addresses = nil
		}
		s.nodes = append(s.nodes, node)
	}
	fn.Nodes = s.nodes
	return nil
}

func writesVectorsOnly(in *ir.Instruction) bool {
	isVectorCode := in.Opcode == "WORD" || strings.HasPrefix(in.Opcode, "FMOV")
	return isVectorCode && !slices.ContainsFunc(in.Outputs, operand.IsR64)
}

// word completes an encoding, and says in a comment what it is.
func word(e encoding, registers []op) op {
	code := uint32(e.U32)
	var names []string
	for i, o := range registers {
		r := o.(reg.Register)
		code |= uint32(r.ID().Index()) << registerShifts[i]
		names = append(names, strings.Replace(name(r), "F", "V", 1))
	}
	return verbatim("$0x%08x // %s %s", code, e.mnemonic, strings.Join(names, ", "))
}

type speller struct {
	nodes []ir.Node
	// addresses are the sums base + index·scale that the address registers hold.
	addresses []operand.Mem
}

func (s *speller) operand(o op) op {
	switch o := o.(type) {
	case reg.Register:
		return verbatim("%s", name(o))
	case operand.Mem:
		switch {
		case o.Base == reg.FramePointer:
			return o
		case o.Index != nil:
			return verbatim("%d(R%d)", o.Disp, s.addressRegister(o))
		}
		return verbatim("%d(%s)", o.Disp, name(o.Base))
	}
	return o
}

// addressRegister returns the register that holds base + index·scale, as arm64 cannot add both an index and an offset.
func (s *speller) addressRegister(m operand.Mem) int {
	m.Disp = 0
	if held := slices.Index(s.addresses, m); held >= 0 {
		return firstAddressRegister + held
	}
	r := firstAddressRegister + len(s.addresses)
	s.addresses = append(s.addresses, m)
	sum := verbatim("%s<<%d, %s, R%d", name(m.Index), bits.TrailingZeros8(m.Scale), name(m.Base), r)
	s.nodes = append(s.nodes, &ir.Instruction{Opcode: "ADD", Operands: []op{sum}})
	return r
}
